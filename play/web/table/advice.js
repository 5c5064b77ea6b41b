// A hint: the best few moves, what each costs and why, and what the others are thought to hold.

import { costText, lineText, noteText, reasonsText } from "../cards/moves.js";
import { h } from "../page/dom.js";
import { percent, t } from "../page/language.js";

/** @param {Hint} hint @param {string[]} names */
export function advice({ options, chance, reading }, names) {
  /** @param {Choice} option @param {number} rank */
  const verdict = (option, rank) =>
    rank ? (option.low > 0 ? costText(option) : t("as_good")) : t(chance === null ? "only_move" : "best_move");
  const read = reading.map((it) => [noteText(it, names), " "]);
  /** @param {Choice} option @param {number} rank */
  const item = (option, rank) =>
    h(
      "li",
      {},
      lineText(option.line),
      h("small", {}, verdict(option, rank)),
      reasonsText(option, names),
      rank === 0 && read.length > 0 && h("span", { class: "reading" }, read),
    );
  return [
    h("ol", {}, options.map(item)),
    chance !== null &&
      h("p", {}, h("b", {}, t("hint_chance", percent(chance))), " ", h("small", {}, t("hint_assumes"))),
  ];
}
