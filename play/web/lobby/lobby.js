// Choosing a game, a table and house rules, or joining someone else's table.

import { fan } from "../cards/cards.js";
import { call, complain, session, start } from "../page/api.js";
import { button, h, show } from "../page/dom.js";
import { confirmed, form, gettingReady, menu } from "../page/forms.js";
import { has, listed, t } from "../page/language.js";
import { agentName, fitted, nameOf, shortAgentName } from "../page/names.js";
import { baseOf, capitalised, isVariant } from "../page/variants.js";
import { games, loadGame } from "../table/games.js";
import { showRules } from "../table/rules.js";
import { invitationPanel, showOwnLink } from "./guests.js";
import { MatchList } from "./history.js";
import { HouseRules, usable } from "./house-rules.js";

const STARS = { random: 1, greedy: 2, expert: 3, champion: 4, master: 5 };

export class Lobby {
  /** @type {Record<string, Offer>} */
  offers = {};
  /** @type {TableListing[]} */
  tables = [];
  game = "";
  offered = "";
  showsKeptSeats = true;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.houseRules = new HouseRules(() => this.render());
    this.unfinished = new MatchList("unfinished", () => this.render());
  }

  get topic() {
    return { game: this.game, rules: usable(this.offer) };
  }

  /** In a blind study, the host who gives a seat to a person gets the study's table. */
  get offer() {
    const offer = this.offers[this.game];
    return offer.study?.others.includes(null) ? offer.study : offer;
  }

  async open() {
    const [lobby] = await Promise.all([call("lobby"), this.unfinished.load(), this.refresh()]);
    await Promise.all(Object.keys(lobby.games).map(loadGame));
    // The last set-up holds for as long as the command line asks for nothing else.
    this.offered = JSON.stringify(lobby);
    this.offers = this.remembered().offers;
    this.game = this.remembered().game;
    this.render();
  }

  /** @returns {{game: string, offers: Record<string, Offer>}} */
  remembered() {
    const [last, { game, games }] = [JSON.parse(localStorage.setup ?? "{}"), JSON.parse(this.offered)];
    return last.offered === this.offered ? last : { game: game ?? Object.keys(games)[0], offers: games };
  }

  /** A table that leaves the list may have become one of the player's unfinished matches. */
  async refresh() {
    const tables = await call("tables");
    if (JSON.stringify(tables) === JSON.stringify(this.tables)) return;
    const hadSeat = this.tables.some(ownSeat);
    this.tables = tables;
    this.render();
    if (hadSeat) await this.unfinished.load(0).then(() => this.render());
  }

  /** @param {() => unknown} change */
  change(change) {
    change();
    this.render();
  }

  /** Only a set-up that the server took is remembered. */
  async deal() {
    const { game, offered, offer } = this;
    const rules = this.houseRules.checked(offer);
    const others = offer.others.slice(0, Number(offer.rules.players) - 1);
    if (!rules || !(await start("matches", { game, rules, others })) || offer !== this.offers[game]) return;
    const offers = { ...this.remembered().offers, [game]: { ...offer, rules } };
    localStorage.setup = JSON.stringify({ offered, game, offers });
  }

  render() {
    if (!this.game) return;
    const tables = this.tables.map((table) => this.openTable(table));
    show(
      this.root,
      h(
        "div.page",
        h("h1", t("choose_game")),
        h("div.slot", session.is_shared && this.greeting(), !session.is_ready && gettingReady(session.compiled)),
        h("div.slot", tables.length > 0 && [h("h2", t("open_tables")), h("ul.panel.rows", tables)]),
        h(
          "div.games",
          Object.keys(this.offers).map((name) => this.gameButton(name)),
        ),
        this.setup(this.offer),
        !session.is_blind && h("a.button", { "data-key": "ask", href: `#/ask/${this.game}` }, t("ask")),
        invitationPanel(),
        this.unfinished.draw(),
      ),
    );
  }

  /** @param {TableListing} table */
  openTable(table) {
    const { id, game, seats } = table;
    const [own, free] = [ownSeat(table), seats.filter((it) => it.kind === "open").length];
    const isSeated = own && !own.is_expected;
    const present = seats.filter((it) => it.kind !== "open" && !it.is_expected);
    const room = own?.is_expected ? t("kept_for_you") : free ? t("free_seats", free) : t("seats_kept");
    /** @param {string} action */
    const send = (action) =>
      call(`matches/${id}/${action}`, {})
        .then(() => this.refresh())
        .catch(complain);
    const close = async () => (await confirmed(t("close_title"), t("close_text"), t("close_table"))) && send("close");
    return h(
      "li",
      { "data-key": id },
      h("span", h("b", capitalised(game)), ` · ${room}`, h("small", listed(present.map(nameOf)))),
      h(
        "span.buttons",
        session.role === "host" && button("close-table", t("close_table"), close, "quiet"),
        own && button("leave", t(isSeated ? "leave_table" : "decline"), () => send("leave"), "quiet"),
        (own || free > 0) &&
          h(
            "a.button.primary",
            { "data-key": `join-${id}`, href: `#/table/${id}` },
            t(isSeated ? "to_table" : "sit_down"),
          ),
      ),
    );
  }

  greeting() {
    return h(
      "p.aside",
      t("you_are", fitted(session.name ?? t("seat_host"))),
      " ",
      h("a", { href: "#/name" }, t("change_name")),
      " · ",
      button("own-link", t("other_device"), () => showOwnLink(session.number ?? 0), "inline"),
    );
  }

  /** @param {string} name */
  gameButton(name) {
    const onclick = () => this.change(() => Object.assign(this, { game: name }));
    const isChosen = name === this.game;
    return h(
      "button.game",
      { class: isChosen && "chosen", "aria-pressed": String(isChosen), "data-key": name, onclick },
      fan(null, "emblem", games[name].emblem),
      h("b", capitalised(name)),
      h("span", isVariant(name) ? t("about_variant", capitalised(baseOf(name))) : t(`about_${name}`)),
    );
  }

  /** @param {Offer} offer */
  setup(offer) {
    const { settings, rules, others } = offer;
    while (others.length < Number(rules.players) - 1) others.push(others[others.length - 1]);
    const seated = others.slice(0, Number(rules.players) - 1);
    return form(
      () => this.deal(),
      h(
        "div.fields",
        settings.players && this.players(offer),
        seated.map((_, i) => this.seat(offer, i)),
      ),
      h("div.strengths", [...new Set(seated)].map(strength), session.is_shared && h("p", t("person_text"))),
      this.houseRules.draw(offer),
      h(
        "button.button.primary.large",
        { type: "submit", "data-key": "deal" },
        t(seated.includes(null) ? "open_table" : "deal"),
      ),
      button("how-to-play", t("how_to_play", capitalised(this.game)), () => showRules(this.topic), "plain"),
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
  seat({ agents, others, study }, i) {
    const isPrivate = session.is_blind && !study && !agents.includes("?");
    const choices = session.is_shared && !isPrivate ? [null, ...agents] : agents;
    /** @param {string | null} agent */
    const text = (agent) =>
      agent === null ? t("a_person") : `${shortAgentName(agent, agents)} ${"★".repeat(Reflect.get(STARS, agent) || 0)}`;
    return menu(`opponent-${i}`, t("opponent", i + 1), choices, others[i], text, (agent) =>
      this.change(() => (agent === null && study ? study.others.splice(0, 1, null) : others.splice(i, 1, agent))),
    );
  }
}

/** @param {string | null} agent */
function strength(agent) {
  if (agent === null) return null;
  const key = agent === "?" ? "blind_notice" : has(`strength_${agent}`) ? `strength_${agent}` : "own_strength";
  return h("p", h("b", `${agentName(agent)}: `), t(key));
}

/** The seat that the player has, or that is kept for them. @param {TableListing} table */
const ownSeat = ({ seats }) => seats.find((it) => it.kind === "you");
