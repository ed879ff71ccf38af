// Enrols a person: a check that saves nothing, a question if that raises a doubt, and then the enrolment.

import { call, change } from "../client/api.js";
import { isAdmin } from "../client/rights.js";
import { isNotLive } from "../results/liveness.js";
import { verdict, warning } from "../results/verdict.js";
import { button, checkbox, field, nameInput, note, select } from "../ui/controls.js";
import { el, own } from "../ui/dom.js";
import { capitalised, counted, listed } from "../ui/format.js";
import { personLink } from "../ui/navigation.js";
import { settleDoubts } from "./doubts.js";
import { taskView } from "./task.js";

export function enrolView(about) {
  const name = nameInput("subject");
  let saving = null; // the name whose enrolment is on its way
  let insisting = false; // for one request only

  async function run(sent, signal, inputs) {
    const forced = insisting ? [["force", true]] : [];
    const partsFor = (subject) => [...sent.parts.filter(([key]) => key !== "subject"), ["subject", subject], ...forced];
    try {
      const subject = await settleDoubts(sent.name, (one) => call("enroll-check", partsFor(one), signal), insisting);
      signal.throwIfAborted();
      if (!subject) return verdict("warn", "Nothing was saved", "The name and the samples are still in the form.");
      name.value = saving = subject;
      return saved(await change("enroll", partsFor(subject), signal), sent, inputs);
    } catch (error) {
      if (!error.skipped?.length) throw error;
      const words = "The cause stands beside each sample that was refused.";
      markRefused(error.skipped, sent, inputs);
      return [verdict("warn", "Nothing was enrolled", words), override(error.skipped)];
    } finally {
      [saving, insisting] = [null, false];
    }
  }

  function saved(report, sent, inputs) {
    const refused = markRefused(report.skipped, sent, inputs);
    inputs.discard(sent.samples.filter((sample) => !refused.includes(sample)));
    if (!inputs.samples().length) inputs.clear();
    const who = isAdmin(about) ? personLink(report.subject) : own(report.subject);
    const title = [who, report.created ? " is enrolled" : report.added ? " has new samples" : " was enrolled before"];
    return [verdict(refused.length ? "warn" : "good", title, tally(report)), remarks(report), override(report.skipped)];
  }

  /** A sample that is usable, but failed a check of whose it is, can be enrolled on the operator's word. */
  function override(skipped) {
    if (!isAdmin(about) || skipped.every((one) => one.code === "unusable-sample" || isNotLive(one))) return null;
    const insist = () => ((insisting = true), name.form.requestSubmit());
    return el("div.actions", {}, button("", insist, "Enrol the refused samples all the same…"));
  }

  const view = taskView(about, {
    title: "Enrol",
    lead: "Add a person, or more samples of someone. Two or three of each trait work best.",
    idle: ["person", "The gallery keeps templates. The files themselves are not stored."],
    name,
    fields: [field("Name", name), Object.entries(about.token.where).map(attributeChoice)],
    options: checkbox("Replace this person's earlier samples of the same kind", "replace"),
    saves: true,
    challenges: true,
    run,
    stopped: () => saving && verdict("warn", "Stopped while saving", [own(saving), " may be enrolled all the same."]),
  });

  /** A person's page leads here with their name, which must not take over someone else's samples. */
  function shown({ subject }) {
    history.replaceState(null, "");
    if (!subject || view.draft().unsent) return;
    view.reset();
    name.value = subject;
  }

  return { ...view, shown };
}

/** A token that admits only some people must say which of its values a newcomer has. */
const attributeChoice = ([attribute, values]) =>
  values.length > 1 &&
  field(
    capitalised(attribute),
    select(
      { name: "attribute" },
      values.map((value) => [`${attribute}=${value}`, value]),
    ),
  );

/** Gives the samples that were refused. */
function markRefused(skipped, sent, inputs) {
  const causes = new Map(skipped.map(({ name, cause }) => [name, cause]));
  const refused = sent.samples.filter(({ label }) => causes.has(label));
  for (const sample of refused) {
    sample.refused = true;
    inputs.cardOf(sample).markRefused(causes.get(sample.label));
  }
  inputs.markUsed(refused, false);
  return refused;
}

function tally({ added, unchanged, removed, skipped }) {
  const counts = [
    `${counted(added, "sample")} added`,
    unchanged && `${unchanged} there already`,
    removed.length && `${removed.length} erased`,
    skipped.length && `${skipped.length} refused and left in the form`,
  ];
  return `${counts.filter(Boolean).join(", ")}.`;
}

const remarks = ({ new_traits: gained, duplicates, advice }) => [
  gained.length > 0 && note("", `Their claims now need ${listed(gained)} too.`),
  [...new Set(duplicates.map(({ other }) => other))].map(
    (other) => other && note("warn", "They look like ", personLink(other), ". A search may now name neither."),
  ),
  advice.map(warning),
];
