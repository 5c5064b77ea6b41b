// The rest of a position, which the player may leave out, and what was assumed for it.

import { chip } from "../cards/cards.js";
import { h } from "../page/dom.js";
import { menu } from "../page/forms.js";
import { has, rich, t } from "../page/language.js";

/** @typedef {import("./ask.js").Ask} Ask */

/** @param {number} low @param {number} high */
export const range = (low, high) => Array.from({ length: high - low + 1 }, (_, i) => String(low + i));

/** @param {Ask} ask */
export function details(ask) {
  const { draft, hasMelds, names } = ask;
  const [own, ...others] = draft.seats;
  /** @param {string} name @param {number[]} seats */
  const who = (name, seats) => optional(ask, name, seats.map(String), (it) => names[Number(it)]);
  const turn = hasMelds
    ? optional(ask, "phase", ["draw", "lay"], (it) => t(`assumed_phase_${it}`))
    : [who("passed", others), who("verbied", others), who("dealer", draft.seats), who("bok", draft.seats)];
  /** @param {number} seat */
  const opponent = (seat) => [
    h("h3", names[seat]),
    h("div.pair", score(ask, seat), hasMelds && optional(ask, `cards ${seat}`, range(1, 40))),
    h("div.zones", ask.drawZone(ask.zoneOf(`holds ${seat}`), t("ask_holds")), ask.drawMelds(seat)),
  ];
  /** @param {{target: HTMLInputElement}} event */
  const oninput = (event) => Object.assign(ask, { typed: event.target.value });
  const box = { "data-key": "text", value: ask.typed ?? draft.text(), autocapitalize: "off", spellcheck: "false" };
  return h(
    "div.more",
    h("div.pair", turn, optional(ask, "lap", range(1, 20)), score(ask, own)),
    others.map(opponent),
    h("label.field", t("ask_text"), h("input", { ...box, oninput })),
  );
}

/** A menu for one clause. @param {Ask} ask @param {string} name @param {string[]} values @param {(value: string) => string} text */
function optional(ask, name, values, text = String) {
  if (!ask.draft.allows(name)) return null;
  const [current = ""] = ask.draft.get(name);
  return menu(
    name.replace(" ", "-"),
    t(`ask_${name.split(" ")[0]}`),
    [...new Set(["", ...values, current])],
    current,
    (value) => (value ? text(value) : "–"),
    (value) => ask.change(() => ask.draft.set(name, value ? [value] : [])),
  );
}

/** A seat's lives or total. @param {Ask} ask @param {number} seat */
function score(ask, seat) {
  const { draft } = ask;
  const [name, start] = ask.hasMelds ? ["totals", 0] : ["lives", Number(draft.offer.rules.lives) || 1];
  if (!draft.allows(name)) return null;
  const scores = draft.seats.map((_, it) => draft.get(name)[it] ?? String(start));
  /** @param {string} value */
  const set = (value) => ask.change(() => draft.set(name, scores.with(seat, value.replace(/\s/g, "") || "0")));
  const label = t(`ask_${name}${seat === draft.seats[0] ? "_you" : ""}`);
  if (name === "lives") return menu(`lives-${seat}`, label, range(0, Math.min(start, 20)), scores[seat], String, set);
  /** @param {{target: HTMLInputElement}} event */
  const onchange = (event) => set(event.target.value);
  return h("label.field", label, h("input", { "data-key": `total-${seat}`, value: scores[seat], onchange }));
}

/** Those of the `clauses` that the page has words for, and does not show anyway. @param {string[]} clauses @param {string[]} names */
export function assumptions(clauses, names) {
  const items = clauses.flatMap((clause) => {
    const [key, first, ...rest] = clause.split(" ");
    const text = [`assumed_${key}_${first}`, `assumed_${key}`].find(has);
    const top = key === "pile" && chip(rest.at(-1) ?? first);
    const value = ["dealer", "cards"].includes(key) ? names[Number(first)] : top || first;
    return text ? [h("li", rich(text, value, ...rest))] : [];
  });
  return items.length > 0 && h("div.aside.assumed", t("ask_assumed"), h("ul", items));
}
