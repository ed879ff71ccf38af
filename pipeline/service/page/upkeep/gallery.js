// The gallery as a whole: what it holds, and its upkeep.

import { call } from "../client/api.js";
import { warning } from "../results/verdict.js";
import { button, card, heading, row, tag } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { capitalised, counted, megabytes, number, sentence } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { outlet } from "../ui/outlet.js";
import { changes } from "./audit.js";
import { backUp, restore } from "./backups.js";
import { purge } from "./purge.js";
import { upgrade } from "./upgrade.js";

/** Each gives what to say of its outcome, or nothing if it was cancelled. */
const CHORES = [
  ["Back up", "Download a copy of the whole gallery.", backUp],
  ["Restore", "Put a backup in the gallery's place.", restore],
  ["Purge", "Erase everyone who has expired.", purge],
  ["Upgrade", "Move to better matchers, from the source files.", upgrade],
  ["Audit log", "See every change that was made.", changes],
];

export function galleryView(about) {
  const summary = outlet(el("div.stack"));
  const outcome = outlet(el("div.section", { role: "status", tabindex: -1 }));
  const load = () => summary.run(async (signal) => described(await call("info", null, signal)));

  async function perform(chore) {
    if (!(await outcome.run(() => chore(about), null)) || !outcome.element.firstChild) return;
    load();
    outcome.element.focus();
  }

  const chores = CHORES.map(([label, words, chore]) =>
    row(
      words,
      null,
      button("", () => perform(chore), label),
    ),
  );
  const element = el(
    "div.stack",
    {},
    heading("Gallery", "What it holds, and its upkeep."),
    el("div.halves", {}, card("Contents", summary.element), card("Upkeep", el("ul.rows", {}, chores))),
    outcome.element,
  );
  return { element, shown: load, hidden: () => (summary.show(), outcome.show()) };
}

function described({ people, bytes, encrypted, fusion, matchers, advice }) {
  const facts = { People: number(people), Size: megabytes(bytes), Encrypted: encrypted ? "Yes" : "No", Fusion: fusion };
  return [
    el(
      "dl.facts",
      {},
      Object.entries(facts).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
    ),
    advice.map(warning),
    el("ul.rows.wordy", {}, matchers.map(matcherLine)),
  ];
}

const matcherLine = ({ modality, name, templates, reveals, problem }) =>
  row(
    [
      el("h3", {}, icon(modality), capitalised(modality)),
      el("small", {}, reveals && sentence(`templates reveal ${reveals}`)),
      warning(problem),
    ],
    [tag("", name), tag("", counted(templates, "template"))],
  );
