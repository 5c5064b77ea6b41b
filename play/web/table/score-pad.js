// The score pad: each round's scores, and the players' places.

import { h } from "../page/dom.js";
import { number, t } from "../page/language.js";

/** The seats by place, and those that are still in first. @param {ScorePad} pad */
const ranked = ({ places }) => [...places.keys()].sort((a, b) => (places[a] ?? 0) - (places[b] ?? 0));

/** @param {State} state @param {string[]} names @param {number} last The last round that the player has seen end. */
export function scorePad({ pad, seat: own, view }, names, last) {
  const { first, scores, out_in, places } = pad;
  const seats = view?.is_over ? ranked(pad) : [...names.keys()];
  const rounds = Array.from({ length: Math.min(scores.length - 1, last - first + 1) }, (_, i) => first + i);
  if (!rounds.length) return h("p.ending", t("empty_pad"));
  /** @param {string} tag @param {Content} label @param {(seat: number) => Content} cell */
  const row = (tag, label, cell) =>
    h(
      "tr",
      h("th", label),
      seats.map((seat) => h(tag, { class: seat === own && "own" }, cell(seat))),
    );
  /** @param {number} round @param {number} seat */
  const score = (round, seat) => {
    const [before, after] = [round - first, round - first + 1].map((i) => scores[i][seat]);
    const change = `${after > before ? "+" : ""}${number(after - before)}`;
    return round <= (out_in[seat] ?? round) && [number(after), before !== 0 && after !== before && h("small", change)];
  };
  /** @param {number} seat */
  const place = (seat) => (out_in[seat] ?? view?.round ?? 0) <= last && places[seat];
  return h(
    "table.pad",
    { class: seats.length > 4 && "wide" },
    row("th", t("round_column"), (seat) => h("span", names[seat])),
    rounds.map((round) => row("td", round, (seat) => score(round, seat))),
    seats.some(place) && row("th", t("place_row"), place),
  );
}

/** @param {State} state @param {string[]} names */
export function finalPlaces({ pad, seat: own }, names) {
  /** @param {number} seat */
  const item = (seat) => h("li", { class: seat === own && "own" }, `${pad.places[seat]}. ${names[seat]}`);
  return h("ul.places", ranked(pad).map(item));
}
