// What the games' views share: name plates, opponents' hands, and what each has just done.

import { BACK, fan, sorted } from "../cards/cards.js";
import { entryText, news, without } from "../cards/moves.js";
import { h } from "../page/dom.js";
import { t } from "../page/language.js";

/** The other seats, clockwise from the player. @param {View} view */
export const others = (view) => view.scores.slice(1).map((_, i) => (view.seat + 1 + i) % view.scores.length);

/** @param {Scene} scene @param {number} seat @param {Content} score @param {(string | false)[]} notes */
export function plate({ names, awaited, remarks }, seat, score, ...notes) {
  return h(
    "div.plate",
    { class: awaited.includes(seat) && "to-move" },
    h("span.name", { title: names[seat] }, names[seat]),
    score,
    notes.filter(Boolean).map((note) => h("span.note", note)),
    remarks[seat] && h("span.remark", remarks[seat]),
  );
}

/**
 * The cards that everyone saw go into a hand lie face up under a label. A review shows the rest too, as unseen.
 * @param {View & {known: string[][]}} view @param {number} seat @param {number} size @param {string} look
 */
export function theirHand(view, seat, size, look) {
  const [all, zone] = [view.hands?.[seat], `hand-${seat}`];
  const seen = all && view.to_move === null ? all : view.known[seat];
  const unseen = without(all ?? [], seen);
  /** @param {string} key @param {string} box @param {string[]} cards */
  const group = (key, box, cards) =>
    cards.length > 0 &&
    h("span", { class: box, title: t(`${key}_title`) }, h("small", t(key)), fan(zone, look, sorted(cards)));
  return h(
    "span.held",
    !all && size > seen.length && fan(zone, `${look} backs`, Array(size - seen.length).fill(BACK)),
    group("unseen", "known unseen", unseen),
    group("holds", "known", seen),
  );
}

/** @param {Scene} scene @param {number} seat @param {(turn: Entry[]) => Content[]} tell */
export function lastTurn({ recent, names }, seat, tell = (turn) => turn.map((entry) => entryText(entry, names))) {
  const parts = tell(recent.filter((entry) => entry.seat === seat));
  return h(
    "p.said",
    parts.map((part, i) => [h("span", part, i < parts.length - 1 && " ·"), " "]),
  );
}

/** The news since the player's last turn, and of the same news only the latest. @param {Scene} scene */
export function headlines({ recent, names, view }) {
  const current = view.to_move === null ? recent.slice(-1) : recent; // A round's news ends with it.
  const latest = new Map(current.map((entry) => [entry.notes.at(-1)?.key, entry]));
  return h("div.headlines", { role: "status" }, news([...latest.values()], names));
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

/** @param {Scene} scene @param {(seat: number) => Content} opponent */
export const opponents = ({ view }, opponent) => h("div.opponents", others(view).map(opponent));
