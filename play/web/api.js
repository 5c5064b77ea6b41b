// Asking the server.

import { toast } from "./dom.js";
import { confirmed } from "./forms.js";
import { has, t } from "./language.js";

export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problemText(problem));
    this.key = problem.key;
  }
}

/** In the page's language. The host is also told which file or agent it is about. @param {Problem} problem */
export function problemText({ key, rule, message }) {
  const text = t([`rule_${rule}`, `error_${key}`].find(has) ?? "error_malformed");
  const names = ["unreadable", "cannot_save", "missing_agent"].includes(key ?? "");
  return names && message ? `${text} (${message})` : text;
}

/** A GET, or with a body a POST. @param {string} path @param {object} [body] */
export async function call(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, post).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  if (!response?.ok || answer === undefined) throw new Refusal(answer ?? { key: "offline" });
  return answer;
}

/** @param {unknown} error */
export function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  toast(error.message);
}

/** Who the player is here. */
export const session = /** @type {Session} */ ({});

export const refreshSession = async () => Object.assign(session, await call("session"));

let isStarting = false;

/** Ask for a match, and go to its table. @param {string} path @param {object} body */
export async function start(path, body) {
  if (isStarting) return;
  isStarting = true;
  try {
    const match = await call(path, body).catch(async (error) => {
      if (error.key !== "needs_stand_in") throw error;
      const agrees = await confirmed(t("stand_in_title"), error.message, t("stand_in_yes"));
      return agrees && call(path, { ...body, stand_in: true });
    });
    if (match) location.hash = `#/table/${match.id}`;
  } catch (error) {
    complain(error);
  } finally {
    isStarting = false;
  }
}
