// Names everyone in group photos and in recordings of several speakers.

import { call } from "../client/api.js";
import { explain } from "../client/wording.js";
import { isBorderline, searchOdds } from "../results/odds.js";
import { reasons, verdict } from "../results/verdict.js";
import { note } from "../ui/controls.js";
import { el, own } from "../ui/dom.js";
import { people } from "../ui/format.js";
import { personLink } from "../ui/navigation.js";
import { falseNameRate } from "./rates.js";
import { taskView } from "./task.js";

const CROWDS = {
  face: { path: "identify-faces", hint: "A photo or a clip of several people", guide: "Get every face in view, from the front." },
  voice: { path: "identify-speakers", hint: "A call or a meeting", guide: "Let each person speak for a while." },
};

export function groupView(about) {
  const traits = about.traits.filter((trait) => trait in CROWDS);
  if (!traits.length) return null;
  return taskView(about, {
    title: "Group",
    verb: "Name everyone",
    lead: "Name every face of a photo or a clip, or every speaker of a recording.",
    idle: ["group", "The names will appear here, on the photo."],
    traits,
    hints: CROWDS,
    inspects: false,
    apart: true,
    options: !about.token.fmr && falseNameRate(),
    run,
  });
}

async function run({ samples, fields }, signal) {
  const [sections, everyone] = [[], []];
  for (const sample of samples) {
    const title = el("h3", {}, own(sample.file.name));
    try {
      const found = await call(CROWDS[sample.trait].path, [...fields, sample.part], signal);
      const isStill = sample.trait === "face" && !found.some(({ times }) => times?.length);
      if (isStill) found.sort((a, b) => (a.box?.[0] ?? 0) - (b.box?.[0] ?? 0));
      const photo = isStill && (await markedPhoto(sample.file, found));
      sections.push(el("div.section", {}, title, photo, el("ol.crowd", {}, found.map(line))));
      everyone.push(...found);
    } catch (error) {
      if (error.code !== "unusable-sample") throw error;
      sections.push(el("div.section", {}, title, note("warn", explain(error))));
    }
  }
  signal.throwIfAborted();
  const named = everyone.filter(({ subject }) => subject).length;
  const title = everyone.length ? `${named} of ${people(everyone.length)} named` : "Nobody was found";
  return [verdict(named ? "good" : "warn", title), sections];
}

const toneOf = (one) => (!one.subject ? "bad" : isBorderline(one) ? "warn" : "good");

/** The boxes are in the pixels of the photo as it is shown: upright. */
async function markedPhoto(file, found) {
  const image = el("img", { src: URL.createObjectURL(file), alt: "The photo, with each face numbered as in the list" });
  const shown = await image.decode().then(
    () => true,
    () => false,
  );
  URL.revokeObjectURL(image.src);
  if (!shown) return note("", "This browser cannot show the photo. The faces are listed from left to right.");
  const size = [image.naturalWidth, image.naturalHeight];
  const marks = found.map((one, n) => {
    if (!one.box) return null;
    const name = one.subject ? [own(one.subject), isBorderline(one) && "?"] : "Unknown";
    const mark = el(`div.mark.${toneOf(one)}`, { "aria-hidden": "true" }, el("span", {}, `${n + 1} `, name));
    const [left, top, width, height] = one.box.map((pixels, axis) => `${(100 * pixels) / size[axis % 2]}%`);
    Object.assign(mark.style, { left, top, width, height });
    return mark;
  });
  return el("div.photo", {}, image, marks);
}

function line(one, n) {
  const name = one.subject ? [isBorderline(one) && "Borderline: ", personLink(one.subject)] : "Unknown";
  const turns = one.times?.map((turn) => turn.map(clock).join("–")).join(", ");
  const facts = [
    turns && `${one.box ? "Seen" : "Speaks"} ${turns}${one.channel ? `, on channel ${one.channel}` : ""}. `,
    one.subject && searchOdds(one),
  ];
  const words = el("div", {}, el("strong", {}, name), el("small", {}, facts), reasons(one));
  return el(`li.${toneOf(one)}`, {}, el("span.count", {}, `${n + 1}`), words);
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
