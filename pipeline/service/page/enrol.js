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
      checkbox("Replace: erase this person's earlier samples of the same kind", "replace"),
      checkbox("Force: also enrol samples that seem to be someone else's", "force"),
    ],
    idle: { icon: "person", words: "The gallery keeps templates. The files themselves are not stored." },
    clears: true,
    show,
  });

function show({ subject, created, unconfirmed, added, unchanged, removed, skipped, namesakes, duplicates }) {
  dispatchEvent(new Event("gallerychanged"));
  const counts = [
    `${counted(added, "sample")} added`,
    unchanged && `${unchanged} there already`,
    removed.length && `${removed.length} erased`,
    skipped.length && `${skipped.length} left out`,
  ];
  const doubts = [
    ...(unconfirmed ? ["nothing new matches this person's earlier samples; check that it is not a namesake"] : []),
    ...namesakes,
  ];
  const tone = skipped.length || duplicates.length || doubts.length ? "warn" : "good";
  return [
    verdict(tone, [person(subject), created ? " is enrolled" : " was enrolled before"], `${counts.filter(Boolean).join(", ")}.`),
    ...doubts.map((doubt) => note(doubt)),
    ...duplicates.map(duplicate),
    ...skipped.map(({ name, cause }) => note(`left out ${name}: ${cause}`)),
  ];
}

function duplicate({ subject, other, modality, score, sample }) {
  const what = sample ? `The sample ${sample} of ` : "";
  const words = ` by ${modality}, with a score of ${score.toFixed(1)}. Check that they are two people.`;
  return el("p.note.warn", {}, what, person(subject), " looks like ", person(other), words);
}
