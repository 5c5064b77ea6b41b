import { toast } from "./dom.js";
import { t, ruleText } from "./language.js";

/** A GET, or with a body a POST. A refusal is thrown, with its `status` and `rule`. */
export async function call(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(t("offline"));
  });
  const answer = await response.json().catch(() => ({ message: response.statusText }));
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.message), { status: response.status, rule: answer.rule });
}

export const complain = (error) => toast(ruleText(error.rule) ?? error.message);

let isStarting = false;

/** Ask for a match, and go to its table. A double click starts only one. */
export async function start(path, body) {
  if (isStarting) return;
  isStarting = true;
  try {
    location.hash = `#/table/${(await call(path, body)).id}`;
  } catch (error) {
    complain(error);
  }
  setTimeout(() => (isStarting = false), 400);
}
