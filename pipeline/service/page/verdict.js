// Outcomes in plain words.

import { capitalised, el } from "./dom.js";
import { icon } from "./icons.js";

const ICONS = { good: "tick", bad: "cross", warn: "alert" };
const TITLES = {
  404: "Nobody has that name",
  409: "Nobody is enrolled yet",
  422: "That could not be used",
  429: "Please wait",
};
const LARGEST_ODDS = 6; // as a power of ten. Scores go higher, but by extrapolation.

export const verdict = (tone, title, words) =>
  el(
    `div.verdict.${tone}`,
    { role: "status" },
    el("span.badge", {}, icon(ICONS[tone])),
    el("div", {}, el("h2", {}, title), el("p", {}, words)),
  );

export const refused = ({ status, message }) => verdict("warn", TITLES[status] ?? "That did not work", sentence(message));

export const note = (words) => words && el("p.note.warn", {}, sentence(words));

/** What a score means. The odds are rounded down, so that they never overstate the evidence. */
export function odds(score) {
  if (score >= LARGEST_ODDS) return "Fewer than one stranger in a million would be this alike.";
  const step = 10 ** Math.floor(score);
  const strangers = Math.floor(10 ** score / step) * step;
  if (!(strangers >= 2)) return "Most strangers would be this alike.";
  return `About one stranger in ${strangers.toLocaleString("en")} would be this alike.`;
}

/** Why a result is no match, or what it left out. The bars already show a score under its threshold. */
export const reasons = ({ reason }) => note(reason.replace(/^the score is under the threshold of [\d.]+(; )?/, ""));

const sentence = (text) => capitalised(text) + (/[.!?]$/.test(text) ? "" : ".");
