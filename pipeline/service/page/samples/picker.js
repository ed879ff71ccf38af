// One person's samples in a form: a row for each trait, filled by dropping, choosing or capturing.
//
// Whatever the user does to the samples sends an `input` event up to the form, as any other control would.

import { capture } from "../capture/capture.js";
import { CHALLENGED } from "../capture/challenge.js";
import { MOST_FILES } from "../client/api.js";
import { button, named } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { capitalised, megabytes } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { sampleCard } from "./card.js";
import { HEARD, SEEN, hasSound, isClip } from "./clips.js";
import { droppedFiles } from "./dropped.js";
import { Sample, namedApart } from "./sample.js";
import { TRAITS, inOrder } from "./traits.js";

/**
 * `side` starts its fields' names, `largest` is a file's limit in bytes, and `reading` is a card's.
 * `challenged()` says whether a face is to be captured as the answer to a challenge.
 */
export function samplePicker({ title, traits, side = "", largest, reading, hints = {}, apart = false, challenged }) {
  const cards = new Map(); // by sample
  const rows = new Map(inOrder(traits).map((trait) => [trait, traitRow(trait)]));
  let arrivals = new AbortController(); // of folders that are still being read

  const samples = () => [...cards.keys()];
  const announce = () => element.dispatchEvent(new Event("input", { bubbles: true }));

  function put(sample) {
    const row = rows.get(sample.trait);
    if (!row) return;
    const onDiscard = () => (discard([sample]), announce(), row.choose.focus());
    cards.set(sample, sampleCard(sample, { reading, onDiscard }));
    row.list.append(cards.get(sample).element);
    showUse();
  }

  function discard(going) {
    for (const sample of going) {
      cards.get(sample)?.remove();
      cards.delete(sample);
    }
    showUse();
  }

  function add(trait, files, { picture, challenge } = {}) {
    const problem = whyNot(files, largest);
    rows.forEach((row, own) => fill(row.problem, own === trait && problem));
    if (!problem) {
      discard(samples().filter(({ used }) => used));
      // Every face of a request must answer its one challenge.
      discard(samples().filter((one) => one.trait === trait && (challenge || one.challenge)));
      for (const file of files) {
        const taken = samples().map((sample) => sample.file.name);
        const sample = new Sample({ side, trait, picture, challenge, file: namedApart(file, taken) });
        put(sample);
        if (trait === SEEN && isClip(file) && rows.has(HEARD) && !apart && !challenge) addSound(sample);
      }
    }
    announce();
  }

  /** A clip's sound gets a card of its own, so that it can be discarded when someone else speaks. */
  async function addSound(seen) {
    const heard = await hasSound(seen.file).catch(() => false);
    if (!heard || !cards.has(seen) || seen.used || rows.get(HEARD).choose.matches(":disabled")) return;
    put(new Sample({ side, trait: HEARD, file: seen.file }));
    announce();
  }

  async function addDropped(trait, transfer) {
    const { signal } = arrivals;
    const files = await droppedFiles(transfer, MOST_FILES).catch(() => null);
    if (!signal.aborted) add(trait, files);
  }

  function markUsed(some, used = true) {
    for (const sample of some) sample.used = used;
    showUse();
  }

  function showUse() {
    cards.forEach((card, { used }) => card.element.classList.toggle("used", used));
    reuse.hidden = !samples().some(({ used }) => used);
  }

  function clear() {
    arrivals.abort();
    arrivals = new AbortController();
    discard(samples());
    rows.forEach((row) => fill(row.problem));
  }

  function traitRow(trait) {
    const offer = () => ({ ...TRAITS[trait], ...hints[trait], ...(trait === SEEN && challenged() && CHALLENGED) });
    const { hint, device } = offer();
    const action = (iconName, verb, onclick) =>
      named(`${verb}: ${trait}`, button("", onclick, icon(iconName), el("span", {}, verb)));
    const addCapture = (blob, suffix, more) =>
      add(trait, [new File([blob], `capture-${timeOfDay()}.${suffix}`, { type: blob.type })], more);
    const open = () => capture(capitalised(trait), offer().guide, offer().device, addCapture);

    function onchange() {
      if (input.files.length) add(trait, [...input.files]);
      input.value = "";
    }

    function ondrag({ type, dataTransfer }) {
      const locked = choose.matches(":disabled");
      group.classList.toggle("over", type === "dragover" && !locked);
      if (type !== "drop") return;
      if (locked) fill(problem, "That was not added, as the form was locked. Drop it again.");
      else addDropped(trait, dataTransfer);
    }

    const input = el("input", { type: "file", multiple: true, hidden: true, onchange });
    const choose = action("upload", "Files", () => input.click());
    const [list, problem] = [el("ul.samples"), el("p.note.warn", { role: "alert" })];
    const head = el(
      "div.head",
      {},
      el("span.badge", {}, icon(trait)),
      el("div.title", {}, el("strong", {}, capitalised(trait)), el("small", {}, hint)),
      device && action(device.icon, device.verb, open),
      choose,
      input,
    );
    const attributes = {
      role: "group",
      "aria-label": capitalised(trait),
      ondragover: ondrag,
      ondragleave: ondrag,
      ondrop: ondrag,
    };
    const group = el("div.trait", attributes, head, problem, list);
    return { group, list, problem, choose };
  }

  function keep() {
    for (const sample of samples()) sample.refused = false;
    markUsed(samples(), false);
    element.querySelector("button").focus();
  }

  const replacing = el("small", {}, "The next sample that you add replaces these.");
  const reuse = el("div.reuse.note.warn", { hidden: true }, replacing, button("small", keep, "Keep them"));
  const listing = el(
    "div.traits",
    {},
    [...rows.values()].map(({ group }) => group),
  );
  // Chromium 150 blanks a size container when a sibling of it shows or hides directly in a fieldset.
  const element = el("fieldset", {}, el("legend", {}, title), el("div.section", {}, listing, reuse));
  return { element, side, samples, put, discard, markUsed, clear, cardOf: (sample) => cards.get(sample) };
}

/** `files` is null if they could not be listed. */
function whyNot(files, largest) {
  if (!files) return "That folder could not be read. Choose its files instead.";
  if (!files.length) return "There are no files in that.";
  if (files.length > MOST_FILES) return `That is over ${MOST_FILES} files. Add one person's samples at a time.`;
  const large = files.find(({ size }) => size > largest);
  return large && `${large.name} is over the limit of ${megabytes(largest)}, so nothing was added.`;
}

const timeOfDay = () => new Date().toLocaleTimeString("en-GB").replaceAll(":", "");
