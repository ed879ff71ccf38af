// What the check of liveness found.

import { reworded } from "../client/wording.js";
import { tag } from "../ui/controls.js";
import { el, own } from "../ui/dom.js";
import { verdict } from "./verdict.js";

/** By a finding's decision: its tone, its label, and the code of the result that it stops. */
const FINDINGS = {
  live: ["good", "Live"],
  attack: ["bad", "Suspected attack", "suspected-attack"],
  unsure: ["warn", "Not sure that the face is live", "liveness-unsure"],
  error: ["warn", "No usable face"],
};

/** Whether a result, or a sample that an enrolment refused, failed the check. */
export const isNotLive = ({ code }) => Object.values(FINDINGS).some((one) => code && one[2] === code);

/** The verdict on a result that failed the check. False for any other. */
export function notLive(result) {
  if (!isNotLive(result)) return false;
  const { decision, reason } = result.liveness.find((one) => FINDINGS[one.decision][2] === result.code);
  const [tone, label] = FINDINGS[decision];
  return verdict(tone, `No match. ${label}`, reworded(reason));
}

/** Each face's finding, with its numbers. */
export const findings = ({ liveness = [] }) =>
  liveness.length > 0 &&
  el("div.section", {}, el("h3", {}, "Liveness"), el("ul.findings", {}, liveness.map(line)));

function line({ file, decision, score, threshold, turn }) {
  const [tone, label] = FINDINGS[decision];
  const facts = [
    score !== null && `scores ${score.toFixed(1)}, and needs ${threshold.toFixed(1)}`,
    turn !== null && `the nose shifts by ${Math.round(100 * turn)}% of the distance between the eyes`,
  ].filter(Boolean);
  const name = own(file.slice(file.indexOf("/") + 1));
  return el("li", {}, tag(tone, label), el("small", {}, name, facts.length > 0 && `: ${facts.join("; ")}`));
}
