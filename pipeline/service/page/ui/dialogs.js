// Modal dialogs. The browser keeps the focus inside one, and gives it back afterwards.

import { explain } from "../client/wording.js";
import { button } from "./controls.js";
import { el, fill, filledIn } from "./dom.js";

/** Shows a dialog, which leaves the page when it closes. */
export function openDialog(title, ...children) {
  const dialog = el(
    "dialog.card",
    { onclose: () => dialog.remove() },
    el("div.stack", {}, el("h2", {}, title), children),
  );
  dialog.ariaLabel = dialog.querySelector("h2").textContent;
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

/** Gives the `value` of the answer that is chosen, or undefined. Cancel has the focus, so Enter does no harm. */
export function choose(title, body, answers) {
  return new Promise((resolve) => {
    const give = (value) => (dialog.close(), resolve(value));
    const cancel = button("", () => give(), "Cancel");
    const buttons = answers.map(({ label, value, classes = "" }) =>
      button(classes, () => give(value), el("span", {}, label)),
    );
    const dialog = openDialog(title, el("div.section", {}, body), el("div.actions", {}, cancel, buttons));
    dialog.addEventListener("close", () => resolve());
    cancel.focus();
  });
}

export const confirm = (title, body, label) => choose(title, body, [{ label, value: true, classes: "primary" }]);

/**
 * A form that stays open, and locked, until `act(fields)` has succeeded. Gives what that gave, or undefined.
 *
 * `erases` marks the button as harmful. A refusal whose code is in `overridable` offers to insist, and `fields`
 * then has `force`.
 */
export function ask({ title, body, label, act, erases = false, overridable = [] }) {
  return new Promise((resolve) => {
    let force;

    function offer(forcing) {
      force = forcing;
      fill(submit, force ? `${label} all the same` : label);
    }

    async function onsubmit(event) {
      event.preventDefault();
      const fields = [...filledIn(form), ...(force ? [["force", true]] : [])];
      fill(problem);
      controls.disabled = true;
      try {
        const outcome = await act(fields);
        dialog.close();
        resolve(outcome);
      } catch (error) {
        controls.disabled = false;
        fill(problem, explain(error));
        offer(overridable.includes(error.code));
        (force ? cancel : submit).focus();
      }
    }

    const problem = el("p.note.bad", { role: "alert" });
    const cancel = button("", () => dialog.close(), "Cancel");
    const submit = el(`button.primary.${erases ? "bad" : ""}`, {}, label);
    const controls = el("fieldset.stack", {}, body, problem, el("div.actions", {}, cancel, submit));
    const form = el("form", { onsubmit, oninput: () => offer(false) }, controls);
    const dialog = openDialog(title, form);
    dialog.addEventListener("cancel", (event) => controls.disabled && event.preventDefault());
    dialog.addEventListener("close", () => controls.disabled || resolve());
  });
}
