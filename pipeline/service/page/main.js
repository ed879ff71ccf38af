// Signs in and out, and waits for the service.

import { call, forgetToken, hasToken, keepToken, takeLinkedToken } from "./client/api.js";
import { explain } from "./client/wording.js";
import { button, field, heading, waiting } from "./ui/controls.js";
import { confirm } from "./ui/dialogs.js";
import { el, fill } from "./ui/dom.js";
import { people } from "./ui/format.js";
import { outlet } from "./ui/outlet.js";
import { closeViews, forgetDrafts, hasUnsent, openViews, showView } from "./views.js";

const RETRY_MS = 1000;

const [account, notice] = ["#account", "#notice"].map((selector) => document.querySelector(selector));
const stage = outlet(document.querySelector("#view"));
const tally = el("small");

async function start() {
  if (!hasToken()) return askForToken();
  const signal = leave(waiting("Connecting…"));
  while (!signal.aborted) {
    try {
      return enter(await call("about", null, signal));
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) return askForToken("That token was not accepted.");
      fill(stage.element, waiting(explain(error)));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function enter(about) {
  fill(account, tally, button("quiet", signOut, "Sign out"));
  showGallery(about);
  openViews(about, stage);
}

/** Takes everything of a token's off the screen. Gives a signal that aborts when `content` goes too. */
function leave(content) {
  closeViews();
  fill(account);
  showGallery({});
  document.title = "multibio";
  return stage.show(content);
}

function askForToken(problem) {
  forgetToken();
  const input = el("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    keepToken(input.value.trim());
    start();
  }
  const form = el(
    "form.card.stack.narrow",
    { onsubmit },
    heading("Sign in", "Open the link that the service printed, or enter a token."),
    el("p.note.bad", { role: "alert" }, problem),
    hasUnsent() && el("p.note", {}, "Your unsent samples are kept while this tab stays open."),
    field("Token", input),
    el("button.primary", {}, "Continue"),
  );
  leave(form);
  input.focus();
}

async function signOut() {
  const loss = hasUnsent() ? "Samples that have not been sent will be lost." : "Signing in again takes a token.";
  if (!(await confirm("Sign out?", loss, "Sign out"))) return;
  closeViews();
  forgetDrafts();
  history.replaceState(null, "", location.pathname);
  askForToken();
}

function showGallery({ gallery }) {
  fill(tally, gallery && `${people(gallery.people)} in ${gallery.path.split(/[\\/]/).pop()}`);
  fill(
    notice,
    gallery?.exists === false && `There is no gallery at ${gallery.path} yet. The first enrolment creates it.`,
  );
}

addEventListener("popstate", () => (takeLinkedToken() ? start() : showView()));
addEventListener("tokenrefused", () => askForToken("This token is no longer accepted."));
addEventListener("gallerychanged", () => call("about").then(showGallery, () => fill(tally)));
addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
// A file that misses its trait must not take the page's place.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

takeLinkedToken();
start();
