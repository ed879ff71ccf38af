// Outcomes in plain words.

import { Refusal } from "../client/api.js";
import { explain, reworded, titleOf } from "../client/wording.js";
import { note } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const ICONS = { good: "tick", bad: "cross", warn: "alert" };

export const verdict = (tone, title, words) =>
  el(
    `div.verdict.${tone}`,
    { role: "status" },
    el("span.badge", {}, icon(ICONS[tone])),
    el("div", {}, el("h2", {}, title), el("p", {}, words)),
  );

export function failure(error) {
  if (error instanceof Refusal) return verdict("warn", titleOf(error), explain(error));
  reportError(error);
  return verdict("warn", "The page failed", "The browser's console says how.");
}

export const warning = (words) => words && note("warn", reworded(words));

/** Why a result is no match, and what it left out. The bars already show a score under its threshold. */
export const reasons = ({ reason, warnings = [] }) =>
  [reason.replace(/^the score is under the threshold of [\d.]+(; )?/, ""), ...warnings].map(warning);
