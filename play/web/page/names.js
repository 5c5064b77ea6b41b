// What people and agents are called.

import { has, t } from "./language.js";

const WIDEST = 13; // In letter heights. A name of 24 ordinary letters just fits.
const TAIL = 6; // The characters at the end of a run's folder that are always kept.
const ruler = document.createElement("canvas").getContext("2d");

/** Some single characters are as wide as a word, so a name is cut by its width. @param {string} name */
export function fitted(name) {
  if (!ruler) return name;
  ruler.font = "10px system-ui, sans-serif";
  /** @param {string} text */
  const fits = (text) => ruler.measureText(text).width <= 10 * WIDEST;
  if (fits(name)) return name;
  const characters = [...new Intl.Segmenter().segment(name)].map((it) => it.segment);
  while (characters.length > 1 && !fits(characters.join(""))) characters.pop();
  return `${characters.join("")}…`;
}

/** @param {string} label As the server gives it: `?` in a blind match, `#1` for one of the host's own. */
export function agentName(label) {
  if (label === "?") return t("unnamed_agent");
  if (/^#\d*$/.test(label)) return t("own_agent", label.slice(1)).trim();
  return has(`agent_${label}`) ? t(`agent_${label}`) : label;
}

/**
 * For where there is little room. Runs differ at the end of their paths, so the start that they share goes.
 * @param {string} label @param {string[]} labels All the agents that are shown together.
 */
export function shortAgentName(label, labels) {
  if (agentName(label) !== label) return agentName(label);
  const runs = labels.filter((it) => agentName(it) === it);
  const folder = label.replace(/[/\\][^/\\]*\.safetensors$/, "");
  let cut = Math.max(folder.length - TAIL, 0);
  // Back to the start of a word, before which all the runs are alike.
  while (cut && !(/[/\\:_-]/.test(label[cut - 1]) && runs.every((it) => it.startsWith(label.slice(0, cut))))) cut--;
  return cut ? `…${label.slice(cut)}` : label;
}

/** @param {Occupant} occupant */
export const nameOf = ({ kind, name }) => (kind === "agent" ? agentName(name) : fitted(name) || t(`seat_${kind}`));

/** A short name for each seat; the same name twice gets a number. @param {Occupant[]} seats */
export function seatNames(seats) {
  const agents = seats.filter((it) => it.kind === "agent").map((it) => it.name);
  const names = seats.map((it) => (it.kind === "agent" ? shortAgentName(it.name, agents) : nameOf(it)));
  return names.map((name, seat) => {
    const twins = [...names.keys()].filter((other) => names[other] === name);
    return twins.length > 1 ? `${name} ${twins.indexOf(seat) + 1}` : name;
  });
}
