// What the games' views share: name plates, and opponents' hands.

import { BACK, fan, sorted } from "./cards.js";
import { classes, h } from "./dom.js";

/** The other seats, clockwise from the player. */
export function others(view) {
  const players = view.settings.players;
  return Array.from({ length: players - 1 }, (_, i) => (view.seat + 1 + i) % players);
}

export function plate(view, names, seat, score, ...notes) {
  return h("div", { class: classes("plate", view.to_move === seat && "to-move") },
    h("span", { class: "name" }, names[seat]),
    score,
    notes.filter(Boolean).map((note) => h("span", { class: "note" }, note)));
}

/** Face down, but for the cards that everyone saw go in. A review has `view.hands` open. */
export function theirHand(view, seat, size, look) {
  const seen = sorted(view.hands?.[seat] ?? view.known[seat]);
  return fan(`hand-${seat}`, look, [...Array(size - seen.length).fill(BACK), ...seen]);
}
