// The questions to ask before an enrolment is saved.

import { note } from "../ui/controls.js";
import { choose } from "../ui/dialogs.js";
import { commas, el, own } from "../ui/dom.js";
import { counted } from "../ui/format.js";

/**
 * Gives the name to enrol under, or undefined if the user thinks better of it. `check(name)` gives what the
 * enrolment would do. `insisting` says that it overrides the checks of whose the samples are.
 */
export async function settleDoubts(subject, check, insisting) {
  const report = await check(subject);
  const doubts = doubtsOf(report, insisting);
  if (!report.added || !doubts.length) return subject;
  const others = report.created ? [...new Set(report.duplicates.map(({ other }) => other).filter(Boolean))] : [];
  const plain = report.unconfirmed && !insisting ? ["Add to ", own(subject), " all the same"] : "Enrol";
  const label = others.length ? "Enrol as a different person" : report.removed.length ? "Erase and enrol" : plain;
  const chosen = await choose(
    others.length ? "Is this person enrolled already?" : ["Enrol ", own(subject), "?"],
    doubts,
    [
      { label, value: subject, classes: others.length ? "" : `primary.${report.removed.length ? "bad" : ""}` },
      ...others.map((other) => ({ label: ["Add to ", own(other)], value: other, classes: "primary" })),
    ],
  );
  return chosen && chosen !== subject ? settleDoubts(chosen, check, insisting) : chosen;
}

function doubtsOf({ subject, unconfirmed, mixed, namesakes, duplicates, removed }, insisting) {
  const doubt = (...words) => note("warn", words);
  return [
    ...duplicates.map((one) => doubt(likeness(one))),
    duplicates.length > 0 && el("p", {}, "With one person under two names, a search names neither."),
    unconfirmed &&
      doubt(own(subject), " is enrolled already, and nothing here matches. A namesake needs a name of their own."),
    mixed && doubt("These samples do not all match each other. Make sure that they show one person."),
    ...namesakes.map((words) => doubt(`${words}.`)),
    insisting && doubt("These samples seem to be someone else's. Whoever they show will pass as ", own(subject), "."),
    removed.length > 0 &&
      note("bad", `This erases ${counted(removed.length, "sample")} for good: `, commas(removed.map(own)), "."),
  ].filter(Boolean);
}

const likeness = ({ other, modality, score }) => [
  `By ${modality}, this looks like `,
  other ? el("strong", {}, own(other)) : "two people",
  `, with a score of ${score.toFixed(1)}.`,
];
