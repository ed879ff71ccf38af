// The questions that come before an erasure. Each says what will go.

import { change } from "../client/api.js";
import { inOrder, unitName } from "../samples/traits.js";
import { note } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { commas, el, own } from "../ui/dom.js";
import { counted, listed } from "../ui/format.js";

export const forGood = () => el("p.muted", {}, "This cannot be undone. Backups made before now keep what is erased.");

/** It takes a dialog's focus, so that a long list is shown from its start. */
export const bullets = (items) =>
  el(
    "ul.bullets",
    { tabindex: -1, autofocus: true },
    items.filter(Boolean).map((item) => el("li", {}, item)),
  );

export const traitsOf = (samples) => inOrder(samples.map(({ modality }) => modality));

/** The name of the file that a sample came from, without the folders or the field before it. */
export const fileOf = (source) => source.split("/").pop();

export function erasePerson({ subject, samples, attributes }) {
  const count = (trait) => counted(samples.filter(({ modality }) => modality === trait).length, `${trait} sample`);
  const names = Object.keys(attributes);
  const going = [
    "Their name",
    ...traitsOf(samples).map(count),
    names.length > 0 && ["Their attributes: ", commas(names.map(own))],
  ];
  return ask({
    title: ["Erase ", own(subject), "?"],
    body: [bullets(going), forGood()],
    label: "Erase",
    erases: true,
    act: () => change("remove", { subject }),
  });
}

/** `going` are some of the person's samples. */
export function eraseSamples({ subject, samples }, going) {
  const left = traitsOf(samples.filter((sample) => !going.includes(sample)));
  const lost = traitsOf(going).filter((trait) => !left.includes(trait));
  const effect = left.length
    ? `No ${listed(lost)} will be left, so a claim will need only their ${listed(left)}.`
    : "No sample will be left. They stay enrolled, but cannot match.";
  const described = ({ modality, unit, source }) => [
    own(fileOf(source)),
    ` (${unit && `${unitName(unit).toLowerCase()} `}${modality})`,
  ];
  return ask({
    title: [`Erase ${counted(going.length, "sample")} of `, own(subject), "?"],
    body: [bullets(going.map(described)), lost.length > 0 && note("warn", effect), forGood()],
    label: "Erase",
    erases: true,
    act: () => change("remove", [["subject", subject], ...going.map(({ id }) => ["sample", id])]),
  });
}
