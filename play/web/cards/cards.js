// Drawing cards. A card is its notation: "TH", "*" for a joker, "*7H" for one that stands for 7H.

import { classes, h, svg } from "../page/dom.js";
import { t } from "../page/language.js";

export const BACK = "??";
/** @type {Record<string, string>} */
const SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const STAR = "M0-11 3.2-3.9 11-3.1 5.2 2.1 6.8 9.8 0 5.9-6.8 9.8-5.2 2.1-11-3.1-3.2-3.9Z";
/** @type {Record<string, string>} Suits, about 20 units across and centred on the origin. */
const SHAPES = {
  D: "M0-11Q3.5-5 8.5 0 3.5 5 0 11-3.5 5-8.5 0-3.5-5 0-11Z",
  H: "M0 10C-3 5-10 1-10-4.5-10-11-2-11.5 0-5 2-11.5 10-11 10-4.5 10 1 3 5 0 10Z",
  S: "M0-11C3-6 10-3 10 2.5 10 8 3 8.5 1 4.5Q1.3 9 4 11H-4Q-1.3 9-1 4.5C-3 8.5-10 8-10 2.5-10-3-3-6 0-11Z",
  C: "M-2.6-1.8A5 5 0 1 1 2.6-1.8 5 5 0 1 1 1 4.2Q1.3 9 4 11H-4Q-1.3 9-1 4.2A5 5 0 1 1-2.6-1.8Z",
};
/** @type {Record<string, string>} Headwear for the court cards, on a head centred on the origin. */
const HATS = {
  K: "M-13-8-17-29-8-19 0-32 8-19 17-29 13-8Z",
  Q: "M-12-8Q-20-20-13-24-7-24-6-17-6-28 0-29 6-28 6-17 7-24 13-24 20-20 12-8Z",
  J: "M-15-7Q-17-21-1-21 9-21 12-16L21-29Q22-15 15-7Z",
};
/** @param {number[]} rows */
const pairs = (...rows) =>
  rows.flatMap((row) => [
    [-1, row],
    [1, row],
  ]);
/** @param {number[]} rows */
const middle = (...rows) => rows.map((row) => [0, row]);
/** @type {Record<string, number[][]>} Pips as [column, row], each from -1 to 1. */
const PIPS = {
  2: middle(-1, 1),
  3: middle(-1, 0, 1),
  4: pairs(-1, 1),
  5: [...pairs(-1, 1), ...middle(0)],
  6: pairs(-1, 0, 1),
  7: [...pairs(-1, 0, 1), ...middle(-0.5)],
  8: [...pairs(-1, 0, 1), ...middle(-0.5, 0.5)],
  9: [...pairs(-1, -1 / 3, 1 / 3, 1), ...middle(0)],
  T: [...pairs(-1, -1 / 3, 1 / 3, 1), ...middle(-2 / 3, 2 / 3)],
};

/** @param {string} rank */
const index = (rank) => (rank === "T" ? "10" : "JQK".includes(rank) ? t(`index_${rank}`) : rank);
/** @param {string} card */
const ink = (card) => ("DH".includes(card.slice(-1)) ? "red" : "black");
/** @type {(d: string, x: number, y: number, scale: number, look?: string | null) => SVGElement} */
const shape = (d, x, y, scale, look) =>
  svg("path", { d, class: look, transform: `translate(${x} ${y}) scale(${scale})` });

/** @param {string} card */
function cardName(card) {
  if (card === BACK || card === "*") return t(card === BACK ? "face_down" : "joker");
  const [rank, suit] = card.slice(-2);
  const name = t("card_name", "AJQK".includes(rank) ? t(`rank_${rank}`) : index(rank), t(`suit_${suit}`));
  return card[0] === "*" ? t("joker_as", name) : name;
}

/** @param {string} rank @param {string} suit */
function corner(rank, suit) {
  const text = index(rank);
  const squeeze = text.length > 1 ? { textLength: 29, lengthAdjust: "spacingAndGlyphs" } : {};
  return [svg("text", { x: 19, y: 32, ...squeeze }, text), shape(SHAPES[suit], 19, 50, 1.1)];
}

/** @param {string} rank @param {string} suit */
function court(rank, suit) {
  return svg(
    "g",
    { transform: "translate(64 70)" },
    svg("rect", { x: -27, y: -46, width: 55, height: 106, rx: 6, class: "panel" }),
    rank === "Q" && svg("path", { d: "M-12-8Q-21 8-17 22H17Q21 8 12-8Z", class: "hair" }),
    svg("path", { d: "M-24 60V36Q-24 15 0 15 24 15 24 36V60Z" }),
    svg("circle", { r: 12.5, cy: 2, class: "skin" }),
    rank === "K" && svg("path", { d: "M-12 6Q0 13 12 6 10 22 0 26-10 22-12 6Z", class: "hair" }),
    [-4.5, 4.5].map((cx) => svg("circle", { cx, cy: 1, r: 1.4, class: "eye" })),
    svg("path", { d: HATS[rank], class: rank === "J" ? null : "gold" }),
    shape(SHAPES[suit], 0, 43, 1.05, "paper"),
  );
}

/** @param {string} card */
function face(card) {
  if (card === BACK) {
    const lattice = [30, 50, 70].flatMap((x) => [30, 57, 84, 111].map((y) => shape(SHAPES.D, x, y, 1.1, "lattice")));
    return [svg("rect", { x: 7, y: 7, width: 86, height: 126, rx: 6, class: "cloth" }), lattice];
  }
  if (card === "*") {
    const word = svg("text", { x: 56, y: 126, class: "word" }, "JOKER");
    return [shape(STAR, 19, 24, 1.35, "jester"), shape(STAR, 58, 74, 2.7, "jester"), word];
  }
  const [rank, suit] = card.slice(-2);
  if (card[0] === "*")
    return [
      corner(rank, suit),
      shape(STAR, 19, 80, 1.2, "jester"),
      shape(STAR, 50, 24, 1.2, "jester"),
      shape(STAR, 66, 80, 2.2, "jester"),
    ];
  if (rank === "A") return [corner(rank, suit), shape(SHAPES[suit], 62, 82, 2.6)];
  if (rank in HATS) return [corner(rank, suit), court(rank, suit)];
  return [
    corner(rank, suit),
    PIPS[rank].map(([x, y]) => shape(SHAPES[suit], 66 + 16.5 * x, 72 + 50 * y, "789T".includes(rank) ? 0.78 : 0.95)),
  ];
}

/**
 * A card. With `onclick` it is a button, which only picks it. If it `binds`, a press makes a move.
 * @param {string} name
 * @param {{look?: unknown, picked?: boolean, key?: string, onclick?: () => unknown, binds?: boolean, lift?: () => Load, drops?: Drops}} options
 */
export function card(name, { look, picked, key, onclick, binds, lift, drops } = {}) {
  const attributes = {
    class: classes("card", ink(name), name[0] === "*" && "joker", picked && "picked", lift && "lifts", look),
    "data-card": name,
    "aria-label": cardName(name),
    lift,
    drops,
  };
  const picture = svg("svg", { viewBox: "0 0 100 140", "aria-hidden": "true" }, face(name));
  if (!onclick) return h("span", { ...attributes, role: "img" }, picture);
  return h(
    "button",
    {
      ...attributes,
      "data-key": key,
      "data-repeats": !binds,
      "aria-pressed": String(!!picked),
      onclick,
    },
    picture,
  );
}

/**
 * Overlapping cards. `zone` names the place, so that cards can be seen to move between places.
 * @param {string | null} zone @param {string} look @param {(string | HTMLElement)[]} cards
 */
export const fan = (zone, look, cards) =>
  h(
    "span.fan",
    { class: look, "data-zone": zone },
    cards.map((it) => (typeof it === "string" ? card(it) : it)),
  );

/** A card inside a line of text. @param {string} name */
export function chip(name) {
  const [rank, suit] = name.slice(-2);
  const text = name === "*" ? "★" : `${name[0] === "*" ? "★" : ""}${index(rank)}${SYMBOLS[suit]}\uFE0E`;
  return h("span.chip", { class: ink(name), "aria-label": cardName(name) }, text);
}

/** Suits alternate in colour, aces are high, and jokers come last. @param {string[]} cards */
export function sorted(cards, byRank = false) {
  /** @param {string} name */
  const order = (name) => {
    const [rank, suit] = ["23456789TJQKA".indexOf(name[0]), "CDSH".indexOf(name[1])];
    return rank < 0 ? 99 : byRank ? 4 * rank + suit : 13 * suit + rank;
  };
  return [...cards].sort((a, b) => order(a) - order(b));
}
