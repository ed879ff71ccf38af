// The outcome of a claim or of a pair.

import { evidence } from "./evidence.js";
import { findings, isNotLive, notLive } from "./liveness.js";
import { isBorderline, pairOdds } from "./odds.js";
import { reasons, verdict } from "./verdict.js";

export function comparison(result, title) {
  if (isNotLive(result)) {
    return [notLive(result), findings(result), result.score !== null && evidence("Evidence", result)];
  }
  const match = result.decision === "match";
  const overruled = !match && result.score >= result.threshold;
  const odds = (isBorderline(result) ? "Borderline. " : "") + pairOdds(result);
  return [
    verdict(match ? "good" : "bad", title, overruled ? "The score passes, but that is not enough here." : odds),
    reasons(result),
    findings(result),
    evidence("Evidence", result),
  ];
}
