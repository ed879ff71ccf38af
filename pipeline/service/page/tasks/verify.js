// Checks a claimed name.

import { call } from "../client/api.js";
import { isAdmin } from "../client/rights.js";
import { comparison } from "../results/comparison.js";
import { isNotLive, notLive } from "../results/liveness.js";
import { verdict } from "../results/verdict.js";
import { checkbox, field, nameInput } from "../ui/controls.js";
import { own } from "../ui/dom.js";
import { listed } from "../ui/format.js";
import { falseMatchRate } from "./rates.js";
import { taskView } from "./task.js";

export function verifyView(about) {
  const name = nameInput("claim");
  const needs = `a sample of ${listed(about.require) || "every trait that was enrolled"}`;

  async function run(sent, signal) {
    const result = await call("verify", sent.parts, signal);
    const [match, claimed] = [result.decision === "match", own(result.subject ?? sent.name)];
    const title = match ? ["Match: this is ", claimed] : ["No match with ", claimed];
    if (isAdmin(about)) return comparison(result, title);
    if (isNotLive(result)) return notLive(result);
    return verdict(match ? "good" : "bad", title, !match && `Check the name, and give ${needs}.`);
  }

  return taskView(about, {
    title: "Verify",
    lead: isAdmin(about) ? `Check that someone is who they say. Give ${needs}.` : `Type your name, and give ${needs}.`,
    idle: ["shield", "The decision will appear here."],
    challenges: true,
    name,
    fields: field("Claimed name", name),
    options: [
      !about.token.fmr && falseMatchRate(),
      !about.token.require.length && checkbox("Accept fewer traits than the person enrolled", "require", "any"),
    ],
    run,
  });
}
