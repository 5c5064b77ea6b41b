// The player's record against each opponent, what their moves cost, and their matches.

import { call, complain } from "../page/api.js";
import { button, h, show, toast } from "../page/dom.js";
import { listed, number, percent, t, when } from "../page/language.js";
import { nameOf, seatNames } from "../page/names.js";
import { capitalised } from "../page/variants.js";
import { costGraph } from "../review/graphs.js";
import { rulesText } from "./house-rules.js";

/**
 * @typedef {{apart: boolean, game: string, against: Occupant, players: number, house_rules: Rules, matches: number, wins: number, value: number, low: number, high: number}} Standing
 * @typedef {{id: string, game: string, started: string, cost: number}} Cost
 * @typedef {{id: string, started: string, game: string, others: Occupant[], scores: number[], place: number | null, house_rules: Rules, payoff: number | null, is_over: boolean, why_apart: WhyApart}} Listing
 */

export class History {
  /** @type {{standings: Standing[], costs: Cost[], problems: string[]}} */
  summary = { standings: [], costs: [], problems: [] };

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.lists = ["finished", "put_away"].map((stage) => new MatchList(stage, () => this.render()));
  }

  async open() {
    [this.summary] = await Promise.all([call("history"), ...this.lists.map((it) => it.load())]);
    this.render();
  }

  render() {
    const { standings, costs, problems } = this.summary;
    /** @param {Standing[]} rows */
    const note = (rows) => rows.some((it) => it.players > 2) && h("p.aside", t("standings_note"));
    /** @param {string} title @param {Standing[]} rows */
    const section = (title, rows) => rows.length > 0 && [h("h2", t(title)), standingsTable(rows), note(rows)];
    const trends = [...new Set(costs.map((it) => it.game))].map((game) =>
      costGraph(
        game,
        costs.filter((it) => it.game === game),
      ),
    );
    show(
      this.root,
      h(
        "div.page",
        h("h1", t("my_record")),
        problems.map((problem) => h("p.panel", t("error_unreadable"), h("small", ` (${problem})`))),
        !standings.length && h("p.panel", t("nothing_yet")),
        section(
          "unaided",
          standings.filter((row) => !row.apart),
        ),
        section(
          "assisted",
          standings.filter((row) => row.apart),
        ),
        standings.length > 0 && [
          h("h2", t("cost_trend")),
          h("div.panel.trends", trends, h("p.aside", t("cost_trend_note"))),
        ],
        this.lists.map((it) => it.draw()),
      ),
    );
  }
}

/** @param {Standing[]} rows */
function standingsTable(rows) {
  return h(
    "table.panel.standings",
    h(
      "tr",
      ["game", "agent", "matches_won", "win_rate"].map((key) => h("th", t(key))),
    ),
    rows.map((row) =>
      h(
        "tr",
        h("td", capitalised(row.game), h("small", t("table_of", row.players)), rulesNote(row.house_rules)),
        h("td", nameOf(row.against)),
        h("td", t("won_of", Math.round(100 * row.wins) / 100, row.matches)),
        h("td", `${percent(row.value)} (${percent(row.low)}–${percent(row.high)})`, range(row)),
      ),
    ),
  );
}

/** The interval as a bar, with a tick where equal players would be. @param {Standing} standing */
function range({ value, low, high, players }) {
  return h(
    "span.range",
    h("i.span", { style: { left: `${100 * low}%`, width: `${100 * (high - low)}%` } }),
    h("i.par", { style: { left: `${100 / players}%` } }),
    h("i.point", { style: { left: `${100 * value}%` } }),
  );
}

/** The player's matches that are finished, unfinished or put away, a page at a time. */
export class MatchList {
  /** @type {Listing[]} */
  matches = [];
  total = 0;

  /** @param {string} stage @param {() => void} redraw */
  constructor(stage, redraw) {
    this.stage = stage;
    this.redraw = redraw;
  }

  async load(start = this.matches.length) {
    const { matches, total } = await call(`history/${this.stage}?start=${start}`);
    this.matches = [...this.matches.slice(0, start), ...matches];
    this.total = total;
  }

  draw() {
    const left = this.total - this.matches.length;
    const rows = this.matches.map((it) => this.row(it));
    const more = button("more", t("more_matches", left), () => this.load().then(this.redraw, complain), "plain");
    return this.total > 0 && [h("h2", t(this.stage)), h("div.panel.matches", rows, left > 0 && more)];
  }

  /** @param {Listing} match */
  row(match) {
    const putAway = async () => {
      await call(`matches/${match.id}/leave`, {});
      await this.load(0);
      this.redraw();
      toast(t("was_put_away"));
    };
    return h(
      "div",
      { "data-key": match.id },
      listing(match),
      this.stage === "unfinished" && button("put-away", t("do_put_away"), () => putAway().catch(complain), "quiet"),
    );
  }
}

/** Says that a match does not count with the others, and why. @param {WhyApart} why */
export const apartMark = (why) => why && [" ", h("span.apart", { title: t("apart_text") }, t(`apart_${why}`))];

/** @param {Rules} rules */
const rulesNote = (rules) => Object.keys(rules).length > 0 && h("small", rulesText(rules));

/** @param {Listing} match */
function listing({ id, game, others, started, scores, place, house_rules, payoff, is_over, why_apart }) {
  const outcome = payoff !== null && t(payoff === 1 ? "won" : payoff > 0 ? "shared" : "lost");
  const names = seatNames([{ kind: "you", name: "" }, ...others]);
  return h(
    "a",
    { href: `#/${is_over ? "review/matches" : "table"}/${id}` },
    h(
      "span",
      h("b", capitalised(game)),
      " ",
      t("against", listed([...new Set(others.map(nameOf))])),
      h("small", scores.map((score, i) => `${names[i]}:\u00a0${number(score)}`).join(" · ")),
      rulesNote(house_rules),
      h("small", when(started), apartMark(why_apart)),
    ),
    h("span", outcome, place && h("small", t("place_of", place, scores.length))),
  );
}
