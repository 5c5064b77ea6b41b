// The Duizenden table. The server works out what picked cards can do; this file asks and draws.

import { BACK, card, fan, sorted } from "../cards.js";
import { ask, button, classes, h, toast } from "../dom.js";
import { confirmed } from "../forms.js";
import { number, rich, t } from "../language.js";
import { entryText, noteText } from "../moves.js";
import { chapter, example } from "../rules.js";
import { headlines, lastTurn, others, plate, theirHand } from "../seats.js";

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

/** @param {Place} it @param {Partial<Place>} place */
const isAt = (it, { kind, seat, meld }) =>
  it.kind === kind && (meld === undefined || (it.seat === seat && it.meld === meld));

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
      theirHand(view, seat, view.hand_sizes[seat], "small tight"),
      melds(view, seat, turn),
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
    if (lays.includes(entry)) return entry === lays[0] && t("lay_many", cards);
    return entry.move.startsWith("swap") ? rich("lay_joker", noteText(entry.notes[0], names)) : entryText(entry, names);
  };
  return moves.map(tell).filter(Boolean);
}

/** @param {Own} view @param {number} seat @param {Turn | null} turn */
function melds(view, seat, turn) {
  const isMine = seat === view.seat;
  const all = view.melds[seat].map((meld, index) => {
    const cards = fan(`melds-${seat}`, isMine ? "medium" : "small", meld);
    const isTarget = phaseOf(view, turn) !== "draw" && (isMine || meld.some((name) => name[0] === "*"));
    if (!turn || !isTarget) return h("span", { class: "meld" }, cards);
    const place = { kind: isMine ? "add" : "swap", seat, meld: index };
    const onclick = () => lay(turn, place);
    return h(
      "button",
      {
        type: "button",
        class: classes("meld", waysTo(turn, place).length && "target"),
        "data-key": `meld-${seat}-${index}`,
        onclick,
      },
      cards,
    );
  });
  return h("div", { class: "melds" }, all, isMine && !all.length && h("span", { class: "empty" }, t("no_melds")));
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
        },
        cards,
      ),
      h("span", { class: "label" }, `${t(key)} · ${size}`),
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
  /** @param {string} move */
  const lays = (move) =>
    !move.startsWith("discard") && (name === "*" ? move.includes("*") : move.split(" ").includes(name));
  // Nearly everything can be laid with a joker, so only mark what needs none, or must be laid now.
  const moves =
    turn?.legal.filter((move) => name === "*" || phaseOf(view, turn) === "claim" || !move.includes("*")) ?? [];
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
    if (!found.length) return toast(t(`rule_${refusal?.rule}`));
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

/** @param {Result} last @param {string[]} names @param {number[]} seats */
function result(last, names, seats) {
  /** @param {string} label @param {Content} cards @param {string} points */
  const line = (label, cards, points) =>
    h(
      "div",
      { class: "line" },
      h("span", { class: "label" }, t(label)),
      h("span", { class: "melds" }, cards),
      h("b", {}, points),
    );
  /** @param {number} seat */
  const heading = (seat) =>
    h(
      "h3",
      {},
      names[seat],
      h(
        "span",
        { class: "sum" },
        `${last.points[seat] < 0 ? "" : "+"}${number(last.points[seat])} · ${t("total")} `,
        h("b", {}, number(last.scores[seat])),
      ),
    );
  // With many players the cards take scrolling, so the standing comes first.
  const ranked = seats.toSorted((a, b) => last.scores[b] - last.scores[a]);
  return [
    seats.length > 2 && h("section", { class: "tally standing" }, ranked.map(heading)),
    seats.map((seat) =>
      h(
        "section",
        { class: "tally" },
        heading(seat),
        line(
          "on_table",
          last.melds[seat].map((meld) => fan(null, "small", meld)),
          `+${last.table_points[seat]}`,
        ),
        line("in_hand", fan(null, "small", sorted(last.hands[seat])), number(-last.hand_points[seat] || 0)),
      ),
    ),
  ];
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

/** @param {Rules} rules */
const howToPlay = (rules) => [
  chapter(
    "d_goal",
    [example("2C 9D", "5"), example("TS KH", "10"), example("AD", "20"), example("*", "25"), example("QS", "100")],
    String(rules.target),
  ),
  chapter("d_turn"),
  chapter("d_melds", [
    example("5H 6H 7H", t("a_run")),
    example("9C 9D 9S", t("a_set")),
    example("JC *QC KC AC", t("with_joker")),
  ]),
  chapter("d_pile"),
  chapter("d_jokers"),
  chapter("d_queen"),
  chapter("d_end", [example("8C 8H", t("a_last_pair"))]),
  chapter("d_marks", [
    example([card("4D", { look: "playable" })], t("green_dot")),
    example([card("7S", { look: "fresh" })], t("blue_card")),
  ]),
];

/** @param {Own} view */
const subtitle = (view) =>
  `${t("to_target", Number(view.settings.target))} · ${t("reshuffles_left", view.reshuffles_left)}`;

/** @type {GameView<Own, Result>} */
export default { emblem: ["JS", "QS", "*"], howToPlay, subtitle, draw, controls, tools, question, shown, result };
