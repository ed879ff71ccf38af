// Calls the service. The token lives in this tab's storage only.

const TOKEN = "multibio-token";

/** An answer other than 200. The status is 0 if none came. */
export class Refusal extends Error {
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

/** Takes the token of a printed link, and wipes it from the address bar. True if there was one. */
export function takeLinkedToken() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    keepToken(token);
    history.replaceState(null, "", location.pathname);
  }
  return Boolean(token);
}

/** GETs a path, or POSTs `fields` to it: pairs of a name and a text or a file. */
export async function call(path, fields) {
  const request = { headers: { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } };
  if (fields) {
    Object.assign(request, { method: "POST", body: new FormData() });
    for (const [name, value] of fields) request.body.append(name, value);
  }
  let response, answer;
  try {
    response = await fetch(path, request);
    answer = await response.json();
  } catch {
    throw new Refusal(0, "the service did not answer; check that it is running");
  }
  if (response.status === 401 && path !== "about") dispatchEvent(new Event("tokenrefused"));
  if (!response.ok) throw new Refusal(response.status, answer.reason);
  return answer;
}
