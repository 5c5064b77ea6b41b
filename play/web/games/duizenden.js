// The Duizenden table. The server works out what picked cards can do; this file asks and draws.

import { BACK, card, chip, fan, sorted } from "../cards/cards.js";
import { cardsOf, entryText, noteText, without } from "../cards/moves.js";
import { ask, button, classes, h, toast } from "../page/dom.js";
import { confirmed } from "../page/forms.js";
import { number, rich, t } from "../page/language.js";
import { ruleText } from "../page/variants.js";
import { headlines, lastTurn, others, plate, theirHand } from "../table/seats.js";
import { howToPlay, result } from "./duizenden-sheets.js";

/**
 * @typedef {{melds: string[][][], pile: string[], table_points: number[]}} Laid
 * @typedef {View & Laid & {phase: string, first_turn: boolean, hand: string[], drawn: string | null, deck_size: number, reshuffles_left: number, hand_sizes: number[], known: string[][]}} Own
 * @typedef {RoundResult & Laid & {hand_points: number[], points: number[]}} Result
 */

/** Each card of the hand with an id that tells twins apart, and stays as the hand is sorted. @param {Own} view */
const myHand = (view) =>
  sorted(view.hand, localStorage.sort === "rank").map((name, i, hand) => ({
    name,
    id: `${name} ${i - hand.indexOf(name)}`,
  }));

/** A take stays in the page until its meld is laid. @param {Own} view @param {Turn | null} turn */
const phaseOf = (view, turn) => (turn?.held.length ? "claim" : view.phase);

/** @param {Turn | null} turn @param {Partial<Place>} place */
const waysTo = (turn, place) => turn?.answer?.ways.filter((way) => isAt(way, place)) ?? [];

/** A button asks for a kind of move, and a meld for whatever can be done there. @param {Place} it @param {Partial<Place>} place */
const isAt = (it, { kind, seat, meld }) =>
  meld === undefined ? it.kind === kind : it.seat === seat && it.meld === meld;

/** @param {Scene<Own>} scene */
function draw(scene) {
  const { view, turn } = scene;
  return [
    h(
      "div",
      { class: "opponents" },
      others(view).map((seat) => opponent(scene, seat)),
    ),
    h("div", { class: "centre" }, headlines(scene), middle(view, turn)),
    h(
      "div",
      { class: "mine" },
      melds(view, view.seat, turn),
      fan(
        `hand-${view.seat}`,
        "hand",
        myHand(view).map((it) => handCard(view, it, turn)),
      ),
      namePlate(scene, view.seat),
    ),
  ];
}

/** Each button keeps its place throughout a phase. @param {Own} view @param {Turn} turn */
function controls(view, turn) {
  /** @param {string} kind @param {unknown} isOpen @param {() => unknown} act */
  const control = (kind, isOpen, act) => button(kind, t(`do_${kind}`), act, isOpen ? "primary" : "unavailable");
  /** @param {string} kind */
  const laying = (kind) => control(kind, waysTo(turn, { kind }).length, () => lay(turn, { kind }));
  /** @type {Record<string, () => Content>} */
  const buttons = {
    draw: () => [
      control("draw", true, () => drawCard(turn)),
      control("take", turn.legal.includes("take"), () => take(view, turn)),
    ],
    claim: () => [
      turn.held.length > 0 && button("put-back", t("put_back"), () => turn.undo()),
      laying(view.hand.length === 1 ? "add" : "meld"),
    ],
    lay: () => ["meld", "add", "swap", "discard"].map(laying),
  };
  return { prompt: prompt(view, turn), buttons: buttons[phaseOf(view, turn)]() };
}

/** @param {Own} view @param {Turn} turn */
function prompt(view, turn) {
  const phase = phaseOf(view, turn);
  if (phase === "draw") return t(turn.legal.includes("take") ? "prompt_draw_or_take" : "prompt_draw");
  if (phase === "claim") return t(view.hand.length === 1 ? "prompt_claim_add" : "prompt_claim");
  if (waysTo(turn, { kind: "discard" })[0]?.ending) return t("prompt_discard_ends");
  if (!view.deck_size && !view.reshuffles_left) return t("prompt_last_turn");
  return t(view.first_turn ? "prompt_first" : "prompt_lay");
}

/** @param {Own} _view @param {Turn | null} turn @param {() => void} redraw */
function tools(_view, turn, redraw) {
  const canUndo = turn && (turn.held.length || turn.state.can_undo);
  const sort = () => {
    localStorage.sort = localStorage.sort === "rank" ? "suit" : "rank";
    redraw();
  };
  return [
    button(
      "undo",
      t("undo"),
      () => (canUndo ? turn.undo() : toast(t("error_nothing_to_undo"))),
      classes("quiet", !canUndo && "unavailable"),
    ),
    button("sort", t("sort"), sort, "quiet"),
  ];
}

/** The picked cards, with the pile's top card once that is claimed. @param {Own} view @param {Turn} turn */
function question(view, turn) {
  const phase = phaseOf(view, turn);
  if (phase === "draw") return [];
  return [...turn.picked.map((id) => id.split(" ")[0]), ...(phase === "claim" ? view.pile.slice(-1) : [])];
}

/** @param {Scene<Own>} scene @param {number} seat */
function namePlate(scene, seat) {
  const { scores, hand_sizes, table_points } = scene.view;
  return plate(
    scene,
    seat,
    h("b", { class: "score" }, number(scores[seat])),
    t("cards", hand_sizes[seat]),
    t("laid", table_points[seat]),
  );
}

/** @param {Scene<Own>} scene @param {number} seat */
function opponent(scene, seat) {
  const { view, turn } = scene;
  return h(
    "section",
    { class: "seat" },
    namePlate(scene, seat),
    h(
      "div",
      { class: "holdings" },
      h("div", { class: "shown" }, theirHand(view, seat, view.hand_sizes[seat], "small"), melds(view, seat, turn)),
      lastTurn(scene, seat, (entries) => inShort(entries, scene.names)),
    ),
  );
}

/** A turn in a line or two; the log has it whole. @param {Entry[]} entries @param {string[]} names */
function inShort(entries, names) {
  const moves = entries.filter(({ move }) => move !== "draw" || entries.length === 1);
  if (moves.length <= 2 && names.length <= 3) return moves.map((entry) => entryText(entry, names));
  const lays = moves.filter(({ move }) => /^(meld|add)/.test(move));
  const cards = lays.reduce((sum, { onto }) => sum + (onto ? 1 : 3), 0);
  /** @param {Entry} entry @returns {Content} */
  const tell = (entry) => {
    const [verb, name] = entry.move.split(" ");
    if (lays.includes(entry)) return entry === lays[0] && t("short_lay", cards);
    if (verb === "swap") return rich("short_swap", noteText(entry.notes[0], names));
    if (verb === "take") return t("short_take", Number(entry.notes[0].values[0]));
    return verb === "discard" ? rich("short_discard", chip(name)) : entryText(entry, names);
  };
  return moves.map(tell).filter(Boolean);
}

/** @param {Own} view @param {number} seat @param {Turn | null} turn */
function melds(view, seat, turn) {
  const isMine = seat === view.seat;
  const all = view.melds[seat].map((meld, index) => {
    const kind = !isMine && cardsOf(meld.join(" ")).includes("*") ? "swap" : "add";
    const attributes = {
      class: "meld",
      "data-key": `meld-${seat}-${index}`,
      tabindex: !isMine && kind === "add" && -1,
    };
    return spot(turn, { kind, seat, meld: index }, attributes, fan(`melds-${seat}`, isMine ? "medium" : "small", meld));
  });
  const room = { class: "empty", "data-key": "new-meld", "aria-label": t("new_meld") };
  const hasRoom = isMine && !(view.hands && all.length);
  return h(
    "div",
    { class: "melds" },
    all,
    hasRoom && spot(turn, { kind: "meld" }, room, all.length ? "+" : t("no_melds")),
  );
}

/**
 * A place on the table that takes the picked cards, or says why it does not.
 * @param {Turn | null} turn @param {Partial<Place>} place @param {Record<string, unknown>} attributes @param {Content} content
 */
function spot(turn, place, attributes, content) {
  const onclick = () => turn && lay(turn, place);
  const look = classes(attributes.class, waysTo(turn, place).length && "target");
  return h(
    "button",
    { ...attributes, type: "button", class: look, disabled: !turn, onclick, ondrop: onclick },
    content,
  );
}

/** @param {Own} view @param {Turn | null} turn */
function middle(view, turn) {
  const phase = phaseOf(view, turn);
  /** @param {string} key @param {number} size @param {unknown} isOpen @param {(turn: Turn) => unknown} act @param {Content} cards */
  const stack = (key, size, isOpen, act, cards) =>
    h(
      "div",
      { class: `stack ${key}` },
      h(
        "button",
        {
          type: "button",
          class: classes("heap", isOpen && "target"),
          "data-key": key,
          "aria-label": t(key),
          disabled: !turn,
          onclick: () => turn && act(turn),
          ondrop: turn && key === "pile" ? () => lay(turn, { kind: "discard" }) : null,
        },
        cards,
      ),
      h("span", { class: "label" }, t(key), " ", h("b", {}, size)),
    );
  const pile = view.pile.map((name, i) => card(name, { picked: phase === "claim" && i === view.pile.length - 1 }));
  /** @param {Turn} turn */
  const onPile = (turn) =>
    turn.held.length ? turn.undo() : phase === "draw" ? take(view, turn) : lay(turn, { kind: "discard" });
  const pileIsOpen = turn?.legal.includes("take") || waysTo(turn, { kind: "discard" }).length;
  return h(
    "div",
    { class: "middle" },
    stack(
      "deck",
      view.deck_size,
      turn?.legal.includes("draw"),
      drawCard,
      card(BACK, { look: !view.deck_size && "spent" }),
    ),
    stack("pile", view.pile.length, pileIsOpen, onPile, fan("pile", "spread", pile)),
  );
}

/** @param {Own} view @param {{name: string, id: string}} which @param {Turn | null} turn */
function handCard(view, { name, id }, turn) {
  // The pile's top card is part of every move that takes the pile, which says nothing of its twin in the hand.
  const claimed = phaseOf(view, turn) === "claim" ? view.pile.slice(-1) : [];
  /** @param {string} move */
  const lays = (move) => !move.startsWith("discard") && without(cardsOf(move), claimed).includes(name);
  // Nearly everything can be laid with a joker, so only mark what needs none, or must be laid now.
  const moves = turn?.legal.filter((move) => name === "*" || claimed.length || !move.includes("*")) ?? [];
  const look = classes(moves.some(lays) && "playable", id === `${view.drawn} 0` && "fresh");
  if (!turn) return card(name, { look });
  const picked = turn.picked.includes(id);
  const onclick = () =>
    turn.pick(picked ? turn.picked.filter((it) => it !== id) : [...turn.picked, id].slice(-14 + turn.held.length));
  return card(name, { look, picked, key: `card-${id}`, onclick });
}

/** @param {Turn} turn */
function drawCard(turn) {
  if (turn.held.length) turn.hold([], []);
  return turn.play(["draw"]);
}

/** A take that is not legal is sent as it is, for the game to name the rule. @param {Own} view @param {Turn} turn */
const take = (view, turn) =>
  turn.legal.includes("take")
    ? turn.hold(["take"], view.hand.length > 1 ? turn.picked.slice(-13) : [])
    : turn.play(["take"]);

/** @param {Turn} turn @param {Partial<Place>} place */
function lay(turn, place) {
  return turn.act(async ({ ways, blocked }) => {
    const found = ways.filter((way) => isAt(way, place));
    const refusal = blocked.find((it) => isAt(it, place)) ?? blocked.findLast((it) => it.kind === place.kind);
    if (!found.length) return toast([ruleText(refusal?.rule), " ", refusal?.instead && noteText(refusal.instead, [])]);
    const way = found.length === 1 ? found[0] : await choose(found);
    if (!way) return;
    const isSurprise = way.ending && way.ending !== "went_out";
    if (isSurprise && !(await confirmed(t("ends_round"), t(`warning_${way.ending}`), t("play_anyway"), "of-turn")))
      return;
    await turn.play(way.moves);
  });
}

/** @param {Way[]} ways @returns {Promise<Way | null>} */
function choose(ways) {
  const title = ways.some((way) => way.moves.join().includes("*")) ? "which_joker" : "which_meld";
  return ask(
    (answer) => [
      h("h2", {}, t(title)),
      h(
        "div",
        { class: "melds choices scrolls" },
        ways.map((way) =>
          h("button", { type: "button", class: "meld", onclick: () => answer(way) }, fan(null, "medium", way.cards)),
        ),
      ),
      h(
        "div",
        { class: "buttons" },
        button("cancel", t("cancel"), () => answer(null)),
      ),
    ],
    "choice of-turn",
  );
}

/** @param {Own} view @param {Result} last @returns {Own} */
function shown(view, { round, hands, melds, pile, table_points }) {
  const hand_sizes = hands.map((hand) => hand.length);
  return {
    ...view,
    round,
    hands,
    hand: hands[view.seat],
    hand_sizes,
    melds,
    pile,
    table_points,
    drawn: null,
    phase: "shown",
    to_move: null,
  };
}

/** @param {Own} view */
const subtitle = (view) =>
  `${t("to_target", Number(view.settings.target))} · ${t("reshuffles_left", view.reshuffles_left)}`;

/** @type {GameView<Own, Result>} */
export default { emblem: ["JS", "QS", "*"], howToPlay, subtitle, draw, controls, tools, question, shown, result };
