// What a score means. Odds are rounded down, so that they never overstate the evidence.

import { number, people } from "../ui/format.js";

const LARGEST = 1e6; // scores go higher, but by extrapolation
const BORDER = 1; // of a score above its threshold: a rate ten times as strict would refuse it

export const isBorderline = ({ decision, score, threshold }) => decision === "match" && score < threshold + BORDER;

export const pairOdds = ({ score }) => `${strangers(10 ** -score)} would be this alike.`;

/** A search gives a stranger as many chances as it has people, so its odds are shorter than a pair's. */
export const searchOdds = ({ fpir, searched }) =>
  `In a search of ${people(searched)}, ${strangers(fpir).toLowerCase()} would score this high.`;

function strangers(share) {
  const odds = 1 / share;
  if (odds >= LARGEST) return "Fewer than one stranger in a million";
  if (odds < 2) return "Most strangers";
  const step = 10 ** Math.max(Math.floor(Math.log10(odds)) - 1, 0); // two significant digits
  return `About one stranger in ${number(Math.floor(odds / step) * step)}`;
}
