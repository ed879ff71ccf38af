// A person's enrolled samples, by trait.

import { change } from "../client/api.js";
import { qualityTag } from "../samples/quality.js";
import { unitName, unitOptions } from "../samples/traits.js";
import { button, card, field, named, row, select, tag } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { el, own } from "../ui/dom.js";
import { capitalised, dated } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { go } from "../ui/navigation.js";
import { eraseSamples, fileOf, traitsOf } from "./erasure.js";

/** `then(question, words)` shows the person anew once a question has been answered. */
export function samplesCard(person, then) {
  const { subject, samples } = person;
  const erase = (going) => () => then(eraseSamples(person, going), "Erased.");

  function relabel({ id, modality, unit, source }) {
    const choice = select({}, unitOptions(modality), unit);
    const act = () => change("relabel", { subject, sample: id, to: choice.value });
    then(
      ask({ title: own(fileOf(source)), body: field(`Which ${modality} is it`, choice), label: "Save", act }),
      "Saved.",
    );
  }

  function line(sample) {
    const { modality, unit, source, quality, enrolled } = sample;
    const name = fileOf(source);
    return row(
      [el("span", { title: source }, own(name)), el("small", {}, enrolled && dated(enrolled))],
      [qualityTag(quality), unit && tag("", unitName(unit))],
      unitOptions(modality) &&
        named(
          `Relabel ${name}`,
          button("quiet", () => relabel(sample), "Relabel"),
        ),
      named(`Erase ${modality} ${name}`, button("quiet", erase([sample]), icon("bin"))),
    );
  }

  function section(trait) {
    const ofTrait = samples.filter(({ modality }) => modality === trait);
    const all =
      ofTrait.length > 1 && named(`Erase all ${trait} samples`, button("quiet.small", erase(ofTrait), "Erase all"));
    return el(
      "div",
      {},
      el("div.band", {}, el("h3", {}, icon(trait), capitalised(trait)), all),
      el("ul.rows", {}, ofTrait.map(line)),
    );
  }

  return card(
    "Samples",
    samples.length ? traitsOf(samples).map(section) : el("p.muted", {}, "None is left, so this person cannot match."),
    el(
      "div",
      {},
      button("", () => go("enrol", { subject }), icon("plus"), "Add samples"),
    ),
  );
}
