// The dialog around a capture device.
//
// A device has a `verb` and an `icon` for its button, and `open({ deliver, fail, closed })`, which gives its `display`
// and its `buttons`. It calls `deliver(blob, suffix, { picture, challenge })` with a sample, as `Sample` has those,
// or else `fail(error)`. `closed` is a signal to let go of the hardware.

import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { el, fill } from "../ui/dom.js";

const DENIED = "The browser was not allowed to use this device. Allow it in the site's settings, or add a file.";
const ABSENT = "No such device was found. Connect one, or add a file.";
const TAKEN = "The device is in use by another program. Close that, or add a file.";
const PROBLEMS = {
  NotAllowedError: DENIED,
  SecurityError: DENIED,
  NotFoundError: ABSENT,
  OverconstrainedError: ABSENT,
  NotReadableError: TAKEN,
  AbortError: TAKEN, // as Firefox says it
  NotSupportedError: "This browser cannot capture that. Add a file.",
};

export function capture(title, guide, device, onSample) {
  let attempt;

  async function open() {
    const { signal: closed } = (attempt = new AbortController());
    const live = () => dialog.open && !closed.aborted;
    const deliver = (...sample) => live() && (dialog.close(), onSample(...sample));
    const fail = (error) => live() && showProblem(error);
    show(el("p.muted", { role: "status" }, "Waiting for the device. The browser may ask you first."));
    try {
      const { display, buttons } = await device.open({ deliver, fail, closed });
      if (live()) show(display, buttons);
    } catch (error) {
      fail(error);
    }
  }

  function showProblem({ name, message }) {
    attempt.abort();
    show(el("p.note.warn", { role: "alert" }, PROBLEMS[name] ?? message), button("primary", open, "Try again"));
  }

  function show(display, buttons) {
    fill(stage, display);
    fill(
      actions,
      button("", () => dialog.close(), "Cancel"),
      buttons,
    );
    [...actions.querySelectorAll(":enabled")].at(-1).focus({ preventScroll: true });
  }

  const [stage, actions] = [el("div.stage"), el("div.actions")];
  const dialog = openDialog(title, el("p.guide.muted", {}, guide), stage, actions);
  dialog.classList.add("capture");
  dialog.addEventListener("close", () => attempt.abort());
  open();
}
