// Choosing a game, a table and house rules.

import { call, start } from "./api.js";
import { fan } from "./cards.js";
import { classes, h, show } from "./dom.js";
import games from "./games/index.js";
import { matchList } from "./history.js";
import { agentName, t } from "./language.js";

export class Lobby {
  constructor(root) {
    this.root = root;
  }

  async open() {
    const [lobby, history] = await Promise.all([call("lobby"), call("history")]);
    Object.assign(this, { games: lobby.games, game: lobby.game ?? Object.keys(lobby.games)[0], history });
    this.render();
  }

  render() {
    const setup = this.games[this.game];
    const { rules, opponents } = setup;
    while (opponents.length < rules.players - 1) opponents.push(opponents.at(-1));
    const seated = () => opponents.slice(0, rules.players - 1);
    const onsubmit = (event) => {
      event.preventDefault();
      start("matches", { game: this.game, rules, opponents: seated() });
    };
    const ontoggle = (event) => (this.showsRules = event.target.open);
    show(this.root, h("div", { class: "page" },
      h("h1", {}, t("choose_game")),
      h("div", { class: "games" }, Object.keys(this.games).map((name) => this.gameButton(name))),
      h("form", { class: "panel", onsubmit },
        h("div", { class: "fields" }, this.players(setup), seated().map((_, i) =>
          menu(`opponent-${i}`, t("opponent", i + 1), setup.agents, opponents[i], agentName, (agent) => (opponents[i] = agent)))),
        h("details", { open: this.showsRules, ontoggle },
          h("summary", {}, t("house_rules")),
          h("div", { class: "fields" }, Object.keys(rules).filter((key) => key !== "players").map((key) => setting(key, setup)))),
        h("button", { class: "button primary large", "data-key": "deal" }, t("deal"))),
      this.history.unfinished.length > 0 && [h("h2", {}, t("unfinished")), matchList(this.history.unfinished, "table")]));
  }

  gameButton(name) {
    const onclick = () => {
      this.game = name;
      this.render();
    };
    const isChosen = name === this.game;
    return h("button", { type: "button", class: classes("game", isChosen && "chosen"), "aria-pressed": String(isChosen), "data-key": name, onclick },
      fan(null, "emblem", games[name].emblem), h("b", {}, t(name)), h("span", {}, t(`about_${name}`)));
  }

  players({ settings: { players }, rules }) {
    const sizes = Array.from({ length: players.le - players.ge + 1 }, (_, i) => players.ge + i);
    return menu("players", t("setting_players"), sizes, rules.players, String, (size) => {
      rules.players = size;
      this.render();
    });
  }
}

export function menu(key, label, values, current, text, choose) {
  return h("label", { class: "field" }, label,
    h("select", { "data-key": key, onchange: (event) => choose(values[event.target.selectedIndex]) },
      values.map((value) => h("option", { selected: value === current }, text(value)))));
}

function setting(key, { settings, rules }) {
  const { choices, ge, le } = settings[key];
  const label = t(`setting_${key}`);
  if (choices.length) return menu(key, label, choices, rules[key], (it) => t(`choice_${it}`), (it) => (rules[key] = it));
  const input = typeof rules[key] === "boolean"
    ? { type: "checkbox", checked: rules[key], onchange: (event) => (rules[key] = event.target.checked) }
    : { type: "number", value: rules[key], min: ge, max: le, required: true, oninput: (event) => (rules[key] = event.target.valueAsNumber) };
  return h("label", { class: "field" }, label, h("input", { ...input, "data-key": key }));
}
