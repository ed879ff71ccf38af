// Searches the gallery for one person.

import { call } from "../client/api.js";
import { isAdmin } from "../client/rights.js";
import { candidates, evidence } from "../results/evidence.js";
import { findings, isNotLive, notLive } from "../results/liveness.js";
import { isBorderline, searchOdds } from "../results/odds.js";
import { reasons, verdict } from "../results/verdict.js";
import { note } from "../ui/controls.js";
import { el, own } from "../ui/dom.js";
import { listed } from "../ui/format.js";
import { personLink } from "../ui/navigation.js";
import { attributeTags } from "../upkeep/attributes.js";
import { falseNameRate } from "./rates.js";
import { taskView } from "./task.js";

export const identifyView = (about) =>
  taskView(about, {
    title: "Identify",
    lead: isAdmin(about)
      ? "Search everyone for one person. Any trait will do, and more make it surer."
      : `Give a sample of ${listed(about.require) || "any trait that you enrolled"}.`,
    idle: ["search", "The person will appear here."],
    challenges: true,
    options: !about.token.fmr && falseNameRate(),
    run: async (sent, signal) => (isAdmin(about) ? inFull : inBrief)(await call("identify", sent.parts, signal)),
  });

const unknown = () => verdict("bad", "Unknown person", "Nobody in the gallery is a clear match.");

const inBrief = (result) =>
  result.subject ? verdict("good", ["This is ", own(result.subject)]) : notLive(result) || unknown();

function inFull(result) {
  const [first, ...others] = result.candidates;
  const title = result.subject ? "Evidence" : first && ["The nearest, but no match: ", personLink(first.subject)];
  return [
    result.subject ? found(result) : notLive(result) || unknown(),
    !isNotLive(result) && reasons(result),
    findings(result),
    first && evidence(title, result),
    candidates("Next nearest", others, result.threshold),
  ];
}

function found(result) {
  const [name, odds] = [personLink(result.subject), searchOdds(result)];
  const attributes = result.attributes && el("div.tags", {}, attributeTags(result.attributes));
  if (!isBorderline(result)) return [verdict("good", ["This is ", name], odds), attributes];
  const advice = note("warn", "Confirm it with another sample or trait before you act on it.");
  return [verdict("warn", ["Borderline: this may be ", name], odds), advice, attributes];
}
