// A position while it is being tapped in: its clauses, and the places where cards can lie.

/**
 * @typedef {object} Zone A place for cards.
 * @property {string} name The clause that it fills, with its seat, such as "holds 1".
 * @property {number} part Which of the clause's groups it is: a seat's melds share one clause.
 * @property {number} most
 */

const BY_SEAT = ["swapped", "holds", "gave", "left", "cards", "melds", "discarded"];
const PLACES = /^(hand|pot|aside|pile|melds|holds)/;
const CARD = /^(\*?[2-9TJQKA][CDHS]|\*)$/;

export class Draft {
  /** @type {Map<string, string[]>} */
  clauses = new Map();

  /** @param {Offer} offer Its rules are those of the position. */
  constructor(offer) {
    this.offer = offer;
  }

  /** The seats clockwise, from the player's own. */
  get seats() {
    const [own, length] = [Number(this.get("seat")[0]) || 0, Number(this.offer.rules.players)];
    return Array.from({ length }, (_, place) => (own + place) % length);
  }

  /** @param {string} name */
  get(name) {
    return this.clauses.get(name) ?? [];
  }

  /** @param {string} name @param {string[]} values */
  set(name, values) {
    if (values.length) this.clauses.set(name, values);
    else this.clauses.delete(name);
  }

  /** Whether a clause means anything under the house rules. @param {string} name */
  allows(name) {
    const { scoring, last_chance, after_31 } = this.offer.rules;
    if (scoring === "highest" && ["lives", "round", "bok"].includes(name)) return false;
    return name === "bok" ? last_chance === true : name !== "verbied" || after_31 === "last_turn";
  }

  /** Take over a text as the server writes it. @param {string} text */
  read(text) {
    const { settings, rules } = this.offer;
    this.clauses.clear();
    for (const key in settings) rules[key] = settings[key].usual;
    for (const clause of text.split(";").map((it) => it.trim())) {
      const [key, ...values] = clause.replaceAll(",", " ,").split(/[ =]+/);
      if (clause.includes("=") && Object.hasOwn(settings, key)) rules[key] = settingValue(values[0]);
      else if (key) this.clauses.set(BY_SEAT.includes(key) ? `${key} ${values.shift()}` : key, values);
    }
    const { ge = 2, le = ge } = settings.players;
    rules.players = Math.min(Math.max(Number(rules.players) || ge, ge), le);
  }

  /** @param {Rules} rules */
  text(rules = this.offer.rules) {
    const changed = Object.keys(rules).filter((it) => it === "players" || rules[it] !== this.offer.settings[it].usual);
    const clauses = [...this.clauses].filter(([name]) => this.allows(name)).map((it) => it.flat().join(" "));
    return [...clauses, ...changed.map((key) => `${key}=${rules[key]}`)].join("; ").replaceAll(" ,", ",");
  }

  /** At another table the seats mean something else, so only the player's own cards stay. @param {number} players */
  reseat(players) {
    const melds = this.get(`melds ${this.seats[0]}`);
    for (const name of this.clauses.keys()) if (!["hand", "pot", "pile"].includes(name)) this.clauses.delete(name);
    this.set("melds 0", melds);
    this.offer.rules.players = players;
  }

  /** @param {string} name */
  groups(name) {
    const groups = this.get(name).join(" ").split(",");
    return groups.map((group) => group.split(" ").filter((it) => CARD.test(it))).filter((it) => it.length);
  }

  /** @param {Zone} zone */
  cards({ name, part }) {
    return this.groups(name)[part] ?? [];
  }

  /** @param {Zone} zone @param {string[]} cards */
  put({ name, part }, cards) {
    const groups = this.groups(name).toSpliced(part, 1, cards);
    this.set(name, groups.flatMap((it) => (it.length ? [",", ...it] : [])).slice(1));
    // These tell how the cards came to lie as they did.
    const stale = ["drew", `holds ${this.seats[0]}`, ...this.seats.map((it) => `swapped ${it}`)];
    for (const clause of stale) this.clauses.delete(clause);
  }

  /** Whether the packs have a copy of `card` that lies nowhere yet. @param {string} card */
  isLeft(card) {
    const places = [...this.clauses.keys()].filter((it) => PLACES.test(it) && it !== `holds ${this.seats[0]}`);
    const copies = places.flatMap((it) => this.get(it)).filter((it) => it.startsWith(card)).length;
    return copies < Number(this.offer.rules.packs ?? 1) * (card === "*" ? 2 : 1);
  }
}

/** @param {string} text */
const settingValue = (text) => (/^(true|false)$/.test(text) ? text === "true" : /^\d+$/.test(text) ? +text : text);
