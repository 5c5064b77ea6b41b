// What the games' views share: name plates, opponents' hands, and what each has just done.

import { BACK, fan, sorted } from "../cards/cards.js";
import { entryText, news } from "../cards/moves.js";
import { classes, h } from "../page/dom.js";
import { t } from "../page/language.js";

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
 * The cards that everyone saw go into a hand lie face up under a label. A review has all hands open.
 * @param {View & {known: string[][]}} view @param {number} seat @param {number} size @param {string} look
 */
export function theirHand(view, seat, size, look) {
  const seen = sorted(view.hands?.[seat] ?? view.known[seat]);
  const zone = `hand-${seat}`;
  return h(
    "span",
    { class: "held" },
    size > seen.length && fan(zone, `${look} backs`, Array(size - seen.length).fill(BACK)),
    seen.length > 0 &&
      h(
        "span",
        { class: "known", title: !view.hands && t("holds_title") },
        h("small", {}, t("holds")),
        fan(zone, look, seen),
      ),
  );
}

/** @param {Scene} scene @param {number} seat @param {(turn: Entry[]) => Content[]} tell */
export function lastTurn({ recent, names }, seat, tell = (turn) => turn.map((entry) => entryText(entry, names))) {
  const parts = tell(recent.filter((entry) => entry.seat === seat));
  return h(
    "p",
    { class: "said" },
    parts.map((part, i) => [h("span", {}, part, i < parts.length - 1 && " ·"), " "]),
  );
}

/** The news since the player's last turn, and of the same news only the latest. @param {Scene} scene */
export function headlines({ recent, names }) {
  const latest = new Map(recent.map((entry) => [entry.notes.at(-1)?.key, entry]));
  return h("div", { class: "headlines", role: "status" }, news([...latest.values()], names));
}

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
