// A match in progress: sending the player's moves, and showing everyone's one at a time.

import { allowDragging } from "../cards/dragging.js";
import { fit, glide, reveal } from "../cards/motion.js";
import { logLine, news } from "../cards/moves.js";
import { apartMark } from "../lobby/history.js";
import { call, complain, Refusal, refreshSession } from "../page/api.js";
import { button, classes, closeDialogs, find, h, hideToast, show, sleep } from "../page/dom.js";
import { deadEnd, menu, notice } from "../page/forms.js";
import { t } from "../page/language.js";
import { seatNames } from "../page/names.js";
import { usesKeyboard } from "../page/presses.js";
import { capitalised, isVariant } from "../page/variants.js";
import { drawTable, loadGame } from "./games.js";
import { Live } from "./live.js";
import { idleControls, resultSheet, waitingRoom } from "./pauses.js";
import { scorePad } from "./score-pad.js";
import { latestTurns } from "./seats.js";
import { Turn } from "./turn.js";

/** @type {Record<string, number>} Milliseconds for an agent's move. */
const PACES = { slow: 1700, normal: 950, fast: 400, instant: 0 };
const paceName = () => (Object.hasOwn(PACES, localStorage.pace) ? localStorage.pace : "normal");
const pace = () => (document.hidden ? 0 : PACES[paceName()]);

export class Table {
  /** @type {State | null} */
  state = null;
  /** @type {View | null} What is on the screen, which is behind `state` while moves are shown. */
  view = null;
  /** @type {Entry[]} */
  log = [];
  /** @type {Entry[][]} By round, the moves that this screen has shown. */
  logs = [];
  /** @type {GameView | null} */
  game = null;
  /** @type {Turn | null} */
  turn = null;
  /** @type {Live | null} */
  live = null;
  /** @type {Update[]} */
  updates = [];
  /** Settles once all of `updates` have been shown. */
  showing = Promise.resolve();
  /** @type {Problem | null} */
  refusal = null;
  /** @type {((state: State, scene: Scene) => Content) | null} Draws the dialog that keeps up with the play. */
  sheet = null;
  /** The round whose result the player has put aside, to look at the table. */
  asideRound = 0;
  isConnected = false;
  isSending = false;
  sentVersion = 0;

  /** @param {HTMLElement} root @param {string} id */
  constructor(root, id) {
    this.root = root;
    this.id = id;
    allowDragging(root);
  }

  get topic() {
    return this.state ? { game: this.state.game, rules: this.state.rules } : undefined;
  }

  get showsKeptSeats() {
    return this.state?.has_sequel;
  }

  get isBusy() {
    const isMoving = this.updates.some((it) => it.frames.length);
    return !this.isConnected || this.isSending || isMoving || (this.state?.version ?? 0) < this.sentVersion;
  }

  /** Whether the player has asked for the result, so that moves still to be shown are not. */
  get isSkipped() {
    return Boolean((this.updates.at(-1)?.state ?? this.state)?.is_skipped);
  }

  /** Whether the screen has come to the end of a round that the player has not moved on from. */
  get showsResult() {
    return Boolean(this.state?.shows_round) && this.view?.round === this.state?.view?.last_round?.round;
  }

  /** @param {boolean} isAside */
  putAside(isAside) {
    this.asideRound = isAside ? (this.view?.round ?? 0) : 0;
    this.render();
  }

  async open() {
    await this.post("join");
    await new Promise((resolve, reject) => {
      this.live = new Live(this.id, {
        update: (update) => this.receive(update).then(resolve, reject),
        lost: () => this.loseConnection().catch(reject),
        refused: (problem) => {
          reject(new Refusal(problem));
          this.refuse(problem);
        },
      });
    });
  }

  close() {
    this.live?.close();
  }

  /** A browser is not told why a connection was refused, so a table that never opened asks by other means. */
  async loseConnection() {
    this.isConnected = false;
    this.render();
    if (this.state) return;
    await refreshSession().catch((error) => {
      this.close();
      throw error;
    });
  }

  /** @param {Problem} problem */
  refuse(problem) {
    this.close();
    this.refusal = problem;
    this.render();
  }

  /** @param {string} path */
  post(path, body = {}) {
    return call(`matches/${this.id}/${path}`, body);
  }

  /** What it does to the table arrives over the live connection. @param {string} path */
  async send(path, body = {}) {
    if (this.isSending) return;
    this.isSending = true;
    hideToast();
    this.render();
    try {
      this.sentVersion = (await this.post(path, body))?.version ?? 0;
    } catch (error) {
      this.recover(error);
    }
    this.isSending = false;
    this.render();
  }

  /** @param {unknown} error */
  recover(error) {
    if (error instanceof Refusal && error.key === "moved_on") this.live?.connect();
    complain(error);
  }

  /** @param {Update} update */
  receive(update) {
    this.isConnected = true;
    if (this.updates.push(update) === 1) this.showing = this.showUpdates();
    return this.showing;
  }

  async showUpdates() {
    this.game ??= await loadGame(this.updates[0].state.game);
    while (this.updates.length && this.root.isConnected) {
      const { frames, state } = this.updates[0];
      // Someone who is out may still be reading a result while the others play on.
      for (const frame of this.state?.shows_round && state.shows_round ? [] : frames) await this.animate(frame, state);
      this.updates.shift();
      this.adopt(state);
    }
  }

  /** People's moves are shown as they are made, and agents' at the chosen pace. @param {Frame} frame @param {State} state */
  async animate({ entry, view, ends_round }, state) {
    if (this.isSkipped) return;
    const isAgents = state.seats[entry.seat].kind === "agent" || state.stood_in.includes(entry.seat);
    await sleep(isAgents ? pace() : 0);
    // After a round's last move the view is of the next deal, which should wait for the result.
    const shown = ends_round && view.last_round && this.game?.shown(this.view ?? view, view.last_round);
    this.showPosition(shown || view, [...this.log.filter((it) => it.round === entry.round), entry]);
    await sleep(ends_round ? 1.3 * pace() : isAgents ? 0 : pace() / 4);
  }

  /** @param {State} state */
  adopt(state) {
    const { view, version } = state;
    this.state = state;
    if (this.turn?.state.version === version && state.legal.length) this.turn.state = state;
    else {
      closeDialogs("dialog.of-turn");
      this.turn = state.legal.length ? new Turn(this, state, this.turn) : null;
    }
    const result = state.shows_round && view?.last_round;
    const lay = result && this.view?.round === result.round ? this.view : view;
    this.showPosition((result && lay && this.game?.shown(lay, result)) || view, state.log);
    if (this.turn && !this.turn.asking) this.turn.pick(this.turn.picked);
  }

  /** @param {View | null} view @param {Entry[]} log */
  showPosition(view, log) {
    const mover = log.at(-1)?.number !== this.log.at(-1)?.number && log.at(-1);
    this.view = view;
    this.log = log;
    if (view) this.logs[view.round] = log;
    glide(this.root, Math.min(pace() / 3, 400), () => {
      this.render();
      if (mover) reveal(this.root, mover.seat);
    });
  }

  render() {
    const { state, view, game } = this;
    if (this.refusal) return show(this.root, deadEnd(new Refusal(this.refusal).message));
    if (!state || !game) return;
    const offline = h("p.offline", { role: "status", hidden: this.isConnected }, t("reconnecting"));
    if (!view) return show(this.root, waitingRoom(this, state), offline);
    const scene = this.scene(state, view);
    const showsResult = this.showsResult && this.asideRound !== view.round;
    const status = [
      isVariant(view.game) && `${capitalised(view.game)} · `,
      h("b", t("round", view.round)),
      view.to_move !== null && ` · ${game.subtitle(view)}`,
      apartMark(state.why_apart),
    ];
    const side = [h("div.slot", scene.turn?.hintBox(scene.names)), this.history(scene)];
    const attributes = { inert: showsResult, "data-version": this.isBusy ? "" : state.version };
    const table = drawTable(scene, attributes, { status, actions: this.actions(state, game, scene), side });
    show(this.root, table, offline, showsResult && resultSheet(this, state, scene.names));
    show(find("dialog .live"), this.sheet?.(state, scene));
    fit(this.root, view.round);
    this.placeFocus(showsResult);
  }

  /** @param {State} state @param {View} view @returns {Scene} */
  scene(state, view) {
    const isMoving = this.updates.some((it) => it.frames.length);
    /** @param {number} seat */
    const remark = (seat) =>
      state.stood_in.includes(seat) ? t("stood_in") : state.away.includes(seat) ? t("away") : "";
    return {
      view,
      names: seatNames(state.seats),
      turn: this.isBusy ? null : this.turn,
      awaited: isMoving ? [view.to_move ?? -1] : state.awaited,
      remarks: state.seats.map((_, seat) => remark(seat)),
      recent: latestTurns(this.log),
      redraw: () => this.render(),
    };
  }

  /** @param {State} state @param {GameView} game @param {Scene} scene */
  actions(state, game, scene) {
    const { view, turn } = scene;
    const { prompt, buttons } = turn ? game.controls(view, turn) : idleControls(this, state, scene);
    /** @type {Table["sheet"]} */
    const pad = (state, { view, names }) => scorePad(state, names, view.round - Number(view.to_move !== null));
    return h(
      "div.actions",
      h("p.prompt", { class: turn && "mine-now", role: "status" }, prompt),
      h("div.buttons.moves", buttons),
      h(
        "div.buttons.tools",
        game.tools?.(view, turn, () => this.render()),
        state.may_hint && button("hint", t("hint"), () => turn?.askHint(), classes("quiet", !turn && "unavailable")),
        button("pad", t("pad"), () => this.openSheet("pad", pad), "quiet"),
        button("log", t("log"), () => this.openSheet("log", (_, scene) => this.history(scene)), "quiet on-phones"),
      ),
    );
  }

  /** The pace, and the moves of this round and the one before, latest first. @param {Scene} scene */
  history({ view, names }) {
    /** @param {string} name */
    const setPace = (name) => localStorage.setItem("pace", name);
    /** @param {Entry[]} log */
    const lines = (log) => log.map((entry) => h("li", logLine(entry, names), news([entry], names))).reverse();
    const earlier = this.logs[view.round - 1];
    return [
      menu("pace", t("pace"), Object.keys(PACES), paceName(), (name) => t(`pace_${name}`), setPace),
      h(
        "ol.log",
        { "aria-label": t("log") },
        lines(this.log),
        earlier && [h("li.earlier", t("round", view.round - 1)), lines(earlier)],
      ),
    ];
  }

  /** @param {string} key @param {Table["sheet"]} draw */
  openSheet(key, draw) {
    notice(`of-${key}`, t(key), h("div.live.scrolls"));
    this.sheet = draw;
    this.render();
  }

  /** Give the keyboard a place to start from, if the last one is gone. @param {boolean} showsResult */
  placeFocus(showsResult) {
    const active = document.activeElement;
    if (!showsResult && !usesKeyboard) return;
    if (active !== document.body && !(showsResult && active?.closest(".table"))) return;
    const start = this.turn?.legal.length === 1 ? ".moves .primary" : ".deck .target, .hand button, .moves .primary";
    find(showsResult ? ".sheet .primary" : start, this.root)?.focus({ preventScroll: true });
  }
}
