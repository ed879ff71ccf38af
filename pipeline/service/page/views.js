// The views that a token may use, and which of them is on the screen.
//
// A view has an `element`, and may have:
//   shown(state)    called each time it comes on the screen, with the state that `go` was given
//   hidden()        called when it leaves
//   draft()         what to keep across a new sign-in, with whether any of it is `unsent`
//   restore(draft)  takes that back
//   close()         drops whatever it holds or waits for

import { isAdmin, may } from "./client/rights.js";
import { compareView } from "./tasks/compare.js";
import { enrolView } from "./tasks/enrol.js";
import { groupView } from "./tasks/group.js";
import { identifyView } from "./tasks/identify.js";
import { verifyView } from "./tasks/verify.js";
import { empty } from "./ui/controls.js";
import { closeDialogs } from "./ui/dialogs.js";
import { el, fill } from "./ui/dom.js";
import { capitalised } from "./ui/format.js";
import { duplicatesView } from "./upkeep/duplicates.js";
import { galleryView } from "./upkeep/gallery.js";
import { peopleView } from "./upkeep/people.js";
import { personView } from "./upkeep/person.js";
import { tokensView } from "./upkeep/tokens.js";

/** By the address that shows each. One that is `under` another has no link of its own. */
const VIEWS = {
  enrol: { make: enrolView, right: "enroll" },
  verify: { make: verifyView, right: "verify" },
  identify: { make: identifyView, right: "identify" },
  group: { make: groupView, right: "admin" },
  compare: { make: compareView, right: "admin" },
  people: { make: peopleView, right: "admin" },
  person: { make: personView, right: "admin", under: "people" },
  duplicates: { make: duplicatesView, right: "admin" },
  tokens: { make: tokensView, right: "admin" },
  gallery: { make: galleryView, right: "admin" },
};

const nav = document.querySelector("nav");

let [views, drafts] = [new Map(), new Map()];
let stage, current, wasAdmin;

export function openViews(about, outlet) {
  if (wasAdmin && !isAdmin(about)) forgetDrafts(); // an operator's samples are not for a lesser token's user
  [stage, wasAdmin] = [outlet, isAdmin(about)];
  for (const [name, { make, right, under }] of Object.entries(VIEWS)) {
    const view = may(about, right) && make(about);
    if (!view) continue;
    views.set(name, view);
    if (drafts.has(name)) view.restore?.(drafts.get(name));
    if (!under) nav.append(el("a", { href: `#${name}` }, capitalised(name)));
  }
  forgetDrafts();
  document.body.classList.toggle("kiosk", !isAdmin(about));
  stage.show(empty("shield", "This token has no rights that the page can use."));
  showView();
}

export function closeViews() {
  closeDialogs();
  for (const [name, view] of views) {
    if (view.draft) drafts.set(name, view.draft());
    view.close?.();
  }
  [views, current] = [new Map(), null];
  fill(nav);
}

export const forgetDrafts = () => drafts.clear();

export const hasUnsent = () =>
  [...drafts.values(), ...[...views.values()].map((view) => view.draft?.())].some((draft) => draft?.unsent);

/** Shows the view that the address names, or else the first. */
export function showView() {
  const name = [location.hash.slice(1), ...views.keys()].find((one) => views.has(one));
  if (!name) return;
  closeDialogs();
  current?.hidden?.();
  current = views.get(name);
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${VIEWS[name].under ?? name}` ? "page" : null;
  stage.show(current.element);
  current.shown?.(history.state ?? {});
  scrollTo(0, 0);
  current.element.querySelector("h1").focus();
  document.title = `${capitalised(name)} · multibio`; // never a person's name, which the browser's history would keep
}
