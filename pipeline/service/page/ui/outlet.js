// A place on the page that belongs to one request at a time.
//
// Whatever is put in an outlet aborts the work that was to fill it, so a late answer has nowhere to land.

import { failure } from "../results/verdict.js";
import { waiting } from "./controls.js";
import { fill } from "./dom.js";

export function outlet(element) {
  let tenant = new AbortController();

  /** Shows `content`. Gives a signal that aborts when something else takes its place. */
  function show(...content) {
    tenant.abort();
    tenant = new AbortController();
    element.ariaBusy = null;
    fill(element, content);
    return tenant.signal;
  }

  /** Shows `meanwhile`, and then what `work(signal)` gives, or why it failed. False if it was overtaken. */
  async function run(work, meanwhile = waiting("Working…")) {
    const signal = show(meanwhile);
    element.ariaBusy = "true";
    const content = await work(signal).catch((error) => !signal.aborted && failure(error));
    if (signal.aborted) return false;
    element.ariaBusy = null;
    fill(element, content);
    return true;
  }

  return { element, show, run };
}
