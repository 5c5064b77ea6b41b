// The Duizenden table. The server works out what picked cards can do; this file asks and draws.

import { arranged, arranging, forgetOrder } from "../cards/arranging.js";
import { BACK, card, chip, fan, sorted } from "../cards/cards.js";
import { cardsOf, entryText, noteText, without } from "../cards/moves.js";
import { ask, button, classes, h, toast } from "../page/dom.js";
import { confirmed } from "../page/forms.js";
import { number, rich, t } from "../page/language.js";
import { ruleText } from "../page/variants.js";
import { headlines, lastTurn, opponents, plate, theirHand } from "../table/seats.js";
import { howToPlay, result } from "./duizenden-sheets.js";

/**
 * @typedef {{melds: string[][][], pile: string[], table_points: number[]}} Laid
 * @typedef {View & Laid & {phase: string, first_turn: boolean, hand: string[], drawn: string | null, deck_size: number, reshuffles_left: number, hand_sizes: number[], known: string[][]}} Own
 * @typedef {RoundResult & Laid & {hand_points: number[], points: number[]}} Result
 */

/** Each card of the hand with an id that tells twins apart, and stays as the hand is sorted. @param {Own} view */
const myHand = (view) =>
  arranged(view, sorted(view.hand, localStorage.sort === "rank")).map((name, i, hand) => ({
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
    opponents(scene, (seat) => opponent(scene, seat)),
    h("div.centre", headlines(scene), middle(view, turn)),
    h(
      "div.mine",
      { drops: turn && { deck: () => drawCard(turn), pile: () => claim(view, turn) } },
      melds(scene, view.seat),
      fan(`hand-${view.seat}`, "hand", handCards(scene)),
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

/** @param {Own} view @param {Turn | null} turn @param {() => void} redraw */
function tools(view, turn, redraw) {
  const canUndo = turn && (turn.held.length || turn.state.can_undo);
  const sort = () => {
    if (!forgetOrder(view)) localStorage.sort = localStorage.sort === "rank" ? "suit" : "rank";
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
    h("b.score", number(scores[seat])),
    t("cards", hand_sizes[seat]),
    t("laid", table_points[seat]),
  );
}

/** @param {Scene<Own>} scene @param {number} seat */
function opponent(scene, seat) {
  const { view } = scene;
  return h(
    "section.seat",
    { "data-seat": seat },
    namePlate(scene, seat),
    h(
      "div.holdings",
      h("div.shown", theirHand(view, seat, view.hand_sizes[seat], "small"), melds(scene, seat)),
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

/** @param {Scene<Own>} scene @param {number} seat */
function melds(scene, seat) {
  const { view, recent } = scene;
  const isMine = seat === view.seat;
  const news = recent.filter((it) => it.seat !== view.seat || it.seat === recent.at(-1)?.seat);
  const all = view.melds[seat].map((meld, index) => {
    const kind = !isMine && cardsOf(meld.join(" ")).includes("*") ? "swap" : "add";
    const attributes = {
      class: "meld",
      "data-key": `meld-${seat}-${index}`,
      tabindex: !isMine && kind === "add" && -1,
    };
    const laid = news.filter((it) => it.meld?.join() === `${seat},${index}`).flatMap((it) => it.move.split(" "));
    const cards = meld.map((name) => card(name, { look: laid.includes(name) && "fresh" }));
    const content = fan(`melds-${seat}`, isMine ? "medium" : "small", cards);
    return spot(scene, { kind, seat, meld: index }, attributes, content);
  });
  const room = { class: "empty", "data-key": "new-meld", "aria-label": t("new_meld") };
  const hasRoom = isMine && !(view.hands && all.length);
  return h("div.melds", all, hasRoom && spot(scene, { kind: "meld" }, room, all.length ? "+" : t("no_melds")));
}

/**
 * A place on the table that takes the picked cards, or says why it does not.
 * @param {Scene<Own>} scene @param {Partial<Place>} place @param {Record<string, unknown>} attributes @param {Content} content
 */
function spot({ view, turn }, place, attributes, content) {
  const onclick = () => turn && lay(turn, place);
  const look = classes(attributes.class, waysTo(turn, place).length && "target");
  const drops = turn && { hand: onclick, pile: place.seat === view.seat && (() => claim(view, turn, place)) };
  return h("button", { ...attributes, class: look, disabled: !turn, onclick, drops }, content);
}

/** @param {Own} view @param {Turn | null} turn */
function middle(view, turn) {
  const phase = phaseOf(view, turn);
  /** @param {string} key @param {number} size @param {unknown} isOpen @param {Content} cards @param {object} handlers */
  const stack = (key, size, isOpen, cards, handlers) => {
    const top = key === "deck" ? [BACK] : view.pile.slice(-1);
    const lift = turn && phase !== "lay" && top.length > 0 ? () => ({ from: key, cards: top }) : null;
    const look = classes("heap", isOpen && "target", lift && "lifts");
    const attributes = { class: look, "data-key": key, "aria-label": t(key), disabled: !turn, lift };
    return h(
      "div",
      { class: `stack ${key}` },
      h("button", { ...attributes, ...handlers }, cards),
      h("span.label", t(key), " ", size >= 0 && h("b", size)),
    );
  };
  const pile = view.pile.map((name, i) => card(name, { picked: phase === "claim" && i === view.pile.length - 1 }));
  const pileIsOpen = turn?.legal.includes("take") || waysTo(turn, { kind: "discard" }).length;
  return h(
    "div.middle",
    stack("deck", view.deck_size, turn?.legal.includes("draw"), card(BACK, { look: !view.deck_size && "spent" }), {
      onclick: () => turn && drawCard(turn),
    }),
    stack("pile", view.pile.length, pileIsOpen, fan("pile", "spread", pile), {
      onclick: () => turn && pressPile(view, turn),
      drops: turn && { hand: () => dropOnPile(view, turn) },
    }),
  );
}

/** @param {Own} view @param {Turn} turn */
function pressPile(view, turn) {
  const phase = phaseOf(view, turn);
  if (phase === "draw") return take(view, turn);
  if (phase === "lay") return lay(turn, { kind: "discard" }, true);
  return turn.picked.length > 1 || view.hand.length === 1 ? claim(view, turn) : toast(t("top_is_picked"));
}

/** Before the draw, cards that are dropped on the pile are meant to go with its top card. @param {Own} view @param {Turn} turn */
async function dropOnPile(view, turn) {
  const phase = phaseOf(view, turn);
  if (phase === "lay") return lay(turn, { kind: "discard" }, true);
  const isOneCard = turn.picked.length === 1;
  if (isOneCard && phase === "draw" && !turn.legal.includes("take")) return toast(t("rule_draw_first"));
  await claim(view, turn);
  return isOneCard && "stays";
}

/** Take the pile, and lay its top card at once if the cards for that are picked. @param {Own} view @param {Turn} turn @param {Partial<Place>} [place] */
async function claim(view, turn, place) {
  if (phaseOf(view, turn) === "draw") await take(view, turn);
  if (phaseOf(view, turn) !== "claim") return;
  if (view.hand.length > 1) return turn.picked.length > 1 && lay(turn, { kind: "meld" });
  turn.pick([]);
  return lay(turn, place ?? { kind: "add" });
}

/** A card that is dragged takes the picked ones along. @param {Scene<Own>} scene */
function handCards(scene) {
  const { view, turn } = scene;
  const [hand, picks] = [myHand(view), turn?.picked ?? []];
  const names = hand.map((it) => it.name);
  // The pile's top card is part of every move that takes the pile, which says nothing of its twin in the hand.
  const claimed = phaseOf(view, turn) === "claim" ? view.pile.slice(-1) : [];
  const layings = (turn?.legal ?? []).filter((move) => !move.startsWith("discard"));
  return hand.map(({ name, id }, at) => {
    // Nearly everything can be laid with a joker, so only mark what needs none, or must be laid now.
    const moves = layings.filter((move) => name === "*" || claimed.length || !move.includes("*"));
    const isPlayable = moves.some((move) => without(cardsOf(move), claimed).includes(name));
    const look = classes(isPlayable && "playable", id === `${view.drawn} 0` && "fresh");
    const picked = picks.includes(id);
    const withThis = picked ? picks : [...picks, id].slice(-14 + claimed.length);
    const lift = () => {
      const places = [...hand.keys()].filter((i) => withThis.includes(hand[i].id));
      return { from: "hand", cards: places.map((i) => names[i]), places, putBack: turn?.lift(withThis) };
    };
    const dragging = scene.redraw && { lift, drops: { hand: arranging(scene, names, at) } };
    const onclick = turn ? () => turn.pick(picked ? without(picks, [id]) : withThis) : undefined;
    return card(name, { look, picked, key: `card-${id}`, onclick, ...dragging });
  });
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

/** @param {Turn} turn @param {Partial<Place>} place @param {boolean} mayBeSlip The pile is near the melds, and easily hit. */
function lay(turn, place, mayBeSlip = false) {
  return turn.act(async ({ ways, blocked }) => {
    const found = ways.filter((way) => isAt(way, place));
    const refusal = blocked.find((it) => isAt(it, place)) ?? blocked.findLast((it) => it.kind === place.kind);
    if (!found.length) return toast([ruleText(refusal?.rule), " ", refusal?.instead && noteText(refusal.instead, [])]);
    const way = found.length === 1 ? found[0] : await choose(found);
    if (!way) return;
    const isSurprise = way.ending && way.ending !== "went_out";
    if (isSurprise && !(await confirmed(t("ends_round"), t(`warning_${way.ending}`), t("play_anyway"), "of-turn")))
      return;
    const isWaste = way.kind === "discard" && !way.ending && (way.cards[0] === "*" || (mayBeSlip && ways.length > 1));
    const warning = t(way.cards[0] === "*" ? "warning_joker" : "warning_fits");
    if (isWaste && !(await confirmed(t("really_discard"), warning, t("do_discard"), "of-turn"))) return;
    await turn.play(way.moves);
  });
}

/** @param {Way[]} ways @returns {Promise<Way | null>} */
function choose(ways) {
  const title = ways.some((way) => way.moves.join().includes("*")) ? "which_joker" : "which_meld";
  return ask(
    (answer) => [
      h("h2", t(title)),
      h(
        "div.melds.choices.scrolls",
        ways.map((way) => h("button", { class: "meld", onclick: () => answer(way) }, fan(null, "medium", way.cards))),
      ),
      h(
        "div.buttons",
        button("cancel", t("cancel"), () => answer(null)),
      ),
    ],
    "choice of-turn",
  );
}

/** After a reload `view` is of the next round, and the size of the deck is not known. @param {Own} view @param {Result} last @returns {Own} */
function shown(view, { round, hands, melds, pile, table_points, scores }) {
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
    scores,
    deck_size: view.round === round ? view.deck_size : -1,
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
