// What people and agents are called.

import { has, t } from "./language.js";

/** @param {string} label As the server gives it: `?` in a blind match, `#1` for one of the host's own. */
export function agentName(label) {
  if (label === "?") return t("unnamed_agent");
  if (/^#\d*$/.test(label)) return t("own_agent", label.slice(1)).trim();
  return has(`agent_${label}`) ? t(`agent_${label}`) : label;
}

/** @param {Occupant} occupant */
export const nameOf = ({ kind, name }) => (kind === "agent" ? agentName(name) : name || t(`seat_${kind}`));

/** A name for each seat; the same name twice gets a number. @param {Occupant[]} seats */
export function seatNames(seats) {
  const names = seats.map(nameOf);
  return names.map((name, seat) => {
    const twins = [...names.keys()].filter((other) => names[other] === name);
    return twins.length > 1 ? `${name} ${twins.indexOf(seat) + 1}` : name;
  });
}
