import { field, person, select } from "./dom.js";
import { candidates, evidence } from "./evidence.js";
import { taskView } from "./task.js";
import { odds, reasons, verdict } from "./verdict.js";

const RATES = [
  ["", "1 in 100"],
  ["1e-3", "1 in 1,000"],
  ["1e-4", "1 in 10,000"],
];

export const identifyView = (about) =>
  taskView(about, {
    title: "Identify",
    lead: "Search everyone for one person. Any trait will do, and more make it surer.",
    path: "identify",
    options: field("Strangers who may be given a name", select({ name: "fpir" }, RATES)),
    idle: { icon: "search", words: "The person, and the evidence, will appear here." },
    show,
  });

function show(result) {
  const [first, ...others] = result.candidates;
  const found = result.decision === "match";
  return [
    found
      ? verdict("good", ["This is ", person(result.subject)], odds(result.score))
      : verdict("bad", "Unknown person", "Nobody in the gallery is a clear match."),
    reasons(result),
    evidence(found ? "Evidence" : ["The nearest, but no match: ", person(first.subject)], result),
    candidates("Next nearest", others, result.threshold),
  ];
}
