// The dialog around a capture device.
//
// A device has a `verb` and an `icon` for its button, and `open({ deliver, closed })`, which gives its `display`
// and its `buttons`. It calls `deliver(blob, suffix)` with a sample; `closed` is a signal to let go of hardware.

import { button, el, fill, openDialog } from "./dom.js";

const PROBLEMS = {
  NotAllowedError: "The browser was not allowed to use this device. Allow it in the site's settings, or add a file.",
  NotFoundError: "No such device was found. Connect one, or add a file.",
  NotReadableError: "The device is in use by another program. Close that, or add a file.",
};

export async function capture(title, guide, device, onSample) {
  const closing = new AbortController();
  const cancel = button("", () => dialog.close(), "Cancel");
  const [stage, actions] = [el("div"), el("div.actions", {}, cancel)];
  const dialog = openDialog(title, el("p.muted", {}, guide), stage, actions);
  dialog.addEventListener("close", () => closing.abort());
  const deliver = (blob, suffix) => {
    if (!dialog.open) return;
    dialog.close();
    onSample(blob, suffix);
  };
  try {
    const { display, buttons } = await device.open({ deliver, closed: closing.signal });
    fill(stage, display);
    actions.append(...buttons.filter(Boolean));
    actions.lastChild.focus();
  } catch (error) {
    fill(stage, el("p.note.warn", { role: "alert" }, PROBLEMS[error.name] ?? error.message));
  }
}

/** A camera's or microphone's stream, which stops when `closed` does, even if that was while the user was asked. */
export async function openStream(constraints, closed) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow capture only over HTTPS or on localhost. Add a file.");
  const stream = await navigator.mediaDevices.getUserMedia(constraints);
  closed.addEventListener("abort", () => stopStream(stream));
  if (closed.aborted) stopStream(stream);
  closed.throwIfAborted();
  return stream;
}

export const stopStream = (stream) => stream?.getTracks().forEach((track) => track.stop());
