// A sample on the screen: its picture or sound, its unit, its quality, and what is wrong with it.

import { explain, reworded } from "../client/wording.js";
import { figures, pngAddress } from "../results/pictures.js";
import { button, named, select, tag } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { el, fill, own } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { outlet } from "../ui/outlet.js";
import { isClip } from "./clips.js";
import { inspect, poorest, qualityTag } from "./quality.js";
import { TRAITS, unitOptions } from "./traits.js";

/** `reading()` gives the options with which files are read; without it, the service is not asked about the sample. */
export function sampleCard(sample, { reading, onDiscard }) {
  const { trait, file } = sample;
  const [address, heard] = [URL.createObjectURL(sample.picture ?? file), TRAITS[trait]?.heard];
  const image = heard ? null : el("img", { src: address, alt: "" });
  const shown = heard
    ? Promise.resolve(true)
    : image.decode().then(
        () => true,
        () => false,
      );
  const thumbnail = named(`Look at ${file.name}`, button("thumbnail", look, icon(trait)));
  const [grade, cause] = [outlet(el("span.grade")), el("p.cause", { role: "status" })];
  let refusal = "";

  function check() {
    if (!reading) return;
    refusal = "";
    element.classList.remove("refused");
    fill(cause);
    grade.run(
      async (signal) => {
        try {
          // The matcher's first picture stands in for a file that a browser cannot show, such as pen strokes.
          const found = poorest(await inspect(sample, reading(), !(await shown), signal));
          if (found.pictures.length) fill(thumbnail, el("img", { src: pngAddress(found.pictures[0]), alt: "" }));
          fill(cause, refusal || reworded(found.advice));
          return qualityTag(found.quality);
        } catch (error) {
          signal.throwIfAborted();
          fill(cause, refusal || explain(error));
          return button("quiet.small", check, "Check again");
        }
      },
      tag("", "Checking…"),
    );
  }

  async function look() {
    const stages = outlet(el("div"));
    const photo = !heard && (await shown) && el("img.large", { src: address, alt: "" });
    const large = photo || (!heard && isClip(file) && el("video.large", { src: address, controls: true }));
    const close = el(
      "div.actions",
      {},
      button("", () => dialog.close(), "Close"),
    );
    const dialog = openDialog(own(file.name), large, stages.element, close);
    dialog.addEventListener("close", () => stages.show());
    if (reading) stages.run(async (signal) => (await inspect(sample, reading(), true, signal)).map(seenBy));
  }

  function markRefused(words) {
    refusal = `Not enrolled. ${reworded(words)}`;
    element.classList.add("refused");
    fill(cause, refusal);
  }

  function remove() {
    grade.show();
    element.querySelector("audio")?.pause();
    element.remove();
    URL.revokeObjectURL(address);
  }

  const element = el(
    "li.sample",
    {},
    thumbnail,
    el("div.about", {}, el("span.name", { title: file.name }, own(file.name)), grade.element, unitChoice(sample)),
    named(`Discard ${file.name}`, button("quiet", onDiscard, icon("cross"))),
    heard && player(address, file.name),
    cause,
  );
  shown.then((can) => can && image && fill(thumbnail, image));
  check();
  return { element, check, markRefused, remove };
}

function unitChoice(sample) {
  const options = unitOptions(sample.trait);
  const oninput = ({ target }) => (sample.unit = target.value);
  return options && named(`Which ${sample.trait} is ${sample.file.name}`, select({ oninput }, options, sample.unit));
}

function player(address, name) {
  const onerror = () => audio.replaceWith(el("small.cause", {}, "This browser cannot play it."));
  const audio = el("audio", { src: address, controls: true, "aria-label": `Play ${name}`, onerror });
  return audio;
}

const seenBy = ({ matcher, advice, pictures }) =>
  el(
    "div.section",
    {},
    el("h3", {}, `What ${matcher} sees`),
    el("p.note.warn", {}, reworded(advice)),
    figures(pictures),
  );
