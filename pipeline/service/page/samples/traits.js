// How the page offers each trait. A plug-in's trait is not listed, and takes files only.

import { camera } from "../capture/camera.js";
import { microphone } from "../capture/microphone.js";
import { pad } from "../capture/pad.js";
import { capitalised } from "../ui/format.js";

const SIDES = ["left", "right"];
const FINGERS = SIDES.flatMap((side) =>
  ["thumb", "index", "middle", "ring", "little"].map((name) => `${side}-${name}`),
);

export const TRAITS = {
  face: {
    hint: "A photo or a clip, from the front",
    device: camera("user"),
    guide: "Face the camera in even light, with the whole head in view.",
  },
  fingerprint: { hint: "An image from a scanner", units: FINGERS },
  hand: {
    hint: "Flat, with the fingers spread",
    units: SIDES,
    device: camera("environment"),
    guide: "Spread the fingers against a plain background, with the whole hand in view.",
  },
  ear: {
    hint: "A photo from the side",
    units: SIDES,
    device: camera("environment"),
    guide: "Fill the picture with the ear, clear of hair.",
  },
  voice: {
    hint: "A few seconds of speech",
    device: microphone,
    heard: true,
    guide: "Say anything, in your usual voice, for five seconds or more.",
  },
  signature: {
    hint: "Pen strokes, not a picture",
    device: pad,
    guide: "Sign at your usual speed, with a pen, a finger or the mouse.",
  },
};

export const inOrder = (traits) =>
  [...new Set([...Object.keys(TRAITS), ...traits])].filter((one) => traits.includes(one));

export const unitName = (unit) => capitalised(unit.replace("-", " ")) || "Unspecified";

/** For a `select`. Undefined for a trait that has no units. */
export const unitOptions = (trait) =>
  TRAITS[trait]?.units && ["", ...TRAITS[trait].units].map((unit) => [unit, unitName(unit)]);
