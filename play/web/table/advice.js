// A hint: the best few moves, what each costs and why, and what the others are thought to hold.

import { costText, lineText, noteText, reasonsText } from "../cards/moves.js";
import { h } from "../page/dom.js";
import { percent, t } from "../page/language.js";

export const LEAST = 0.0005; // A smaller cost would read as 0.0%.

/** @param {Hint} hint @param {string[]} names */
export const advice = (hint, names) => [
  bestMoves(hint, names),
  hint.chance !== null && h("p", h("b", t("hint_chance", percent(hint.chance))), " ", h("small", t("hint_assumes"))),
];

/** A cost that may be chance is left out, unless it `tellsAllCosts`. @param {Hint} hint @param {string[]} names */
export function bestMoves({ options, chance, reading }, names, tellsAllCosts = false) {
  /** @param {Choice} option @param {number} rank */
  const verdict = (option, rank) => {
    if (rank === 0) return t(chance === null ? "only_move" : "best_move");
    return option.low > 0 || (tellsAllCosts && option.cost >= LEAST) ? costText(option) : t("as_good");
  };
  const read = reading.map((it) => [noteText(it, names), " "]);
  /** @param {Choice} option @param {number} rank */
  const item = (option, rank) =>
    h(
      "li",
      lineText(option.line),
      h("small", verdict(option, rank)),
      reasonsText(option, names),
      rank === 0 && read.length > 0 && h("span.reading", read),
    );
  return h("ol", options.map(item));
}
