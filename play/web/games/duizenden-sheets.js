// The sheets that lie over the Duizenden table: a round's score, and how to play.

import { BACK, card, fan, sorted } from "../cards/cards.js";
import { h } from "../page/dom.js";
import { number, t } from "../page/language.js";
import { chapter, example } from "../table/rules.js";

/** @typedef {import("./duizenden.js").Result} Result */

/** @param {Result} last @param {string[]} names @param {number[]} seats */
export function result(last, names, seats) {
  /** @param {string} label @param {Content} cards @param {string} points */
  const line = (label, cards, points) =>
    h("div.line", h("span.label", t(label)), h("span.melds", cards), h("b", points));
  /** @param {number} seat */
  const heading = (seat) =>
    h(
      "h3",
      names[seat],
      h(
        "span.sum",
        `${last.points[seat] < 0 ? "" : "+"}${number(last.points[seat])} · ${t("total")} `,
        h("b", number(last.scores[seat])),
      ),
    );
  /** What a variant has added or taken away. @param {number} seat */
  const extra = (seat) => last.points[seat] - last.table_points[seat] + last.hand_points[seat];
  // With many players the cards take scrolling, so the standing comes first.
  const ranked = seats.toSorted((a, b) => last.scores[b] - last.scores[a]);
  return [
    seats.length > 2 && h("section.tally.standing", ranked.map(heading)),
    seats.map((seat) =>
      h(
        "section.tally",
        heading(seat),
        line(
          "on_table",
          last.melds[seat].map((meld) => fan(null, "small", meld)),
          `+${last.table_points[seat]}`,
        ),
        line("in_hand", fan(null, "small", sorted(last.hands[seat])), number(-last.hand_points[seat] || 0)),
        extra(seat) !== 0 && line("house_rules", null, `${extra(seat) > 0 ? "+" : ""}${number(extra(seat))}`),
      ),
    ),
  ];
}

/** @param {Rules} rules */
export const howToPlay = (rules) => [
  chapter("d_goal", [], Number(rules.target)),
  chapter("d_stacks", [example(BACK, t("deck")), example("KC 4D 9S", t("pile"))]),
  chapter("d_turn"),
  chapter("d_melds", [
    example("5H 6H 7H", t("a_run")),
    example("9C 9D 9S", t("a_set")),
    example("JC *QC KC AC", t("with_joker")),
  ]),
  chapter("d_values", [
    example("2C 3D 4S 5H 6C 7D 8S 9H", t("points_each", 5)),
    example("TS JD QC KH", t("points_each", 10)),
    example("AD", t("points", 20)),
    example("*", t("points", 25)),
    example("QS", t("points", 100)),
  ]),
  chapter("d_pile"),
  chapter("d_few"),
  chapter("d_jokers"),
  chapter("d_queen"),
  chapter("d_end", [example("8C 8H", t("a_last_pair"))]),
  chapter("d_marks", [
    example([card("4D", { look: "playable" })], t("green_dot")),
    example([card("7S", { look: "fresh" })], t("blue_card")),
  ]),
];
