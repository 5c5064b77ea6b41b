// What the games' views share: name plates, opponents' hands, and what each has just done.

import { BACK, fan, sorted } from "./cards.js";
import { classes, h } from "./dom.js";
import { entryText, news } from "./moves.js";

/** The other seats, clockwise from the player. @param {View} view */
export const others = (view) => view.scores.slice(1).map((_, i) => (view.seat + 1 + i) % view.scores.length);

/** @param {Scene} scene @param {number} seat @param {Content} score @param {(string | false)[]} notes */
export function plate({ names, awaited, remarks }, seat, score, ...notes) {
  return h(
    "div",
    { class: classes("plate", awaited.includes(seat) && "to-move") },
    h("span", { class: "name", title: names[seat] }, names[seat]),
    score,
    notes.filter(Boolean).map((note) => h("span", { class: "note" }, note)),
    remarks[seat] && h("span", { class: "remark" }, remarks[seat]),
  );
}

/**
 * Face down, but for the cards that everyone saw go in. A review has all hands open.
 * @param {View & {known: string[][]}} view @param {number} seat @param {number} size @param {string} look
 */
export function theirHand(view, seat, size, look) {
  const seen = sorted(view.hands?.[seat] ?? view.known[seat]);
  return fan(`hand-${seat}`, look, [...Array(size - seen.length).fill(BACK), ...seen]);
}

/** @param {Scene} scene @param {number} seat @param {(turn: Entry[]) => Content[]} tell */
export function lastTurn({ recent, names }, seat, tell = (turn) => turn.map((entry) => entryText(entry, names))) {
  const parts = tell(recent.filter((entry) => entry.seat === seat));
  return h(
    "p",
    { class: "said" },
    parts.map((part, i) => [i > 0 && " · ", part]),
  );
}

/** @param {Scene} scene */
export const headlines = ({ recent, names }) => h("div", { class: "headlines", role: "status" }, news(recent, names));

/** Each seat's latest turn: the entries back to where a seat would come a second time. @param {Entry[]} log */
export function latestTurns(log) {
  const seen = new Set();
  const repeat = log.findLastIndex(({ seat }, i) => {
    const isRepeat = seen.has(seat) && seat !== log[i + 1].seat;
    seen.add(seat);
    return isRepeat;
  });
  return log.slice(repeat + 1);
}

/** For the style sheets. @param {View} view */
export const sizeClasses = ({ scores }) => [`seats-${scores.length}`, scores.length > 3 && "crowded"];
