// The end of a round: the hands shown, and the score worked out.

import { h } from "./dom.js";
import { games } from "./games.js";
import { listed, t } from "./language.js";
import { others } from "./seats.js";

/** @param {View} view @param {RoundResult} result @param {string[]} names */
export function roundResult(view, result, names) {
  const ending = t(`ending_${result.ending}`, result.ended_by === null ? "" : names[result.ended_by]);
  return [
    h("p", { class: "ending" }, `${t("round", result.round)} · ${ending}`),
    h(
      "div",
      { class: "scrolls tallies" },
      games[view.game].result(result, names, [view.seat, ...others(view)], view.settings),
    ),
  ];
}

/** @param {number[]} winners @param {string[]} names @param {number | null} own The reader's seat. */
export function winnersText(winners, names, own) {
  const rivals = listed(winners.filter((seat) => seat !== own).map((seat) => names[seat]));
  if (own !== null && winners.includes(own)) return rivals ? t("you_share", rivals) : t("you_win");
  return t(winners.length > 1 ? "they_share" : "they_win", rivals);
}
