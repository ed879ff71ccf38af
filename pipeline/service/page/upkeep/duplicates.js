// Reviews people under two names, and samples under the wrong one.

import { call } from "../client/api.js";
import { button, empty, heading, row, tag } from "../ui/controls.js";
import { el, own } from "../ui/dom.js";
import { capitalised } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { go, personLink } from "../ui/navigation.js";
import { outlet } from "../ui/outlet.js";
import { eraseSamples, fileOf } from "./erasure.js";
import { joinPair } from "./join.js";

export function duplicatesView() {
  const list = outlet(el("div.card", { tabindex: -1 }));

  async function search() {
    const done = await list.run(async (signal) => {
      const findings = await call("duplicates", {}, signal);
      return findings.length ? el("ul.rows.wordy", {}, findings.map(line)) : empty("tick", "Nothing looks wrong.");
    });
    if (done) list.element.focus({ preventScroll: true });
  }

  function line(finding) {
    const { subject, other, modality, score } = finding;
    const mend = (label, question) => button("", async () => (await question()) && search(), label);
    return row(
      described(finding),
      tag("", icon(modality), `${capitalised(modality)} ${score.toFixed(1)}`),
      finding.sample
        ? mend("Erase the sample", () => eraseMisfiled(finding))
        : mend("Join", () => joinPair([subject, other])),
    );
  }

  list.show(empty("pair", "A search compares everyone with everyone, so a large gallery takes a while."));
  const lead =
    "Find people under two names, and samples under the wrong one. The surest come first; the last may be chance.";
  const top = heading("Duplicates", lead, button("primary", search, "Search"));
  return { element: el("div.stack", {}, top, list.element), close: () => list.show() };
}

function described({ finding, subject, other, sample }) {
  if (finding === "duplicate") return [personLink(subject), " and ", personLink(other), " look like one person"];
  const filed = [own(fileOf(sample)), " is filed under ", personLink(subject), ", but "];
  return [filed, finding === "misfiled" ? ["looks like ", personLink(other)] : "shows someone else"];
}

/** A finding names a sample by its source. Unless that tells just one, the person's page has the last word. */
async function eraseMisfiled({ subject, modality, sample }) {
  const person = await call("show", { subject }).catch(() => null);
  const going = person?.samples.filter((one) => one.modality === modality && one.source === sample);
  return going?.length === 1 ? eraseSamples(person, going) : go("person", { subject });
}
