// Compares two people's samples with each other, and shows why they match or do not. It needs no gallery.

import { call } from "../client/api.js";
import { comparison } from "../results/comparison.js";
import { figures } from "../results/pictures.js";
import { inOrder } from "../samples/traits.js";
import { el, own } from "../ui/dom.js";
import { capitalised } from "../ui/format.js";
import { outlet } from "../ui/outlet.js";
import { falseMatchRate } from "./rates.js";
import { taskView } from "./task.js";

const SIDES = { "a.": "First person", "b.": "Second person" };

export const compareView = (about) =>
  taskView(about, {
    title: "Compare",
    lead: "See whether two samples show one person, and why. Nobody needs to be enrolled, and nothing is saved.",
    idle: ["pair", "The decision, and pictures of the comparison, will appear here."],
    sides: SIDES,
    options: !about.token.fmr && falseMatchRate(),
    run,
  });

async function run(sent, signal) {
  const result = await call("verify-pair", sent.parts, signal);
  const compared = inOrder(Object.keys(result.traits)).filter((trait) => result.traits[trait].score !== null);
  return [
    comparison(result, result.decision === "match" ? "Match: one person" : "No match"),
    compared.map((trait) => why(trait, sent, signal)),
  ];
}

/** It fills later, since pictures take longer than the decision. They are of each side's first sample. */
function why(trait, { samples, reading }, signal) {
  const pair = Object.keys(SIDES).map((side) => samples.find((one) => one.side === side && one.trait === trait));
  const pictures = outlet(el("div"));
  signal.addEventListener("abort", () => pictures.show());
  const draw = async (wanted) =>
    figures(await call("inspect-pair", [...pair.map(({ part }) => part), ...reading], wanted));
  pictures.run(draw, el("small", {}, "Drawing…"));
  const files = el("small", {}, own(pair[0].file.name), " against ", own(pair[1].file.name));
  return el("div.section", {}, el("h3", {}, capitalised(trait), " ", files), pictures.element);
}
