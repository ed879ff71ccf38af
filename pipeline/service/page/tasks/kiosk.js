// Clears a kiosk's screen when its user is done or has walked away.

import { closeDialogs } from "../ui/dialogs.js";

const RESULT_MS = 6_000; // long enough to read two lines
const IDLE_MS = 30_000; // also the longest wait for an answer

const SIGNS_OF_USE = ["pointerdown", "click", "keydown", "capturing"];

/** Calls `wipe` when a result has had its time, when nothing is touched for a while, and when it stops. */
export function unattended(wipe) {
  let timer, listening;
  let showingResult = false;

  function wipeIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(wipeNow, milliseconds);
  }

  function wipeNow() {
    clearTimeout(timer);
    showingResult = false;
    closeDialogs();
    wipe();
  }

  function start() {
    const { signal } = (listening = new AbortController());
    for (const type of SIGNS_OF_USE) addEventListener(type, used, { signal });
    addEventListener("pagehide", wipeNow, { signal }); // or Back would bring it all again
  }

  /** Touching the screen does not keep a result there. Whoever reaches for the form ends it, and begins their turn. */
  function used({ type, target, key }) {
    const form = target.closest?.("form");
    // Opening a camera changes no input yet, but the last person's answer must not arrive behind it.
    const capturing = type === "click" && target.closest(".trait button");
    if (form && (showingResult || capturing)) form.dispatchEvent(new Event("input"));
    else if (showingResult && key?.length === 1) wipeNow(); // which puts the focus where the character should go
    if (!showingResult) wipeIn(IDLE_MS);
  }

  function changed() {
    showingResult = false;
    wipeIn(IDLE_MS);
  }

  function resultShown() {
    showingResult = true;
    wipeIn(RESULT_MS);
  }

  function stop() {
    if (listening?.signal.aborted !== false) return;
    listening.abort();
    wipeNow();
  }

  return { start, stop, changed, resultShown };
}
