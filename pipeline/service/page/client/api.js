// Calls the service. The token lives in this tab's storage only.

const TOKEN = "multibio-token";

/** The most files that the service takes in one request. */
export const MOST_FILES = 100;

/** An answer other than 200, or none: then the status is 0. `code` is the kind of cause. */
export class Refusal extends Error {
  constructor({ code, reason = "", field = "", skipped = [] }, status = 0) {
    super(reason);
    Object.assign(this, { code, field, skipped, status });
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** Takes the token of a printed link, and wipes it from the address bar. True if there was one. */
export function takeLinkedToken() {
  const token = location.hash.match(/^#token=([!-~]+)/)?.[1];
  if (token) {
    keepToken(token);
    history.replaceState(null, "", location.pathname);
  }
  return Boolean(token);
}

/**
 * GETs a path, or POSTs `fields` to it: an object, or pairs of a name and a text or a file. Gives the answer's JSON.
 * Once `signal` has aborted it only throws, so that no code acts on an answer that is no longer wanted.
 */
export const call = (path, fields, signal) => request(path, fields, signal, (response) => response.json());

/** `call`, for an answer that is a file. */
export const fetchFile = (path, fields, signal) => request(path, fields, signal, (response) => response.blob());

/** `call`, for a request that changes the gallery. Without an answer, the change may still have been made. */
export async function change(path, fields, signal) {
  try {
    return await call(path, fields, signal);
  } catch (error) {
    if (["no-answer", "failed", "out-of-service"].includes(error.code)) error.mayBeDone = true;
    throw error;
  } finally {
    if (hasToken()) dispatchEvent(new Event("gallerychanged"));
  }
}

async function request(path, fields, signal, read) {
  const [token, body] = [sessionStorage.getItem(TOKEN), fields && formOf(fields)];
  let response, answer;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}` },
      body,
      signal,
    });
    answer = await (response.ok ? read(response) : response.json());
  } catch {
    answer = await whyUnanswered(body, response);
    response = null;
  }
  signal?.throwIfAborted();
  if (token !== sessionStorage.getItem(TOKEN)) throw new Refusal({ code: "bad-token" }, 401);
  if (response?.ok) return answer;
  if (response?.status === 401 && path !== "about") dispatchEvent(new Event("tokenrefused"));
  throw new Refusal(answer, response?.status);
}

function formOf(fields) {
  const form = new FormData();
  for (const [name, value] of Array.isArray(fields) ? fields : Object.entries(fields)) form.append(name, value);
  return form;
}

/** A browser fails in the same way for a lost network as for a file that it can no longer read. */
async function whyUnanswered(body, response) {
  for (const file of [...(body?.values() ?? [])].filter((value) => value instanceof File)) {
    if (!(await isReadable(file))) return { code: "unreadable-file", reason: file.name };
  }
  return { code: response?.status === 413 ? "too-large" : "no-answer" }; // a proxy's refusal is no JSON
}

const isReadable = (file) =>
  file
    .stream()
    .getReader()
    .read()
    .then(
      () => true,
      () => false,
    );
