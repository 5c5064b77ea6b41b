// The player's record against each agent, and their matches.

import { call } from "./api.js";
import { h, percent, show } from "./dom.js";
import { agentName, language, number, t } from "./language.js";

export class History {
  constructor(root) {
    this.root = root;
  }

  async open() {
    this.history = await call("history");
    this.render();
  }

  render() {
    const { standings, finished, problems } = this.history;
    const section = (title, rows) => rows.length > 0 && [h("h2", {}, t(title)), standingsTable(rows)];
    show(this.root, h("div", { class: "page" },
      h("h1", {}, t("my_record")),
      problems.map((problem) => h("p", { class: "panel" }, problem)),
      finished.length === 0 && h("p", { class: "panel" }, t("nothing_yet")),
      section("unaided", standings.filter((row) => !row.assisted)),
      section("assisted", standings.filter((row) => row.assisted)),
      finished.length > 0 && [h("h2", {}, t("finished")), matchList(finished, "review/matches")]));
  }
}

function standingsTable(rows) {
  return h("table", { class: "panel standings" },
    h("tr", {}, ["game", "agent", "matches_won", "win_rate"].map((key) => h("th", {}, t(key)))),
    rows.map((row) => h("tr", {},
      h("td", {}, t(row.game), h("small", {}, t("table_of", row.players))),
      h("td", {}, agentName(row.agent)),
      h("td", {}, t("won_of", number(Math.round(100 * row.wins) / 100), row.matches)),
      h("td", {}, `${percent(row.value)} (${percent(row.low)}–${percent(row.high)})`, range(row)))));
}

/** The interval as a bar, with a tick where equal players would be. */
function range({ value, low, high, players }) {
  return h("span", { class: "range" },
    h("i", { class: "span", style: { left: percent(low), width: percent(high - low) } }),
    h("i", { class: "par", style: { left: percent(1 / players) } }),
    h("i", { class: "point", style: { left: percent(value) } }));
}

export function matchList(matches, screen) {
  const when = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  return h("div", { class: "panel matches" }, matches.map((match) => h("a", { href: `#/${screen}/${match.id}` },
    h("span", {}, h("b", {}, t(match.game)), " ", t("against", [...new Set(match.opponents)].map(agentName).join(", ")), h("small", {}, when(match.started))),
    h("span", {}, match.scores.map(number).join(" : "), screen !== "table" && h("small", {}, t(match.won ? "won" : "lost"))))));
}
