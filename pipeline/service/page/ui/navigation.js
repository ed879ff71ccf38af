// Goes from view to view. A name travels in the history's state, so that no address holds one.

import { el, own } from "./dom.js";

export function go(view, state = {}) {
  history.pushState(state, "", `#${view}`);
  dispatchEvent(new Event("popstate"));
}

export function personLink(subject) {
  function onclick(event) {
    event.preventDefault();
    go("person", { subject });
  }
  return el("a", { href: "#people", onclick }, own(subject));
}
