import { checkbox, field, person, select } from "./dom.js";
import { evidence } from "./evidence.js";
import { nameInput, taskView } from "./task.js";
import { odds, reasons, verdict } from "./verdict.js";

const RATES = [
  ["", "As the service is set"],
  ...[3, 4, 5, 6].map((power) => [`1e-${power}`, `1 in ${(10 ** power).toLocaleString("en")}`]),
];

export const verifyView = (about) =>
  taskView(about, {
    title: "Verify",
    lead: "Check that someone is who they say. Give every trait that they enrolled.",
    path: "verify",
    name: field("Claimed name", nameInput("claim")),
    options: [
      field("Strangers who may pass", select({ name: "fmr" }, RATES)),
      checkbox("Accept fewer traits than the person enrolled", "require", "any"),
    ],
    idle: { icon: "shield", words: "The decision will appear here." },
    clears: about.role === "verify", // or the next person at a kiosk could send the same samples again
    show: (result, form) => show(result, person(form.get("claim"))),
  });

function show(result, name) {
  const [tone, title] =
    result.decision === "match" ? ["good", ["Match: this is ", name]] : ["bad", ["No match with ", name]];
  if (!("score" in result)) {
    return verdict(tone, title, tone === "bad" && "Check the name, and give every trait that was enrolled.");
  }
  const vetoed = tone === "bad" && result.score >= result.threshold;
  const words = vetoed ? "The score passes, but one trait speaks against it." : odds(result.score);
  return [verdict(tone, title, words), reasons(result), evidence("Evidence", result)];
}
