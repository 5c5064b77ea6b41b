// Moves, notes and advice as text with cards in it.

import { h } from "../page/dom.js";
import { has, percent, rich, t } from "../page/language.js";
import { chip } from "./cards.js";

/**
 * The text is `move_` and the move's words, or else its verb and how many cards it names. The texts that start with
 * `told_` are for a move that someone has made.
 * @param {Step} step @param {"move" | "told"} form
 */
export function moveText({ move, onto }, form = "move") {
  const whole = `${form}_${move.replace(" ", "_")}`;
  if (has(whole)) return rich(whole);
  const [verb, ...words] = move.split(" ");
  const cards = words.filter((word) => word === word.toUpperCase()).map(chip);
  // The ends of a long meld say which one it is.
  const meld = onto && (onto.length > 4 ? [chip(onto[0]), "…", chip(onto[onto.length - 1])] : onto.map(chip));
  return rich(`${form}_${verb}_${cards.length}`, ...cards, meld);
}

/** @param {Step[]} line */
export const lineText = (line) => line.map((step, i) => [i > 0 && ", ", moveText(step)]);

/** `KEY_you` is for a note about the reader. @param {Note} note @param {string[]} names */
export function noteText({ key, values }, names) {
  /** @param {Note["values"][number]} value */
  const text = (value) => {
    if (Array.isArray(value)) return value.map(chip);
    if (typeof value === "number") return value;
    if ("word" in value) return t(value.word);
    return "move" in value ? moveText(value) : names[value.seat];
  };
  const parts = values.map(text);
  return rich(parts[0] === t("seat_you") && has(`${key}_you`) ? `${key}_you` : key, ...parts);
}

/** The cards that a move names, with any joker as "*". @param {string} move */
export const cardsOf = (move) =>
  move
    .split(" ")
    .filter((word) => word === word.toUpperCase())
    .map((word) => (word[0] === "*" ? "*" : word));

/** `cards` with one copy less of each of `others`. @param {string[]} cards @param {string[]} others */
export function without(cards, others) {
  const left = [...cards];
  for (const other of others) if (left.includes(other)) left.splice(left.indexOf(other), 1);
  return left;
}

/** A detail belongs to its move; any other note is news for the whole table. @param {Note} note */
const isDetail = (note) => note.key.startsWith("detail_");

/** @param {Entry} entry @param {string[]} names */
export const entryText = (entry, names) => [
  moveText(entry, "told"),
  entry.notes.filter(isDetail).map((it) => [" (", noteText(it, names), ")"]),
];

/** @param {Entry[]} entries @param {string[]} names */
export const news = (entries, names) =>
  entries
    .flatMap((entry) => entry.notes.filter((it) => !isDetail(it)))
    .map((it) => h("span.news", noteText(it, names)));

/** @param {Entry} entry @param {string[]} names */
export const logLine = (entry, names) => [h("b", `${names[entry.seat]} `), entryText(entry, names)];

/** @param {Choice} choice */
export const costText = ({ cost, low, high }) => t("costs", percent(cost, 1), percent(low, 1), percent(high, 1));

/** @param {Choice} choice @param {string[]} names */
export const reasonsText = ({ reasons }, names) => reasons.map((it) => h("span.reason", noteText(it, names), " "));
