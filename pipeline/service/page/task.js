// What enrol, verify and identify share: a form with samples, beside its result.

import { call } from "./api.js";
import { button, el, fill, heading, waiting } from "./dom.js";
import { icon } from "./icons.js";
import { inspection } from "./inspection.js";
import { samplePicker } from "./samples.js";
import { refused, verdict } from "./verdict.js";

const HOW = "Capture them, or drop files on a trait.";

/**
 * `task` has a `title`, a `lead`, the `path` to call, controls for its `name` and `options`, an `idle` icon and
 * words, and `show(answer, formData)` to give the result's elements. With `clears`, success empties the form.
 */
export function taskView(about, task) {
  const picker = samplePicker(about.traits);
  const full = about.role === "full";
  const idle = el("div.empty.idle", {}, icon(task.idle.icon), task.idle.words);
  const result = el("section.card.stack", { "aria-label": "Result", tabindex: -1 }, idle);
  const submit = el("button.primary", {}, task.title);

  async function outcome(samples) {
    if (!samples.length) return verdict("warn", "No samples yet", "Capture or add at least one.");
    if (samples.reduce((size, [, file]) => size + file.size, 0) > about.max_upload) {
      return verdict("warn", "Too large", `The files may total ${about.max_upload / 1e6} MB. Discard some.`);
    }
    const data = new FormData(form);
    try {
      const answer = await call(task.path, [...[...data].filter(([, value]) => value), ...samples]);
      if (task.clears) empty();
      return [task.show(answer, data), full && inspection(samples)].flat();
    } catch (refusal) {
      return refused(refusal);
    }
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    fill(result, waiting("Working…"));
    fill(result, await outcome(picker.fields()));
    submit.ariaDisabled = null;
    result.focus({ preventScroll: true });
    result.firstChild.scrollIntoView({ block: "center" });
  }

  function empty() {
    form.reset();
    picker.clear();
  }

  const form = el(
    "form.card.stack",
    { onsubmit },
    task.name,
    el("div.section", {}, el("p", {}, el("strong", {}, "Samples "), el("small", {}, HOW)), picker.element),
    full && el("details", {}, el("summary", {}, "Options"), task.options),
    el("div.actions", {}, button("quiet", () => (empty(), fill(result, idle)), "Start over"), submit),
  );
  return el("div.stack", {}, heading(task.title, task.lead), el("div.columns", {}, form, result));
}

export const nameInput = (name) => el("input", { name, required: true, autocomplete: "off", dir: "auto" });
