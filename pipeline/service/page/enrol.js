import { checkbox, counted, el, field, person } from "./dom.js";
import { nameInput, taskView } from "./task.js";
import { note, verdict } from "./verdict.js";

export const enrolView = (about) =>
  taskView(about, {
    title: "Enrol",
    lead: "Add a person, or more samples of someone. Two or three of each trait work best.",
    path: "enroll",
    name: field("Name", nameInput("subject")),
    options: [
      checkbox("Replace this person's earlier samples of these traits", "replace"),
      checkbox("Force: also enrol samples that seem to be someone else's", "force"),
    ],
    idle: { icon: "person", words: "The gallery keeps templates. The files themselves are not stored." },
    clears: true,
    show,
  });

function show({ subject, added, unchanged, skipped, duplicates }) {
  dispatchEvent(new Event("gallerychanged"));
  const counts = [
    `${counted(added, "sample")} added`,
    unchanged && `${unchanged} there already`,
    skipped.length && `${skipped.length} left out`,
  ];
  const tone = skipped.length || duplicates.length ? "warn" : "good";
  return [
    verdict(tone, [person(subject), " is enrolled"], `${counts.filter(Boolean).join(", ")}.`),
    ...duplicates.map(duplicate),
    ...skipped.map(({ name, cause }) => note(`left out ${name}: ${cause}`)),
  ];
}

function duplicate({ subject, other, modality, score, sample }) {
  const what = sample ? `The sample ${sample} of ` : "";
  const words = ` by ${modality}, with a score of ${score.toFixed(1)}. Check that they are two people.`;
  return el("p.note.warn", {}, what, person(subject), " looks like ", person(other), words);
}
