// Moves the gallery to other matchers. The source files are sent in as many requests as the service's limits need.

import { MOST_FILES, change } from "../client/api.js";
import { reworded } from "../client/wording.js";
import { checkbox, choices, field, note, textInput } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { commas, el, own } from "../ui/dom.js";
import { counted, listed } from "../ui/format.js";
import { personLink } from "../ui/navigation.js";
import { bullets, fileOf, forGood } from "./erasure.js";

const PART_BYTES = 1000; // allowed for what a form adds to each file

export async function upgrade({ max_upload: largest }) {
  const folder = el("input", { type: "file", webkitdirectory: true, required: true });
  const progress = el("progress", { hidden: true, "aria-label": "Files sent" });
  let options;

  async function act(fields) {
    const batches = inBatches([...folder.files], largest);
    let state;
    options = fields;
    Object.assign(progress, { hidden: false, max: batches.length, value: 0 });
    for (const batch of batches) {
      state = await change("upgrade", [...fields, ...batch.map((file) => ["source", file])]);
      progress.value += 1;
      if (!isWaiting(state)) break;
    }
    return state;
  }

  const state = await ask({
    title: "Upgrade the matchers",
    body: [
      el("p", {}, "Each sample is read again from its source file. The old matcher serves until all are done."),
      field("The folder that holds the source files", folder),
      field("Matcher", textInput("matcher", { placeholder: "Each trait's default" })),
      progress,
    ],
    label: "Upgrade",
    act,
  });
  return state && outcome(isWaiting(state) ? ((await askAboutMissing(state, options)) ?? state) : state);
}

const isWaiting = ({ matchers, switched }) => !switched && Object.keys(matchers).length > 0;

/** A file that is too large to send is left out, and so is reported as missing. */
function inBatches(files, largest) {
  const batches = [[]];
  let room = largest - PART_BYTES;
  for (const file of files.filter(({ size }) => size <= largest - 2 * PART_BYTES)) {
    if (file.size + PART_BYTES > room || batches.at(-1).length === MOST_FILES) {
      batches.push([]);
      room = largest - PART_BYTES;
    }
    batches.at(-1).push(file);
    room -= file.size + PART_BYTES;
  }
  return batches;
}

function askAboutMissing({ missing }, options) {
  const lines = Object.entries(missing).flatMap(([subject, samples]) =>
    samples.map(({ name, cause }) => [own(subject), ", ", own(fileOf(name)), ". ", reworded(cause)]),
  );
  const choice = (label, value) => checkbox(label, "missing", value, { type: "radio", checked: value === "suspend" });
  return ask({
    title: `Erase ${counted(lines.length, "sample")} to finish?`,
    body: [
      el("p", {}, "These could not be read again. Cancel to try another folder; what is done is kept."),
      bullets(lines),
      choices(
        "Whoever loses a whole trait",
        choice("Is suspended", "suspend"),
        choice("Can claim by their other traits", "drop"),
      ),
      forGood(),
    ],
    label: "Erase and finish",
    erases: true,
    act: (fields) => change("upgrade", [...options, ...fields]),
  });
}

function outcome(state) {
  if (isWaiting(state)) return note("warn", "The upgrade is unfinished, and the old matchers still serve.");
  if (!state.switched) return note("good", "There is nothing to upgrade.");
  return [
    note("good", `The gallery now uses ${listed(Object.values(state.matchers).flat())}.`),
    state.suspended.length > 0 && note("warn", "Suspended: ", commas(state.suspended.map(personLink)), "."),
  ];
}
