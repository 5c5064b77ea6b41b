// The Eenendertigen table.

import { arranged, arranging } from "../cards/arranging.js";
import { BACK, card, fan, sorted } from "../cards/cards.js";
import { button, classes, h } from "../page/dom.js";
import { number, t } from "../page/language.js";
import { chapter, example } from "../table/rules.js";
import { headlines, lastTurn, opponents, plate, theirHand } from "../table/seats.js";

/**
 * @typedef {View & {phase: string, hand: string[], worth: number | null, pot: string[], aside: string[], known: string[][], out: boolean[], dealer: number | null, passer: number | null, has_called: boolean, spared: number[], laps: number}} Own
 * @typedef {RoundResult & {worths: (number | null)[], pot: string[], losers: number[], lost: number[], spared: number[]}} Result
 */

const FACE_DOWN = [BACK, BACK, BACK];

/** @param {Scene<Own>} scene */
function draw(scene) {
  const { view } = scene;
  const isSeen = view.hand.length || view.out[view.seat];
  const hand = isSeen ? arranged(view, sorted(view.hand)) : (view.hands?.[view.seat] ?? FACE_DOWN);
  const look = classes("hand row large", !isSeen && view.hands && "unseen");
  const pot = view.pot.length ? sorted(view.pot) : FACE_DOWN;
  /** @param {string} label @param {Content} cards */
  const stack = (label, cards) => h("div", { class: `stack ${label}` }, cards, h("span.label", t(label)));
  return [
    opponents(scene, (seat) => opponent(scene, seat)),
    h(
      "div.centre",
      headlines({ ...scene, recent: stillTrue(scene) }),
      h(
        "div.middle",
        stack("pot", fan("pot", "row large", tableCards(scene, "pot", pot))),
        view.aside.length > 0 && stack("vuile_was", fan("aside", "small", view.aside)),
      ),
    ),
    h(
      "div.mine",
      fan(`hand-${view.seat}`, look, tableCards(scene, "hand", hand)),
      namePlate(scene, view.seat, view.worth !== null && h("b.worth", number(view.worth))),
    ),
  ];
}

/** The recent moves, without news of a pot that has changed, or of a lap that a pass overtook. @param {Scene<Own>} scene */
function stillTrue({ recent, view }) {
  return recent.map((entry, i) => {
    const isOldPot = recent.slice(i + 1).some((it) => it.move.startsWith("swap"));
    const stale = [isOldPot && "note_vuile_was_stays", view.phase === "last_lap" && "note_lap_limit"];
    const notes = entry.notes
      .filter((it) => !stale.includes(it.key))
      .map((it) => (isOldPot && it.key === "note_vuile_was_spent" ? { ...it, key: "note_vuile_was" } : it));
    return { ...entry, notes };
  });
}

/** A move that is not legal is sent too, for the game to name the rule. @param {Own} view @param {Turn} turn */
function controls(view, turn) {
  const calls =
    view.phase === "blind" ? ["keep", "switch"] : ["pass", ...(view.settings.swap_all ? ["swap all"] : []), "verbied"];
  const isLastChance = view.phase === "swap" && view.laps + 1 === view.settings.max_laps;
  return {
    prompt: turn.legal.includes("verbied")
      ? t("prompt_verbied", view.worth ?? 0)
      : t(`prompt_${isLastChance ? "lap_limit" : view.phase}`),
    buttons: calls.map((move) => {
      const key = move.replace(" ", "_");
      return button(
        key,
        t(`do_${key}`),
        () => turn.play([move]),
        turn.legal.includes(move) ? "primary" : "unavailable",
      );
    }),
  };
}

/** Those who lose a life come first. @param {Result} last @param {string[]} names @param {number[]} seats @param {Rules} rules */
function result(last, names, seats, rules) {
  const hasLives = rules.scoring === "lives";
  /** @param {number} seat */
  const row = (seat) => {
    const loses = last.losers.includes(seat);
    return h(
      "section.tally.showdown",
      { class: loses && "loser" },
      h(
        "h3",
        h("span.name", names[seat]),
        h("span", hasLives && hearts(last.scores[seat], rules), loses && h("span.label", lossText(last, seat))),
      ),
      fan(null, "medium", sorted(last.hands[seat])),
      h("b.worth", number(last.worths[seat] ?? 0)),
    );
  };
  /** @param {number} seat */
  const rank = (seat) => (hasLives ? -Number(last.losers.includes(seat)) : -(last.worths[seat] ?? 0));
  return [
    hasLives && !last.losers.length && h("p", t("nobody_loses")),
    last.losers.length > 0 && houseRulesApplied(last, rules).map((key) => h("p", t(key))),
    seats
      .filter((seat) => last.hands[seat].length)
      .sort((a, b) => rank(a) - rank(b))
      .map(row),
  ];
}

/** @param {Result} last @param {number} seat */
function lossText({ scores, spared, lost }, seat) {
  if (spared.includes(seat)) return t("op_de_bok");
  return scores[seat] ? t("loses_lives", lost[seat]) : t("out");
}

/** The texts that explain a result which the plain rules would not give. @param {Result} last @param {Rules} rules */
function houseRulesApplied({ ending, ended_by, lost, spared }, rules) {
  const applied = {
    result_wrong_pass: rules.wrong_pass && ending === "pass" && lost[ended_by ?? 0] > 1,
    result_all_lose: rules.after_31 === "all_lose" && ending === "verbied",
    result_last_chance: spared.length > 0,
  };
  return Object.keys(applied).filter((key) => Reflect.get(applied, key));
}

/** After a reload `view` is of the next round, and what it has of that is left out. @param {Own} view @param {Result} last @returns {Own} */
function shown(view, { round, hands, pot, worths, scores }) {
  const unknown = view.round !== round && { dealer: null, aside: [], phase: "shown" };
  const own = { hand: hands[view.seat], worth: worths[view.seat] };
  const hasLives = view.settings.scoring === "lives";
  const out = scores.map((it) => hasLives && !it);
  return { ...view, ...unknown, ...own, round, hands, pot, scores, out, to_move: null };
}

/** @param {number} lives @param {Rules} rules */
function hearts(lives, rules) {
  const [heart, most] = ["♥\uFE0E", Number(rules.lives)];
  const row = most > 5 ? `${lives} ${heart}` : [heart.repeat(lives), h("span.spent", heart.repeat(most - lives))];
  return h("span.lives", { role: "img", "aria-label": t("lives", lives) }, row);
}

/** @param {Scene<Own>} scene @param {number} seat @param {Content} worth */
function namePlate(scene, seat, worth = null) {
  const { view } = scene;
  const lives = view.settings.scoring === "lives" && hearts(view.scores[seat], view.settings);
  const word = t(view.has_called ? "move_verbied" : "passed");
  const call = view.phase === "last_lap" && view.passer === seat && h("b.passed", word);
  const standing = view.out[seat] ? t("out") : view.spared.includes(seat) && t("op_de_bok");
  return plate(scene, seat, [lives, worth, call], view.dealer === seat && t("dealer"), standing);
}

/** @param {Scene<Own>} scene @param {number} seat */
function opponent(scene, seat) {
  const { view } = scene;
  // Someone who went out in the match's last round still holds that hand.
  const isEmpty = view.out[seat] && !view.known[seat].length;
  const hand = theirHand(view, seat, view.hands?.[seat].length ?? (isEmpty ? 0 : 3), "medium");
  return h(
    "section.seat.narrow",
    { class: view.out[seat] && "out", "data-seat": seat },
    namePlate(scene, seat),
    h("div.holdings", hand, lastTurn(scene, seat)),
  );
}

/**
 * Picking a card on one side and then one on the other swaps them, as does dragging one onto the other.
 * @param {Scene<Own>} scene @param {"hand" | "pot"} zone @param {string[]} names
 */
function tableCards(scene, zone, names) {
  const { turn, recent, redraw } = scene;
  const [[first] = [], otherZone] = [turn?.picked, zone === "hand" ? "pot" : "hand"];
  const given = recent.findLast((it) => it.move.startsWith("swap"))?.move.split(" ")[1];
  return names.map((name, at) => {
    if (name === BACK) return card(name);
    /** @param {string} other */
    const swap = (other) => (zone === "hand" ? `swap ${name} ${other}` : `swap ${other} ${name}`);
    const binds = Boolean(first) && !names.includes(first);
    const look = classes(
      binds && turn?.legal.includes(swap(first)) && "target",
      zone === "pot" && name === given && "fresh",
    );
    const onclick = turn
      ? () => (binds ? turn.play([swap(first)]) : turn.pick(first === name ? [] : [name]))
      : undefined;
    const lift = () => ({ from: zone, cards: [name], places: [at], putBack: turn?.lift([name]) });
    /** @type {Drops} */
    const drops = {
      hand: zone === "hand" && arranging(scene, names, at),
      [otherZone]: turn && (({ cards }) => turn.play([swap(cards[0])])),
    };
    const dragging = redraw && (turn || zone === "hand") && { lift, drops };
    const key = `${zone === "hand" ? "card" : "pot"}-${at}`;
    return card(name, { picked: first === name, look, key, onclick, binds, ...dragging });
  });
}

/** @param {Rules} rules */
const howToPlay = (rules) => [
  chapter("e_idea"),
  chapter("e_goal", [
    example("9S 8S KH", "17"),
    example("JC JD JS", number(30.5)),
    example("TH KH AH", "31"),
    example("AC AD AS", "32"),
  ]),
  chapter(`e_${rules.scoring}`, [], Number(rules.lives)),
  rules.last_chance === true && rules.scoring === "lives" && chapter("e_last_chance"),
  chapter(rules.open_pot ? "e_open_pot" : "e_deal"),
  chapter("e_turn"),
  chapter("e_pass"),
  h("p", t(`how_e_enough_${rules.scoring}`)),
  rules.wrong_pass === true && rules.scoring === "lives" && chapter("e_wrong_pass"),
  chapter(rules.after_31 === "last_turn" ? "e_last_turn" : "e_verbied"),
  rules.after_31 === "all_lose" && rules.scoring === "lives" && chapter("e_all_lose"),
  rules.swap_all === true && chapter("e_swap_all"),
  chapter(`e_was_${rules.vuile_was}`, [example("7C 8H 9S", t("vuile_was"))]),
  chapter("e_laps", [], Number(rules.max_laps)),
];

/** @param {Own} view */
const subtitle = (view) => {
  const most = Number(view.settings.max_laps);
  return view.phase === "last_lap" ? t("last_lap") : t("lap_of", Math.min(view.laps + 1, most), most);
};

/** @type {GameView<Own, Result>} */
export default { emblem: ["AH", "KH", "TH"], howToPlay, subtitle, draw, controls, shown, result };
