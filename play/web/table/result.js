// The end of a round: the hands shown, and the score worked out.

import { entryText, news, noteText } from "../cards/moves.js";
import { h } from "../page/dom.js";
import { listed, t } from "../page/language.js";
import { games } from "./games.js";
import { others } from "./seats.js";

/** @param {View} view @param {RoundResult} result @param {string[]} names @param {Entry[]} log The round's moves. @param {Content} more */
export function roundResult(view, result, names, log, more = null) {
  const values = result.ended_by === null ? [] : [{ seat: result.ended_by }];
  return [
    h("p.ending", t("round", result.round), " · ", noteText({ key: `ending_${result.ending}`, values }, names)),
    h(
      "div.scrolls.tallies",
      finalTurn(log, names),
      games[view.game].result(result, names, [view.seat, ...others(view)], view.settings),
      more,
    ),
  ];
}

/** The result covers the table, so it tells the turn that ended the round. @param {Entry[]} log @param {string[]} names */
function finalTurn(log, names) {
  const seat = log.at(-1)?.seat;
  if (seat === undefined) return null;
  const turn = log.slice(log.findLastIndex((it) => it.seat !== seat) + 1);
  return h(
    "p.final-turn",
    `${t("last_turn")}: `,
    h("b", `${names[seat]} `),
    turn.map((entry, i) => [i > 0 && ", ", entryText(entry, names)]),
    news(turn, names),
  );
}

/** @param {number[]} winners @param {string[]} names @param {number | null} own The reader's seat. */
export function winnersText(winners, names, own) {
  const rivals = listed(winners.filter((seat) => seat !== own).map((seat) => names[seat]));
  if (own !== null && winners.includes(own)) return rivals ? t("you_share", rivals) : t("you_win");
  return t(winners.length > 1 ? "they_share" : "they_win", rivals);
}
