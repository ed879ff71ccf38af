// Scores as bars against the threshold.

import { inOrder } from "../samples/traits.js";
import { el } from "../ui/dom.js";
import { capitalised } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { personLink } from "../ui/navigation.js";

const LONGEST = 4; // in thresholds. A higher score fills its bar, so that the threshold stays easy to see.

/** Each trait's score, and the fused one on which the decision rests. */
export function evidence(title, { traits, score, threshold, decision }) {
  const rows = inOrder(Object.keys(traits)).map((trait) => ({
    label: [icon(trait), capitalised(trait)],
    score: traits[trait].score,
    passes: traits[trait].score >= threshold,
  }));
  const total = { label: [icon("together"), "Together"], score, passes: decision === "match", classes: "total" };
  return el(
    "div.section",
    {},
    el("h3", {}, title),
    bars(rows.length > 1 ? [...rows, total] : rows, threshold),
    el(
      "small",
      {},
      `A match needs ${threshold.toFixed(1)}, at the line. One point more is ten times rarer in strangers.`,
    ),
  );
}

export function candidates(title, people, threshold) {
  const rows = people.map(({ subject, score }) => ({ label: personLink(subject), score }));
  return people.length > 0 && el("div.section", {}, el("h3", {}, title), bars(rows, threshold));
}

function bars(rows, threshold) {
  const share = (score) => `${100 * Math.min(Math.max(score, 0) / (LONGEST * threshold), 1)}%`;
  const items = rows.map(({ label, score, passes, classes = "" }) => {
    const track = score === null ? el("small", {}, "Not compared") : el(`div.track.${passes ? "good" : ""}`);
    track.style.setProperty("--score", share(score));
    track.style.setProperty("--threshold", share(threshold));
    return el(`li.${classes}`, {}, el("span.label", {}, label), track, el("span.value", {}, score?.toFixed(1)));
  });
  return el("ul.bars", {}, items);
}
