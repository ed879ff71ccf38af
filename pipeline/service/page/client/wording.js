// The service's causes in the page's words. Its own are shared with the command line, and name that one's options.

import { sentence } from "../ui/format.js";
import { MOST_FILES } from "./api.js";

/** By a refusal's code: a title, and the words if the service's would not do. */
const REFUSALS = {
  "no-answer": ["No answer", () => "the service did not answer; check the network, and try again"],
  "unreadable-file": [
    "A file cannot be read",
    (name) => `${name} has changed or gone since it was added; add it again`,
  ],
  "too-large": ["Too large", (words) => words || "that is more than the service takes in one request"],
  "too-many": ["Too many samples", () => `the service takes ${MOST_FILES} at once; discard some`],
  "too-slow": ["The upload was too slow"],
  "bad-token": ["Signed out", () => "sign in again"],
  "not-allowed": ["Not allowed"],
  starting: ["Please wait", () => "the service is starting"],
  busy: ["Please wait", () => "the service is busy; try again shortly"],
  "locked-out": ["Please wait"],
  "out-of-service": ["Out of service"],
  "no-gallery": ["Nobody is enrolled yet", () => "the first enrolment creates the gallery"],
  "unknown-subject": ["Nobody has that name"],
  "missing-trait": ["A trait is missing"],
  "unusable-sample": ["A sample cannot be used"],
  "needs-challenge": ["Use the camera", () => "a face is taken here only as it turns before the camera"],
  "bad-challenge": ["Record the face again", () => "a clip can be sent only once, and within a minute"],
  "different-people": ["These seem to be different people"],
  "already-enrolled": ["Enrolled already"],
  "name-taken": ["That name is taken"],
};

const FIELDS = {
  subject: "name",
  claim: "name",
  new: "name",
  other: "name",
  dpi: "resolution",
  can: "rights",
  where: "attribute",
};

const REWORDINGS = [
  [/[;.] --force \w+ \w+ all the same/g, ""],
  [/, which may be the backup; the gallery comes first/g, ""],
  [/give that too, or name fewer with --require/g, "add that too, or accept fewer traits under Options"],
  [/pick one side with --channel/g, "choose a channel under Options"],
  [/search for each with identify --all-(speakers|faces)/g, "name each of them under Group"],
  [/try --matcher (\S+?)\.?$/g, "try the matcher $1"],
  [
    /(\S+) cannot search for several people in one sample/g,
    "the matcher $1 cannot find several people; upgrade it under Gallery",
  ],
  [/use `gallery join`/g, "join them instead"],
  [/run `multibio gallery upgrade`/g, "upgrade it under Gallery"],
  [/`multibio gallery upgrade`/g, "an upgrade, under Gallery,"],
  [/; [^;]*\s--[a-z][^;]*/g, ""], // any other advice that takes a command line
  [/(^|[\s(])(?:[ab]\.)?(?:face|fingerprint|hand|ear|voice|signature)(?:\/(?:left|right)[\w-]*)?\//g, "$1"], // a file's field
];

/** A reason, a cause or a piece of advice, as a sentence. */
export const reworded = (text) => sentence(REWORDINGS.reduce((words, rule) => words.replace(...rule), text));

export const titleOf = ({ code }) => REFUSALS[code]?.[0] ?? "That did not work";

export function explain({ code, message, field, mayBeDone }) {
  const cause = field ? message.replace(`${field}:`, `${FIELDS[field] ?? field}:`) : message;
  const words = reworded(REFUSALS[code]?.[1]?.(cause) ?? cause);
  return mayBeDone ? `${words} The change may have been made all the same.` : words;
}
