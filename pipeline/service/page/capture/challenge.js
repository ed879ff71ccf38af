// A clip of a head that turns the ways that the service asks.

import { Refusal, call } from "../client/api.js";
import { explain } from "../client/wording.js";
import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { unplugged } from "./stream.js";
import { photoOf, viewfinder } from "./viewfinder.js";

const FACING_MS = 1200; // before each turn: to come back, and for the frames from the front, which match best
const TURNING_MS = 1500; // to read the words, and to turn
const BITS_A_SECOND = 4_000_000; // enough to keep the skin's texture, by which liveness is judged

const FACING = "Face the camera";
const OTHER_WAY = { left: "right", right: "left" };

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const device = {
  verb: "Camera",
  icon: "camera",
  async open({ deliver, fail, closed }) {
    const { video, next } = await viewfinder("user", { fail, closed });
    const prompt = el("p.prompt", { role: "alert" });
    const buttons = [next, button("primary", () => record().catch(failed), "Start")].filter(Boolean);
    const failed = (error) => fail(error instanceof Refusal ? new Error(explain(error)) : error);

    async function record() {
      for (const one of buttons) one.disabled = true;
      fill(prompt, FACING);
      const picture = await photoOf(video);
      const { challenge, turns } = await call("challenge", {}, closed);
      const stop = startRecording(video.srcObject);
      for (const [done, turn] of turns.entries()) {
        fill(prompt, FACING);
        await pause(FACING_MS);
        // The person's own left is on the left of a mirror, and on the right of what a camera sees.
        const side = video.classList.contains("mirrored") ? turn : OTHER_WAY[turn];
        const words = el("span", {}, `Turn to your ${turn} (${done + 1} of ${turns.length})`);
        fill(prompt, side === "left" ? [icon(side), words] : [words, icon(side)]);
        await pause(TURNING_MS);
      }
      const clip = await stop();
      deliver(clip, clip.type.match(/\/(\w+)/)?.[1] ?? "webm", { picture, challenge });
    }

    return { display: el("div.challenge", {}, video, prompt), buttons };
  },
};

/** How a face is offered where it must be live. */
export const CHALLENGED = {
  hint: "A short clip, as you turn your head",
  guide: "Sit an arm's length away, in even light. Press Start, then turn your head and back each time you are asked.",
  device,
};

/** Gives a function that stops the recording, and gives the clip. */
function startRecording(stream) {
  const recorder = new MediaRecorder(stream, { videoBitsPerSecond: BITS_A_SECOND });
  const chunks = [];
  recorder.ondataavailable = ({ data }) => chunks.push(data);
  const stopped = new Promise((resolve) => (recorder.onstop = resolve));
  recorder.start();
  return async () => {
    if (!stream.active) throw unplugged();
    recorder.stop();
    await stopped;
    const clip = new Blob(chunks, { type: chunks[0]?.type });
    if (!clip.size) throw new Error("Nothing was recorded.");
    return clip;
  };
}
