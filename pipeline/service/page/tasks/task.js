// What the tasks share: a form with samples, beside its result.
//
// A result belongs to exactly the inputs and the request that gave it. A request gets a snapshot of the form, and
// holds the result's outlet. Any change to the form takes the outlet back, which clears it and aborts the request.

import { isAdmin } from "../client/rights.js";
import { verdict } from "../results/verdict.js";
import { button, empty, heading } from "../ui/controls.js";
import { confirm } from "../ui/dialogs.js";
import { el } from "../ui/dom.js";
import { outlet } from "../ui/outlet.js";
import { taskInputs } from "./form.js";
import { unattended } from "./kiosk.js";

/** The refusals that one more sample may mend. Any other answer about the samples ends their turn. */
const MENDABLE = ["missing-trait", "unusable-sample"];
const ABOUT_THE_SAMPLES = [404, 409, 422]; // statuses

/**
 * `task` has:
 *   title, lead, verb, idle   its words, and the icon and words of an empty result
 *   fields, name, options     its controls; `name` is the input among `fields` that says whose the samples are
 *   traits, sides, hints      optional: what its pickers offer, and each one's title by its fields' prefix
 *   apart                     true if a clip is to give only the trait that it was added as
 *   challenges                true if its camera asks for a turn where faces must be live
 *   inspects                  false if a sample's quality is not to be asked for
 *   run(sent, signal, inputs) gives the result's elements for a snapshot
 *   saves                     it changes the gallery. The form is then locked meanwhile, and `run` sees to the samples.
 *   stopped()                 optional: what to show if Start over ends a request
 */
export function taskView(about, task) {
  const kiosk = !isAdmin(about) && !task.saves;
  const inputs = taskInputs(about, { ...task, ...(kiosk && { inspects: false }) });
  const result = outlet(el("section.card.stack.result", { "aria-label": "Result", tabindex: -1 }));
  const submit = el("button.primary", {}, task.verb ?? task.title);
  const running = () => Boolean(result.element.ariaBusy);
  let givenUnder = ""; // the name in the form when its samples last changed

  const lock = (locked) => (inputs.controls.disabled = submit.disabled = locked);
  const withdraw = (content) => result.show(content || empty(...task.idle));

  function reset(content) {
    withdraw(content);
    lock(false);
    inputs.clear();
  }

  async function attempt(sent, signal) {
    try {
      inputs.requireSendable(sent);
      const content = await task.run(sent, signal, inputs);
      if (!task.saves) inputs.markUsed(sent.samples);
      return content;
    } catch (error) {
      if (!task.saves && ABOUT_THE_SAMPLES.includes(error.status)) {
        for (const sample of sent.samples) sample.refused = true;
        inputs.markUsed(sent.samples, !MENDABLE.includes(error.code));
      }
      throw error;
    }
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (running()) return;
    if (inputs.lacking()) {
      result.show(verdict("warn", "Samples are missing", inputs.lacking()));
      return reveal();
    }
    const sent = inputs.snapshot();
    if (kiosk) inputs.clear(); // now, so that no outcome can leave anything for the next person to send
    const finished = result.run((signal) => attempt(sent, signal));
    lock(Boolean(task.saves));
    if (task.saves) result.element.focus({ preventScroll: true });
    if (!(await finished)) return;
    lock(false);
    reveal();
    watch?.resultShown();
  }

  function reveal() {
    result.element.focus({ preventScroll: true });
    result.element.firstChild.scrollIntoView({ block: "nearest" });
  }

  async function startOver() {
    const loses = !kiosk && !running() && inputs.draft().unsent;
    if (loses && !(await confirm("Start over?", "Samples that have not been sent will be lost.", "Discard them")))
      return;
    reset(running() && task.stopped?.());
    task.name?.focus();
  }

  function makeWay() {
    reset();
    (task.name ?? submit).focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  /** At a kiosk, samples go with the name that they were given under. Another name is the next person's. */
  function dropLeftovers(changed) {
    if (changed !== task.name) givenUnder = task.name.value;
    else if (!task.name.value.startsWith(givenUnder)) {
      inputs.discard(inputs.samples());
      givenUnder = "";
    }
  }

  function oninput({ target }) {
    if (kiosk && task.name) dropLeftovers(target);
    if (!inputs.controls.disabled) withdraw();
    watch?.changed();
  }

  const actions = el("div.actions", {}, button("quiet", startOver, "Start over"), submit);
  const form = el("form.card.stack", { onsubmit, oninput }, inputs.controls, actions);
  const columns = el(`div.columns.${task.sides ? "paired" : ""}`, {}, form, result.element);
  const element = el("div.stack", {}, heading(task.title, task.lead), columns);
  const watch = kiosk ? unattended(makeWay) : null;
  withdraw();
  if (watch) return { element, shown: watch.start, hidden: watch.stop, close: watch.stop };

  // The gallery is an input too: a match must not outlast that person's suspension.
  const outdate = () => task.saves || running() || withdraw();
  addEventListener("gallerychanged", outdate);
  const close = () => (removeEventListener("gallerychanged", outdate), reset());
  return { element, draft: inputs.draft, restore: inputs.restore, reset, close };
}
