// Asks the service what it makes of samples, as soon as they are added.

import { call } from "../client/api.js";
import { tag } from "../ui/controls.js";

const POOR = 0.5;

let last = Promise.resolve();

/** One at a time, so that a folder of samples does not fill the token's queue. `options` are pairs. */
export function inspect({ trait, file }, options, pictures, signal) {
  const turn = last.then(() => call("inspect", [[trait, file], ...options, ["pictures", pictures]], signal));
  last = turn.catch(() => {});
  return turn;
}

/** Of what several matchers made of a sample. */
export const poorest = (found) => found.reduce((a, b) => ((b.quality ?? -1) < (a.quality ?? -1) ? b : a));

export function qualityTag(quality) {
  if (quality === null) return tag("bad", "Unusable");
  return tag(quality < POOR ? "warn" : "good", `${quality < POOR ? "Poor" : "Good"} · ${quality.toFixed(2)}`);
}
