// The Duizenden table. The server works out what picked cards can do; this file asks and draws.

import { BACK, card, fan, sorted } from "../cards.js";
import { ask, button, classes, h, toast } from "../dom.js";
import { ruleText, t } from "../language.js";
import { others, plate, theirHand } from "../seats.js";

export const emblem = ["JS", "QS", "*"];
export const subtitle = (view) => t("to_target", view.settings.target);

const myHand = (view) => sorted(view.hand, localStorage.sort === "rank");

/** `turn` is the table's controller while the player may move, and otherwise null. */
export function draw(view, names, turn) {
  return [
    h("div", { class: "opponents" }, others(view).map((seat) => opponent(view, names, seat, turn))),
    middle(view, turn),
    h("div", { class: "mine" },
      melds(view, view.seat, turn),
      fan(`hand-${view.seat}`, "hand", myHand(view).map((name, i, hand) => handCard(view, name, i, hand, turn))),
      namePlate(view, names, view.seat)),
  ];
}

export function controls(view, turn) {
  const kinds = view.phase === "draw" ? ["draw", "take"] : ["meld", "add", "swap", "discard"];
  const isOpen = (kind) => turn.legal.includes(kind) || waysOf(turn, kind).length > 0;
  const act = (kind) => (view.phase === "draw" ? begin(view, turn, kind) : lay(turn, kind));
  const byRank = localStorage.sort === "rank";
  return {
    prompt: t(prompt(view, turn)),
    buttons: kinds.filter((kind) => kind !== "swap" || isOpen(kind))
      .map((kind) => button(kind, t(`do_${kind}`), () => act(kind), isOpen(kind) ? "primary" : "unavailable")),
    extras: button("sort", t("sort"), () => {
      localStorage.sort = byRank ? "suit" : "rank";
      turn.pick([]);
    }, "quiet"),
  };
}

/** The picked cards, with the pile's top card once that is claimed. */
export function question(view, picked) {
  if (view.phase === "draw") return null;
  const hand = myHand(view);
  return [...picked.map((i) => hand[i]), ...(view.phase === "claim" ? view.pile.slice(-1) : [])];
}

export function result(last, names, seat) {
  const signed = (points) => (points < 0 ? `−${-points}` : `+${points}`);
  const line = (label, cards, points) =>
    h("div", { class: "line" }, h("span", { class: "label" }, t(label)), h("span", { class: "melds" }, cards), h("b", {}, points));
  return [
    h("h3", {}, names[seat], h("span", { class: "sum" }, `${signed(last.points[seat])} · ${t("total")} `, h("b", {}, last.scores[seat]))),
    line("on_table", last.melds[seat].map((meld) => fan(null, "small", meld)), `+${last.table_points[seat]}`),
    line("in_hand", fan(null, "small", sorted(last.hands[seat])), `−${last.hand_points[seat]}`),
  ];
}

function prompt(view, turn) {
  if (view.phase === "draw") return turn.legal.includes("take") ? "prompt_draw_or_take" : "prompt_draw";
  if (view.phase === "claim") return view.hand.length === 1 ? "prompt_claim_one" : "prompt_claim";
  return view.first_turn ? "prompt_first" : "prompt_lay";
}

function namePlate(view, names, seat) {
  const score = h("b", { class: "score" }, view.scores[seat]);
  return plate(view, names, seat, score, t("cards", view.hand_sizes[seat]), t("laid", view.table_points[seat]));
}

function opponent(view, names, seat, turn) {
  const hand = theirHand(view, seat, view.hand_sizes[seat], "small tight");
  return h("section", { class: "seat" }, namePlate(view, names, seat), hand, melds(view, seat, turn));
}

function melds(view, seat, turn) {
  const isMine = seat === view.seat;
  const all = view.melds[seat].map((meld, index) => {
    const cards = fan(`melds-${seat}`, isMine ? "medium" : "small", meld);
    if (!turn || !(isMine || meld.some((name) => name[0] === "*"))) return h("span", { class: "meld" }, cards);
    const ways = isMine
      ? waysOf(turn, "add").filter((way) => way.meld === index)
      : waysOf(turn, "swap").filter((way) => meld.includes(`*${way.cards[0]}`));
    const onclick = () => lay(turn, isMine ? "add" : "swap", ways);
    return h("button", { type: "button", class: classes("meld", ways.length && "target"), "data-key": `meld-${seat}-${index}`, onclick }, cards);
  });
  return h("div", { class: "melds" }, all, isMine && !all.length && h("span", { class: "empty" }, t("no_melds")));
}

function middle(view, turn) {
  const stack = (key, label, isOpen, onclick, cards) => h("div", { class: `stack ${key}` },
    h("button", { type: "button", class: classes("heap", isOpen && "target"), "data-key": key, disabled: !turn, onclick }, cards),
    h("span", { class: "label" }, label));
  const pile = view.pile.map((name, i) => card(name, { picked: view.phase === "claim" && i === view.pile.length - 1 }));
  const onPile = () => (view.phase === "draw" ? begin(view, turn, "take") : lay(turn, "discard"));
  const pileIsOpen = turn && (turn.legal.includes("take") || waysOf(turn, "discard").length);
  return h("div", { class: "middle" },
    stack("deck", `${t("deck")} · ${view.deck_size}`, turn?.legal.includes("draw"), () => begin(view, turn, "draw"), card(BACK)),
    stack("pile", `${t("pile")} · ${view.pile.length}`, pileIsOpen, onPile, fan("pile", "spread", pile)));
}

function handCard(view, name, i, hand, turn) {
  const lays = (move) => !move.startsWith("discard") && (name === "*" ? move.includes("*") : move.split(" ").includes(name));
  // Nearly everything can be laid with a joker, so only mark what needs none, or must be laid now.
  const moves = turn?.legal.filter((move) => name === "*" || view.phase === "claim" || !move.includes("*")) ?? [];
  const look = classes(moves.some(lays) && "playable", name === view.drawn && hand.indexOf(name) === i && "fresh");
  if (!turn) return card(name, { look });
  const picked = turn.picked.includes(i);
  const onclick = () => turn.pick(picked ? turn.picked.filter((it) => it !== i) : [...turn.picked, i].slice(-13));
  return card(name, { look, picked, key: `card-${i}`, onclick });
}

const waysOf = (turn, kind) => turn.answer?.ways.filter((way) => way.kind === kind) ?? [];

function begin(view, turn, move) {
  if (turn.legal.includes(move)) return turn.play([move], move === "take" ? turn.picked : []);
  toast(ruleText(view.phase !== "draw" ? "draw_once" : view.hand.length === 2 ? "two_cards" : "top_unusable"));
}

async function lay(turn, kind, only) {
  await turn.settled();
  const ways = only ?? waysOf(turn, kind);
  if (!ways.length) {
    const usual = kind === "swap" ? "no_stand_in" : "no_fit";
    return toast(ruleText(turn.answer ? turn.answer.refusals[kind] ?? usual : "draw_first"));
  }
  const way = ways.length === 1 ? ways[0] : await choose(ways);
  if (way && (!way.last_pair || await confirmLastPair())) turn.play(way.moves);
}

function choose(ways) {
  const title = ways.some((way) => way.moves.join().includes("*")) ? "which_joker" : "which_meld";
  return ask((answer) => [
    h("h2", {}, t(title)),
    h("div", { class: "melds choices" }, ways.map((way) =>
      h("button", { type: "button", class: "meld", onclick: () => answer(way) }, fan(null, "medium", way.cards)))),
    h("div", { class: "buttons" }, button("cancel", t("cancel"), () => answer(null))),
  ], "choice");
}

function confirmLastPair() {
  return ask((answer) => [
    h("h2", {}, t("last_pair_title")),
    h("p", {}, t("last_pair_text")),
    h("div", { class: "buttons" },
      button("cancel", t("cancel"), () => answer(false)),
      button("confirm", t("play_anyway"), () => answer(true), "primary")),
  ], "warning");
}
