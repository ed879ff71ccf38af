// Gets a token, waits for the service, and shows the view that the address names.

import { call, hasToken, keepToken, takeLinkedToken } from "./api.js";
import { counted, el, field, fill, heading, waiting } from "./dom.js";
import { enrolView } from "./enrol.js";
import { identifyView } from "./identify.js";
import { peopleView } from "./people.js";
import { verifyView } from "./verify.js";

const RETRY_MS = 1000;

const [nav, stage, gallery, notice] = ["nav", "#view", "#gallery", "#notice"].map((s) => document.querySelector(s));

/** Each view's element, by the address that shows it. They are kept, so that samples outlast a change of view. */
let views = {};

async function start() {
  views = {};
  fill(nav);
  if (!hasToken()) return askForToken();
  try {
    const about = await call("about");
    const offered = { Enrol: enrolView, Verify: verifyView, Identify: identifyView, People: peopleView };
    for (const title of about.role === "full" ? Object.keys(offered) : ["Verify"]) {
      const address = `#${title.toLowerCase()}`;
      views[address] = offered[title](about);
      nav.append(el("a", { href: address }, title));
    }
    showGallery(about);
    showView();
  } catch (refusal) {
    if (refusal.status === 401) return askForToken("That token was not accepted.");
    fill(stage, waiting(`Waiting: ${refusal.message}`));
    setTimeout(start, RETRY_MS);
  }
}

function askForToken(problem) {
  const input = el("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    start();
  };
  const form = el(
    "form.card.stack.narrow",
    { onsubmit },
    heading("Sign in", "Open the link that multibio serve printed, or enter its token."),
    el("p.note.bad", { role: "alert" }, problem),
    field("Token", input),
    el("button.primary", {}, "Continue"),
  );
  showGallery({});
  fill(stage, form);
  input.focus();
}

function showGallery({ gallery: state }) {
  const name = state?.path.split(/[\\/]/).pop();
  fill(gallery, state && `${counted(state.people, "person", "people")} in ${name}`);
  fill(notice, state && `There is no gallery at ${state.path} yet. The first enrolment will create it.`);
  notice.hidden = !state || state.exists;
}

function showView() {
  const address = location.hash in views ? location.hash : Object.keys(views)[0];
  if (!address) return;
  for (const link of nav.children) link.ariaCurrent = link.hash === address ? "page" : null;
  fill(stage, views[address]);
  views[address].dispatchEvent(new Event("shown"));
  const title = stage.querySelector("h1");
  title.focus({ preventScroll: true });
  document.title = `${title.textContent} · multibio`;
}

addEventListener("hashchange", () => (takeLinkedToken() ? start() : showView()));
addEventListener("tokenrefused", start);
addEventListener("gallerychanged", async () => showGallery(await call("about")));
// A file that misses its trait must not take the page's place.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

takeLinkedToken();
start();
