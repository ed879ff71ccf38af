// The inputs of a task: a name, samples and options.

import { MOST_FILES, Refusal } from "../client/api.js";
import { isAdmin, may, offeredTraits } from "../client/rights.js";
import { partsOf } from "../samples/clips.js";
import { samplePicker } from "../samples/picker.js";
import { checkbox, field, select } from "../ui/controls.js";
import { el, filledIn } from "../ui/dom.js";
import { listed, megabytes } from "../ui/format.js";

const ONE_SIDE = { "": "Samples" };

/** `task` is as `taskView` describes it. */
export function taskInputs(about, task) {
  const traits = task.traits ?? offeredTraits(about);
  const readers = isAdmin(about) ? readingOptions(traits) : [];
  const readerNames = readers.map((label) => label.control.name);
  const reading = () => filledIn(controls.form).filter(([name]) => readerNames.includes(name));
  const inspects = may(about, "enroll") && task.inspects !== false;
  const live = isAdmin(about) && !about.token.live && traits.includes("face") && checkbox("Faces must be live", "live");
  const challenged = () => Boolean(task.challenges && (about.token.live || live.control?.checked));
  const pickers = Object.entries(task.sides ?? ONE_SIDE).map(([side, title]) =>
    samplePicker({ ...task, title, traits, side, largest: about.max_upload, reading: inspects && reading, challenged }),
  );
  const options = isAdmin(about) && el("details", {}, el("summary", {}, "Options"), task.options, live, readers);
  const controls = el(
    "fieldset.stack",
    {},
    task.fields,
    el(
      "div.sides",
      {},
      pickers.map(({ element }) => element),
    ),
    options,
  );

  const samples = () => pickers.flatMap((picker) => picker.samples());
  const cardOf = (sample) => pickers.find(({ side }) => side === sample.side).cardOf(sample);
  const markUsed = (some, used) => pickers.forEach((picker) => picker.markUsed(some, used));
  const discard = (some) => pickers.forEach((picker) => picker.discard(some));
  const namedControls = () => [...controls.elements].filter(({ name }) => name);

  for (const label of readers) label.addEventListener("change", () => samples().forEach((one) => cardOf(one).check()));
  task.name?.addEventListener("input", retireRefused);

  /** Under another name, what is left of a refused request may be the last person's. New samples replace it. */
  function retireRefused() {
    const refused = samples().filter((sample) => sample.refused);
    if (refused.length < samples().length) return discard(refused);
    for (const sample of refused) sample.used || cardOf(sample).check(); // its cause spoke of the last name
    markUsed(refused);
  }

  /** What must be added before the form can be sent, in words; empty if nothing. */
  function lacking() {
    const given = samples().map(({ trait }) => trait);
    const absent = isAdmin(about) ? [] : about.require.filter((trait) => !given.includes(trait));
    if (absent.length) return `Still needed: ${listed(absent)}.`;
    if (pickers.every((picker) => picker.samples().length)) return "";
    return pickers.length > 1 ? "Add a sample on each side." : "Capture or add at least one.";
  }

  /** The inputs as they are now. Nothing that happens to the form afterwards changes them. */
  function snapshot() {
    const [sent, fields] = [samples(), filledIn(controls.form)];
    const name = task.name?.value.trim();
    const answered = sent.filter(({ challenge }) => challenge).map(({ challenge }) => ["challenge", challenge]);
    return { name, fields, reading: reading(), samples: sent, parts: [...fields, ...answered, ...partsOf(sent)] };
  }

  function requireSendable({ samples: sent }) {
    if (sent.length > MOST_FILES) throw new Refusal({ code: "too-many" });
    if (partsOf(sent).reduce((size, [, file]) => size + file.size, 0) > about.max_upload) {
      throw new Refusal({ code: "too-large", reason: `the files may total ${megabytes(about.max_upload)}` });
    }
  }

  function clear() {
    controls.form.reset();
    pickers.forEach((picker) => picker.clear());
  }

  const draft = () => ({
    values: new Map(namedControls().map(({ name, value, checked }) => [name, { value, checked }])),
    samples: samples(),
    unsent: samples().some(({ used }) => !used),
  });

  function restore({ values, samples: kept }) {
    for (const control of namedControls()) Object.assign(control, values.get(control.name));
    for (const sample of kept) pickers.find(({ side }) => side === sample.side).put(sample);
  }

  return { controls, samples, cardOf, markUsed, discard, lacking, snapshot, requireSendable, clear, draft, restore };
}

function readingOptions(traits) {
  const dpi = el("input", { name: "dpi", type: "number", min: 1, step: "any", placeholder: "As the files say" });
  const channel = select({ name: "channel" }, [
    ["", "All"],
    ["1", "Left"],
    ["2", "Right"],
  ]);
  return [
    traits.includes("fingerprint") && field("Resolution of fingerprints, in dots per inch", dpi),
    traits.includes("voice") && field("Channel of recordings", channel),
  ].filter(Boolean);
}
