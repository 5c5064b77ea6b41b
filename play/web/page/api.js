// Asking the server.

import { toast } from "./dom.js";
import { confirmed } from "./forms.js";
import { has, t } from "./language.js";
import { ruleText, variants } from "./variants.js";

export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problemText(problem));
    this.key = problem.key;
  }
}

/** Whether the server could not be reached. @param {{key?: string}} error */
export const isCutOff = ({ key }) => key === "offline" || key === "no_answer";

/** In the page's language. The host is also told which file or agent it is about. @param {Problem} problem */
export function problemText({ key, rule, message }) {
  const text = ruleText(rule) || t(has(`error_${key}`) ? `error_${key}` : "error_malformed");
  const names = ["unreadable", "cannot_save", "missing_agent", "rules", "position"].includes(key ?? "");
  return names && message ? `${text} (${message})` : text;
}

/**
 * A GET, or with a body a POST. It gives up on an answer that does not come, so that the player can try again.
 * @param {string} path @param {object} [body]
 */
export async function call(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const request = new AbortController();
  // An analysis may have to wait for other people's, and at a first start all waits for the compiler.
  const isSlow = /\/(hint|try)$/.test(path) || session.compiled < 1;
  const seconds = (session.answer_within ?? 60) * (isSlow ? 8 : 1);
  const timer = setTimeout(() => request.abort(), 1000 * seconds);
  const response = await fetch(`api/${path}`, { ...post, signal: request.signal }).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  clearTimeout(timer);
  if (answer === undefined) throw new Refusal({ key: request.signal.aborted ? "no_answer" : "offline" });
  if (!response?.ok) throw new Refusal(answer);
  return answer;
}

/** @param {unknown} error */
export function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  toast(error.message);
}

/** Who the player is here. */
export const session = /** @type {Session} */ ({});

export async function refreshSession() {
  try {
    Object.assign(session, await call("session"));
    Object.assign(variants, session.variants);
  } catch (error) {
    const isShutOut = error instanceof Refusal && (error.key === "not_invited" || error.key === "removed");
    if (isShutOut) Object.assign(session, { role: "outsider", has_guests: false, under_way: [] });
    throw error;
  }
}

/** @type {Record<string, string>} The refusals that the player can overrule, and the field that does so. */
const CONSENTS = { needs_stand_in: "stand_in", sequel_gone: "anew" };

/** @param {string} path @param {object} body @returns {Promise<{id: string} | null>} */
const askForMatch = (path, body) =>
  call(path, body).catch(async (error) => {
    const consent = CONSENTS[error.key];
    if (!consent) throw error;
    const agrees = await confirmed(t(`${consent}_title`), error.message, t(`${consent}_yes`));
    return agrees ? askForMatch(path, { ...body, [consent]: true }) : null;
  });

let isStarting = false;

/** Ask for a match and go to its table. Gives whether that worked. @param {string} path @param {object} body */
export async function start(path, body) {
  if (isStarting) return false;
  isStarting = true;
  if (session.compiled < 1) toast(t("getting_ready"));
  const match = await askForMatch(path, body)
    .catch(complain)
    .finally(() => {
      isStarting = false;
    });
  if (match) location.hash = `#/table/${match.id}`;
  return Boolean(match);
}
