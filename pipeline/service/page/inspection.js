// Each upload's quality and advice, and the pictures of what its matcher saw.

import { call } from "./api.js";
import { capitalised, el, fill } from "./dom.js";
import { note } from "./verdict.js";

const POOR = 0.5;

/** An element that fills one sample at a time, since pictures take longer than the decision. */
export function inspection(samples) {
  const pending = el("small", {}, "Drawing…");
  const section = el("div.section", { "aria-busy": "true" }, el("h3", {}, "What the matchers saw"), pending);
  (async () => {
    try {
      for (const sample of samples) {
        const found = await call("inspect", [sample]);
        if (!section.parentNode) return; // a newer result has taken its place
        for (const one of found) pending.before(inspected(one, sample[1].name, sample === samples[0]));
      }
      pending.remove();
    } catch (refusal) {
      fill(pending, `No pictures: ${refusal.message}.`);
    }
    section.ariaBusy = null;
  })();
  return section;
}

function inspected({ modality, matcher, quality, advice, pictures }, name, open) {
  const [tone, grade] = quality === null ? ["bad", "Unusable"] : quality < POOR ? ["warn", "Poor"] : ["good", "Good"];
  const caption = [
    el(`span.tag.${tone}`, {}, quality === null ? grade : `${grade} · ${quality.toFixed(2)}`),
    `${capitalised(modality)} `,
    el("small", {}, `${name}, by ${matcher}`),
  ];
  const figures = pictures.map(({ title, png, span }) =>
    el(
      `figure.${span > 1 ? "wide" : ""}`,
      {},
      el("img", { src: `data:image/png;base64,${png}`, alt: "" }),
      el("figcaption", {}, title),
    ),
  );
  const shown = figures.length
    ? el("details", { open }, el("summary.caption", {}, caption), el("div.pictures", {}, figures))
    : el("p.caption", {}, caption);
  return el("div.inspected", {}, shown, note(advice));
}
