// Choosing a game, a table and house rules, or joining someone else's table.

import { call, session, start } from "./api.js";
import { fan } from "./cards.js";
import { button, classes, find, h, show, toast } from "./dom.js";
import { form, menu, waiting, wholeNumber } from "./forms.js";
import { games, loadGame } from "./games.js";
import { invitationPanel } from "./guests.js";
import { MatchList } from "./history.js";
import { has, listed, t } from "./language.js";
import { agentName, nameOf } from "./names.js";
import { showRules } from "./rules.js";

/**
 * @typedef {{ge?: number, le?: number, choices: string[]}} Setting
 * @typedef {{settings: Record<string, Setting>, rules: Rules, others: (string | null)[], agents: string[]}} Offer
 * @typedef {{id: string, game: string, seats: Occupant[]}} OpenTable
 */

const STARS = { random: 1, greedy: 2, expert: 3, champion: 4 };
const POLL = 1500; // Milliseconds.

export class Lobby {
  /** @type {Record<string, Offer>} */
  offers = {};
  /** @type {OpenTable[]} */
  tables = [];
  game = "";
  offered = "";
  showsRules = false;
  timer = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.unfinished = new MatchList("unfinished", () => this.render());
  }

  get topic() {
    return { game: this.game, rules: this.offers[this.game].rules };
  }

  async open() {
    const [lobby] = await Promise.all([call("lobby"), this.unfinished.load()]);
    await Promise.all(Object.keys(lobby.games).map(loadGame));
    // The last set-up holds for as long as the command line asks for nothing else.
    this.offered = JSON.stringify(lobby);
    const last = JSON.parse(localStorage.setup ?? "{}");
    const isSame = last.offered === this.offered;
    this.offers = isSame ? last.offers : lobby.games;
    this.game = isSame ? last.game : (lobby.game ?? Object.keys(lobby.games)[0]);
    await this.poll();
  }

  async poll() {
    if (session.is_shared) this.tables = await call("tables").catch(() => this.tables);
    if (!session.is_ready) session.is_ready = (await call("session").catch(() => session)).is_ready;
    this.render();
    const mayChange = session.is_shared || !session.is_ready;
    if (mayChange && this.root.isConnected) this.timer = setTimeout(() => this.poll(), POLL);
  }

  close() {
    clearTimeout(this.timer);
  }

  /** @param {() => unknown} change */
  change(change) {
    change();
    this.render();
  }

  deal() {
    const { settings, rules, others } = this.offers[this.game];
    for (const [key, { ge, le }] of Object.entries(settings)) {
      if (ge === undefined || le === undefined) continue;
      const value = wholeNumber(rules[key]);
      if (!(value >= ge && value <= le)) return this.pointOut(key, t("bad_number", t(`setting_${key}`), ge, le));
      rules[key] = value;
    }
    localStorage.setup = JSON.stringify({ offered: this.offered, offers: this.offers, game: this.game });
    start("matches", { game: this.game, rules, others: others.slice(0, Number(rules.players) - 1) });
  }

  /** @param {string} key @param {string} text */
  pointOut(key, text) {
    this.showsRules = true;
    this.render();
    find(`[data-key="${key}"]`, this.root)?.focus();
    toast(text);
  }

  render() {
    if (!this.game) return;
    show(
      this.root,
      h(
        "div",
        { class: "page" },
        h("h1", {}, t("choose_game")),
        h(
          "div",
          { class: "slot" },
          session.is_shared && this.greeting(),
          !session.is_ready && waiting(t("getting_ready")),
        ),
        h(
          "div",
          { class: "slot" },
          this.tables.length > 0 && [
            h("h2", {}, t("open_tables")),
            h("ul", { class: "panel rows" }, this.tables.map(openTable)),
          ],
        ),
        h(
          "div",
          { class: "games" },
          Object.keys(this.offers).map((name) => this.gameButton(name)),
        ),
        this.setup(this.offers[this.game]),
        invitationPanel(),
        this.unfinished.draw(),
      ),
    );
  }

  greeting() {
    return h(
      "p",
      { class: "aside" },
      t("you_are", session.name ?? t("seat_host")),
      " ",
      h("a", { href: "#/name" }, t("change_name")),
    );
  }

  /** @param {string} name */
  gameButton(name) {
    const onclick = () => this.change(() => Object.assign(this, { game: name }));
    const isChosen = name === this.game;
    return h(
      "button",
      {
        type: "button",
        class: classes("game", isChosen && "chosen"),
        "aria-pressed": String(isChosen),
        "data-key": name,
        onclick,
      },
      fan(null, "emblem", games[name].emblem),
      h("b", {}, t(name)),
      h("span", {}, t(`about_${name}`)),
    );
  }

  /** @param {Offer} offer */
  setup(offer) {
    const { settings, rules, others } = offer;
    while (others.length < Number(rules.players) - 1) others.push(others[others.length - 1]);
    const seated = others.slice(0, Number(rules.players) - 1);
    const houseRules = Object.keys(settings).filter((key) => key !== "players");
    /** @param {{target: HTMLDetailsElement}} event */
    const ontoggle = (event) => Object.assign(this, { showsRules: event.target.open });
    return form(
      () => this.deal(),
      h(
        "div",
        { class: "fields" },
        settings.players && this.players(offer),
        seated.map((_, i) => this.seat(offer, i)),
      ),
      h(
        "div",
        { class: "strengths" },
        [...new Set(seated)].map(strength),
        session.is_shared && h("p", {}, t("person_text")),
      ),
      houseRules.length > 0 &&
        h(
          "details",
          { open: this.showsRules, ontoggle },
          h("summary", {}, t("house_rules")),
          h(
            "div",
            { class: "fields" },
            houseRules.map((key) => setting(key, offer)),
          ),
        ),
      h(
        "button",
        { class: "button primary large", "data-key": "deal" },
        t(seated.includes(null) ? "open_table" : "deal"),
      ),
      button("how-to-play", t("how_to_play", t(this.game)), () => showRules(this.topic), "plain"),
    );
  }

  /** @param {Offer} offer */
  players({ settings, rules }) {
    const { ge = Number(rules.players), le = ge } = settings.players;
    const sizes = Array.from({ length: le - ge + 1 }, (_, i) => ge + i);
    return menu("players", t("setting_players"), sizes, Number(rules.players), String, (players) =>
      this.change(() => Object.assign(rules, { players })),
    );
  }

  /** @param {Offer} offer @param {number} i */
  seat({ agents, others }, i) {
    const choices = session.is_shared ? [null, ...agents] : agents;
    /** @param {string | null} agent */
    const text = (agent) =>
      agent === null ? t("a_person") : `${agentName(agent)} ${"★".repeat(Reflect.get(STARS, agent) || 0)}`;
    return menu(`opponent-${i}`, t("opponent", i + 1), choices, others[i], text, (agent) =>
      this.change(() => others.splice(i, 1, agent)),
    );
  }
}

/** @param {string | null} agent */
function strength(agent) {
  if (agent === null) return null;
  const key = agent === "?" ? "blind_notice" : has(`strength_${agent}`) ? `strength_${agent}` : "own_strength";
  return h("p", {}, h("b", {}, `${agentName(agent)}: `), t(key));
}

/** @param {OpenTable} table */
function openTable({ id, game, seats }) {
  const present = seats.filter((it) => it.kind !== "open");
  return h(
    "li",
    {},
    h(
      "span",
      {},
      h("b", {}, t(game)),
      " ",
      t("free_seats", seats.length - present.length),
      h("small", {}, listed(present.map(nameOf))),
    ),
    h("a", { class: "button primary", "data-key": `join-${id}`, href: `#/table/${id}` }, t("sit_down")),
  );
}

/** @param {string} key @param {Offer} offer */
function setting(key, { settings, rules }) {
  const { choices } = settings[key];
  const label = t(`setting_${key}`);
  /** @param {string | boolean} value */
  const set = (value) => Object.assign(rules, { [key]: value });
  if (choices.length) return menu(key, label, choices, String(rules[key]), (it) => t(`choice_${it}`), set);
  const isFlag = typeof rules[key] === "boolean";
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => set(isFlag ? target.checked : target.value);
  const input = isFlag ? { type: "checkbox", checked: rules[key] } : { inputmode: "numeric", value: rules[key] };
  return h(
    "label",
    { class: classes("field", isFlag && "flag") },
    label,
    h("input", { ...input, "data-key": key, oninput }),
  );
}
