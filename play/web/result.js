// The end of a round: the hands shown, and the score worked out.

import { h } from "./dom.js";
import games from "./games/index.js";
import { t } from "./language.js";
import { others } from "./seats.js";

export function roundResult(view, last, names) {
  const game = games[view.game];
  const remark = game.remark?.(last, view.settings);
  const rows = [view.seat, ...others(view)].map((seat) => game.result(last, names, seat, view.settings));
  return [
    h("p", { class: "ending" }, `${t("round", last.round)} · ${t(`ending_${last.ending}`, names[last.ended_by])}`),
    rows.filter(Boolean).map((row) => h("section", { class: "tally" }, row)),
    remark && h("p", {}, remark),
  ];
}

export const winnersText = (view, names) => t("they_win", view.winners.map((seat) => names[seat]).join(` ${t("and")} `));
