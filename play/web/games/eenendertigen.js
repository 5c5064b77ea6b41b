// The Eenendertigen table.

import { BACK, card, fan, sorted } from "../cards.js";
import { button, classes, h, toast } from "../dom.js";
import { number, ruleText, t } from "../language.js";
import { others, plate, theirHand } from "../seats.js";

export const emblem = ["AH", "KH", "TH"];
export const subtitle = () => "";
export const question = () => null;

const FACE_DOWN = [BACK, BACK, BACK];

/** `turn` is the table's controller while the player may move, and otherwise null. */
export function draw(view, names, turn) {
  const hand = view.hand.length || view.out[view.seat] ? sorted(view.hand) : view.hands?.[view.seat] ?? FACE_DOWN;
  const pot = view.pot.length ? sorted(view.pot) : FACE_DOWN;
  const stack = (label, cards) => h("div", { class: "stack" }, cards, h("span", { class: "label" }, t(label)));
  return [
    h("div", { class: "opponents" }, others(view).map((seat) => opponent(view, names, seat))),
    h("div", { class: "middle" },
      stack("pot", fan("pot", "row large", pot.map((name, i) => tableCard(view, name, `pot-${i}`, turn)))),
      view.aside.length > 0 && stack("vuile_was", fan("aside", "small", view.aside))),
    h("div", { class: "mine" },
      fan(`hand-${view.seat}`, "hand row large", hand.map((name, i) => tableCard(view, name, `card-${i}`, turn))),
      namePlate(view, names, view.seat, view.worth && h("b", { class: "worth" }, number(view.worth)))),
  ];
}

export function controls(view, turn) {
  const calls = view.phase === "blind" ? ["keep", "switch"] : ["pass", ...(view.settings.swap_all ? ["swap all"] : []), "verbied"];
  const mustCall = turn.legal.includes("verbied");
  return {
    prompt: mustCall ? t("prompt_verbied", view.worth) : t(`prompt_${view.phase}`),
    buttons: calls.map((move) => {
      const key = move.replace(" ", "_");
      return button(key, t(`do_${key}`), () => attempt(view, turn, move), turn.legal.includes(move) ? "primary" : "unavailable");
    }),
  };
}

export function result(last, names, seat, settings) {
  if (!last.hands[seat].length) return null;
  const hasLives = settings.scoring === "lives";
  return h("div", { class: classes("line showdown", last.losers.includes(seat) && "loser") },
    h("h3", {}, names[seat], hasLives && hearts(last.scores[seat], settings),
      last.losers.includes(seat) && h("span", { class: "label" }, t("loses_life"))),
    fan(null, "medium", sorted(last.hands[seat])),
    h("b", { class: "worth" }, number(last.worths[seat])));
}

export const remark = (last, settings) => settings.scoring === "lives" && !last.losers.length && t("nobody_loses");

function hearts(lives, settings) {
  const heart = "♥\uFE0E";
  const row = settings.lives > 5
    ? `${lives} ${heart}`
    : [heart.repeat(lives), h("span", { class: "spent" }, heart.repeat(settings.lives - lives))];
  return h("span", { class: "lives", role: "img", "aria-label": t("lives", lives) }, row);
}

function namePlate(view, names, seat, worth) {
  const lives = view.settings.scoring === "lives" && hearts(view.scores[seat], view.settings);
  const call = view.phase === "last_lap" && view.passer === seat && h("b", { class: "call" }, t("passed"));
  return plate(view, names, seat, [lives, worth], view.dealer === seat && t("dealer"), view.out[seat] && t("out"), call);
}

function opponent(view, names, seat) {
  // Someone who went out in the match's last round still holds that hand.
  const isEmpty = view.out[seat] && !view.known[seat].length;
  const hand = theirHand(view, seat, view.hands?.[seat].length ?? (isEmpty ? 0 : 3), "medium");
  return h("section", { class: classes("seat narrow", view.out[seat] && "out") }, namePlate(view, names, seat), hand);
}

/** Picking a card on one side and then one on the other swaps them. */
function tableCard(view, name, key, turn) {
  if (!turn || name === BACK) return card(name);
  const [first] = turn.picked;
  const isOtherSide = first && view.hand.includes(first) !== view.hand.includes(name);
  const onclick = () => {
    if (!isOtherSide) return turn.pick(first === name ? [] : [name]);
    attempt(view, turn, view.hand.includes(name) ? `swap ${name} ${first}` : `swap ${first} ${name}`);
  };
  return card(name, { picked: first === name, look: isOtherSide && "target", key, onclick });
}

function attempt(view, turn, move) {
  if (turn.legal.includes(move)) return turn.play([move]);
  toast(ruleText(move !== "verbied" ? "must_call" : view.phase === "last_lap" ? "no_call_now" : "needs_31"));
}
