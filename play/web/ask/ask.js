// Asking about a position: tap in the cards, get the advice, and play on from there.

import { card, chip, fan } from "../cards/cards.js";
import { HouseRules, usable } from "../lobby/house-rules.js";
import { call, complain, session, start } from "../page/api.js";
import { button, classes, find, h, show, toast } from "../page/dom.js";
import { deadEnd, menu, waiting } from "../page/forms.js";
import { t } from "../page/language.js";
import { baseOf, capitalised } from "../page/variants.js";
import { advice } from "../table/advice.js";
import { loadGame } from "../table/games.js";
import { assumptions, details, range } from "./details.js";
import { Draft } from "./draft.js";

/** @typedef {import("./draft.js").Zone} Zone */

export class Ask {
  /** @type {Record<string, Offer>} */
  offers = {};
  draft = /** @type {Draft} */ ({});
  /** @type {Zone | null} Where the next card goes. */
  zone = null;
  /** @type {{hint?: Hint, assumed?: string[]} | null} It is empty while it is awaited. */
  answer = null;
  /** @type {string | null} What is in the text box, if the player has changed that. */
  typed = null;
  showsMore = false;

  /** @param {HTMLElement} root */
  constructor(root, game = "", text = "") {
    this.root = root;
    this.game = decoded(game);
    this.given = decoded(text);
    this.houseRules = new HouseRules(() => this.change());
  }

  get topic() {
    return this.draft.offer && { game: this.game, rules: usable(this.draft.offer) };
  }

  get hasMelds() {
    return baseOf(this.game) === "duizenden";
  }

  /** The hand, and the pile or the pot. */
  get zones() {
    return ["hand", this.hasMelds ? "pile" : "pot"].map((name) => this.zoneOf(name));
  }

  /** @param {string} name @returns {Zone} */
  zoneOf(name, part = 0) {
    return { name, part, most: this.hasMelds ? Infinity : 3 };
  }

  /** By seat. */
  get names() {
    const { seats } = this.draft;
    const other = (/** @type {number} */ place) => (seats.length > 2 ? t("opponent", place) : t("ask_opponent"));
    return seats.map((_, seat) => (seat === seats[0] ? t("seat_you") : other(seats.indexOf(seat))));
  }

  async open() {
    if (session.is_blind) return this.render();
    this.offers = (await call("lobby")).games;
    if (!Object.hasOwn(this.offers, this.game)) this.game = "eenendertigen";
    await loadGame(this.game);
    this.draft = new Draft(this.offers[this.game]);
    const text = this.given || localStorage[`ask-${this.game}`];
    if (text) this.draft.read(text);
    if (this.given) this.render();
    else this.clear(); // A family's rules stay as they were the last time.
  }

  clear() {
    this.zone = this.zones[0];
    this.change(() => this.draft.clauses.clear());
  }

  /** The address keeps the position. @param {() => unknown} [change] */
  change(change) {
    change?.();
    this.answer = this.typed = null;
    localStorage[`ask-${this.game}`] = this.draft.text();
    const address = `#/ask/${this.game}/${encodeURIComponent(this.draft.text())}`;
    if (this.root.isConnected) history.replaceState(null, "", address);
    this.render();
  }

  /** @param {Zone | null} zone */
  turnTo(zone) {
    this.zone = zone;
    this.render();
    find(".zone.chosen", this.root)?.scrollIntoView({ block: "nearest" });
  }

  /** A zone that is full passes the keys on to the next. @param {Zone} zone @param {string} name */
  add(zone, name) {
    this.change(() => this.draft.put(zone, [...this.draft.cards(zone), name].slice(-zone.most)));
    this.turnTo([zone, ...this.zones].find((it) => this.draft.cards(it).length < it.most) ?? null);
  }

  /** What to send, or null after saying what is missing. */
  question() {
    const { draft, game, typed } = this;
    if (typed !== null) return { game, text: typed };
    const rules = this.houseRules.checked(draft.offer);
    const [needed, fewest] = this.hasMelds ? [[this.zones[0]], 1] : [this.zones, 3];
    const short = draft.get("pot")[0] !== "closed" && needed.find((it) => draft.cards(it).length < fewest);
    if (!short) return rules && { game, text: draft.text(rules) };
    this.turnTo(short);
    toast(t("ask_first", t(`ask_${short.name}`)));
    return null;
  }

  async advise() {
    const [question, awaited] = [this.question(), {}];
    if (!question || (this.answer && !this.answer.hint)) return;
    this.answer = awaited;
    this.turnTo(null);
    const answer = await call("position/hint", question).catch(complain);
    if (this.answer !== awaited) return; // The position has changed meanwhile.
    if (answer && this.typed !== null) this.change(() => this.draft.read(answer.text));
    this.answer = answer ?? null;
    this.render();
    find(".answer", this.root)?.scrollIntoView({ block: "nearest" });
  }

  playOn() {
    const question = this.question();
    if (question) start("position/play", question);
  }

  render() {
    if (!this.draft.offer) return show(this.root, deadEnd(t("error_ask_blind")));
    /** @param {{target: HTMLDetailsElement}} event */
    const ontoggle = (event) => Object.assign(this, { showsMore: event.target.open });
    const zones = this.zones.map((it) => this.drawZone(it, t(`ask_${it.name}`)));
    show(
      this.root,
      h(
        "div.page.narrow.ask",
        h("h1", t("ask")),
        h("div.pair", this.drawMenus()),
        h("div.zones", zones, this.drawMelds(this.draft.seats[0])),
        h("div.slot.answer", this.drawAnswer()),
        h("details", { open: this.showsMore, ontoggle }, h("summary", t("ask_more")), details(this)),
        this.houseRules.draw(this.draft.offer),
        h(
          "div.keypad",
          h("div.slot", this.zone && this.drawKeys(this.zone)),
          h(
            "div.buttons",
            button("clear", t("ask_clear"), () => this.clear(), "quiet"),
            button("play-on", t("ask_play_on"), () => this.playOn()),
            button("advise", t("ask_advise"), () => this.advise(), "primary"),
          ),
        ),
      ),
    );
  }

  drawMenus() {
    const { draft, game, offers } = this;
    const { ge = 2, le = ge } = draft.offer.settings.players;
    /** @param {string} players */
    const reseat = (players) => {
      this.zone = this.zones.find((it) => it.name === this.zone?.name) ?? null;
      this.change(() => draft.reseat(Number(players)));
    };
    return [
      menu("game", t("ask_game"), Object.keys(offers), game, capitalised, (it) => location.assign(`#/ask/${it}`)),
      menu("players", t("setting_players"), range(ge, le), String(draft.seats.length), String, reseat),
    ];
  }

  /** A press on a card takes it away again. @param {Zone} zone @param {string} label */
  drawZone(zone, label) {
    const [cards, key] = [this.draft.cards(zone), `${zone.name.replace(" ", "-")}-${zone.part}`];
    const isChosen = zone.name === this.zone?.name && zone.part === this.zone.part;
    /** @param {number} i */
    const remove = (i) => {
      this.zone = zone;
      this.change(() => this.draft.put(zone, cards.toSpliced(i, 1)));
    };
    const drawn = cards.map((name, i) => card(name, { onclick: () => remove(i), key: `${key}-${i}` }));
    const onclick = () => this.turnTo(zone);
    return h(
      "div",
      { class: classes("zone", isChosen && "chosen", this.hasMelds && "wide") },
      h("button", { type: "button", "data-key": key, "aria-pressed": String(isChosen), onclick }, label),
      fan(null, "", drawn),
    );
  }

  /** A seat's melds, and room for one more. @param {number} seat */
  drawMelds(seat) {
    const labels = [...this.draft.groups(`melds ${seat}`).map(() => "ask_meld"), "ask_new_meld"];
    return this.hasMelds && labels.map((it, part) => this.drawZone(this.zoneOf(`melds ${seat}`, part), t(it)));
  }

  /** @param {Zone} zone */
  drawKeys(zone) {
    const ranks = [...(this.hasMelds ? "A23456789TJQK" : "789TJQKA")];
    const rows = [..."CDSH"].map((suit) => ranks.map((rank) => rank + suit));
    /** @param {string} name */
    const key = (name) => {
      const [disabled, onclick] = [!this.draft.isLeft(name), () => this.add(zone, name)];
      return h(
        "button",
        { type: "button", "data-key": `key-${name}`, "data-repeats": true, disabled, onclick },
        chip(name),
      );
    };
    const drawn = [...rows, this.hasMelds ? ["*"] : []].map((row) => h("div", row.map(key)));
    return h("div", { class: classes("keys", this.hasMelds && "wide") }, drawn);
  }

  drawAnswer() {
    if (!this.answer) return null;
    const { hint, assumed = [] } = this.answer;
    const told = hint ? advice(hint, this.names) : waiting(t("thinking"));
    return [h("div.hint", { role: "status" }, told), assumptions(assumed, this.names)];
  }
}

/** The browser and the router have each encoded a part of the address. This way a stray % is no error. @param {string} part */
const decoded = (part) => new URLSearchParams(`it=${decodeURIComponent(part)}`).get("it") ?? "";
