import { find, setTone, writeOrHide } from "./dom.js";

const patience = 15_000;
// Services on one origin may mount a console each.
const tokenKey = `hark-token ${location.pathname}`;

export class Unauthorized extends Error {}

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

/** @param {string} token */
export const setToken = (token) => sessionStorage.setItem(tokenKey, token.trim());

/** Takes the token out of a link, and so out of the address bar and the history. */
export function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  setToken(token);
  history.replaceState(null, "", location.pathname);
}

/**
 * Gets a route, or posts to it if there is a request.
 * @template Answer
 * @param {string} route
 * @param {object} [request]
 * @returns {Promise<Answer>}
 */
export async function call(route, request) {
  const token = sessionStorage.getItem(tokenKey) ?? "";
  if (!/^[ -\xff]+$/.test(token)) throw new Unauthorized("That is not a token.");
  const response = await fetch(`api/${route}`, {
    method: request ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: request ? JSON.stringify(request) : null,
    signal: AbortSignal.timeout(patience),
  });
  if (response.status === 401) throw new Unauthorized("The process refused the token.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

let noticeTimer = 0;

/**
 * Posts an operator's order, and says what came of it.
 * @param {string} route
 * @param {object} request
 * @param {string} done
 */
export async function act(route, request, done) {
  const refusal = await call(route, request).then(() => "", messageOf);
  const notice = find(document, "#notice");
  writeOrHide(notice, refusal || done);
  setTone(notice, refusal ? "bad" : undefined);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => writeOrHide(notice, ""), refusal ? 15_000 : 4_000);
  dispatchEvent(new Event("acted"));
}
