// A match in progress: sending the player's moves, and showing everyone's one at a time.

import { call, complain, start } from "./api.js";
import { moveText } from "./cards.js";
import { button, classes, h, percent, show, toast } from "./dom.js";
import games from "./games/index.js";
import { language, seatNames, t } from "./language.js";
import { glide } from "./motion.js";
import { roundResult, winnersText } from "./result.js";

const PACES = { slow: 1700, normal: 950, fast: 400, instant: 0 }; // Milliseconds a move.
const pace = () => PACES[localStorage.pace] ?? PACES.normal;
const sleep = (time) => time && new Promise((resolve) => setTimeout(resolve, time));

export class Table {
  picked = [];
  answer = null; // What the server says the picked cards can do.
  hint = null;
  isBusy = true;

  constructor(root, id) {
    Object.assign(this, { root, id });
  }

  get legal() {
    return this.state.legal;
  }

  async open() {
    const { before, ...rest } = await call(`matches/${this.id}/open`, {});
    this.state = before;
    this.game = games[before.view.game];
    this.showPosition(before.shows_round ? shownTable(before.view, before.view.last_round) : before.view, before.log);
    await this.animate(rest);
  }

  play(moves, keepPicked = []) {
    return this.send("moves", { moves }, keepPicked);
  }

  pick(picked) {
    if (this.isBusy) return;
    this.picked = picked;
    this.answer = null;
    const cards = this.legal.length ? this.game.question(this.view, picked) : null;
    if (cards) this.ask("ways", { cards }, (answer) => this.picked === picked && (this.answer = answer));
    this.render();
  }

  askHint() {
    if (!this.isBusy) this.ask("hint", {}, (hint) => (this.hint = hint));
  }

  /** A question about this position. A move waits for these, or it could overtake one. */
  ask(path, body, keep) {
    const answered = this.post(path, body).then(keep).then(() => this.render(), (error) => this.recover(error));
    this.asking = Promise.all([this.asking, answered]);
  }

  /** Wait until all answers are in. */
  settled() {
    return this.asking;
  }

  post(path, body = {}) {
    return call(`matches/${this.id}/${path}`, { version: this.state.version, ...body });
  }

  async send(path, body, keepPicked = []) {
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      const { version } = this.state;
      await this.settled();
      const reply = await this.post(path, { ...body, version });
      this.hint = null;
      if (path === "continue") this.showPosition(this.state.view, []);
      await this.animate(reply, keepPicked);
    } catch (error) {
      this.isBusy = false;
      this.recover(error);
    }
  }

  recover(error) {
    if (error.status !== 409) return complain(error);
    toast(t("moved_on"));
    this.isBusy = true;
    this.open().catch(complain);
  }

  async animate({ frames, state }, keepPicked = []) {
    const isMine = (frame) => frame.seat === state.view.seat;
    for (const frame of frames) {
      await sleep(isMine(frame) ? 0 : pace());
      if (!this.root.isConnected) return;
      // After a round's last move the view is of the next deal, which should wait for the result.
      const view = frame.ends_round ? shownTable(this.view, frame.view.last_round) : frame.view;
      this.showPosition(view, [...this.log, frame]);
      await sleep(frame.ends_round ? 1.3 * pace() : isMine(frame) ? pace() / 3 : 0);
    }
    this.state = state;
    this.isBusy = false;
    if (!state.shows_round) this.view = state.view;
    this.pick(keepPicked);
    if (this.legal.length) this.root.querySelector(".mine").scrollIntoView({ block: "nearest", behavior: pace() ? "smooth" : "instant" });
  }

  showPosition(view, log) {
    Object.assign(this, { view, log });
    glide(this.root, Math.min(pace() / 3, 400), () => this.render());
  }

  /** The parts that outlive a move, so that an open menu is not closed by the opponents' play. */
  build() {
    const choices = Object.keys(PACES).map((name) => h("option", { value: name, selected: PACES[name] === pace() }, t(`pace_${name}`)));
    const onchange = (event) => (localStorage.pace = event.target.value);
    const [felt, heading, log] = [h("div", { class: "felt" }), h("h2"), h("ol", { class: "log", "aria-label": t("log") })];
    const side = h("aside", { class: "side" }, heading, h("label", { class: "field" }, t("pace"), h("select", { onchange }, choices)), log);
    const table = h("div", { class: classes("table", this.view.game, `seats-${this.state.agents.length}`) }, felt, side);
    this.parts = { table, felt, heading, log, overlay: h("div"), language };
    show(this.root, table, this.parts.overlay);
  }

  render() {
    if (!this.view) return;
    if (this.parts?.language !== language) this.build();
    const { table, felt, heading, log, overlay } = this.parts;
    const names = seatNames(this.state.agents);
    const turn = !this.isBusy && this.legal.length ? this : null;
    table.inert = !this.isBusy && this.state.shows_round;
    table.dataset.version = this.isBusy ? "" : this.state.version;
    show(felt, this.game.draw(this.view, names, turn), this.actions(names, turn));
    show(heading, t("round", this.view.round), h("small", {}, this.game.subtitle(this.view)));
    show(log, this.log.map((entry) => h("li", {}, logLine(names, entry))).reverse());
    show(overlay, table.inert && this.result(names));
    const next = overlay.querySelector(".primary") ?? felt.querySelector(".heap.target, .hand button, .actions .primary");
    if (table.inert || document.activeElement === document.body) next?.focus({ preventScroll: true });
  }

  actions(names, turn) {
    if (!turn) {
      const last = this.log.at(-1);
      const line = last ? logLine(names, last) : t("turn_of", names[this.view.to_move]);
      return h("div", { class: "actions" }, h("p", { class: "prompt" }, line), h("div", { class: "buttons" }));
    }
    const { prompt, buttons, extras } = this.game.controls(this.view, turn);
    return h("div", { class: "actions" },
      this.hint ? hintBox(this.hint) : h("p", { class: "prompt mine-now" }, prompt),
      h("div", { class: "buttons" }, buttons, button("hint", t("hint"), () => this.askHint(), "quiet"), extras));
  }

  result(names) {
    const { view, agents } = this.state;
    const opponents = [...agents.slice(view.seat + 1), ...agents.slice(0, view.seat)];
    const again = () => start("matches", { game: view.game, rules: view.settings, opponents });
    const buttons = view.is_over ? [
      h("a", { class: "button", "data-key": "review", href: `#/review/matches/${this.id}` }, t("review")),
      button("rematch", t("rematch"), () => start(`matches/${this.id}/rematch`, { seat: view.seat })),
      button("again", t("play_again"), again, "primary"),
    ] : button("continue", t("next_round"), () => this.send("continue"), "primary");
    return h("div", { class: "veil" }, h("div", { class: "sheet", role: "dialog", "aria-label": t("round", view.last_round.round) },
      view.is_over && h("h2", {}, view.winners.includes(view.seat) ? t("you_win") : winnersText(view, names)),
      roundResult(view, view.last_round, names),
      h("div", { class: "buttons" }, buttons)));
  }
}

/** The table as it lay when the round ended, with the hands turned up. */
function shownTable(view, last) {
  const { round, hands, melds, pile, pot, table_points } = last;
  const worth = last.worths?.[view.seat];
  const hand_sizes = hands.map((hand) => hand.length);
  return { ...view, round, hands, hand: hands[view.seat], hand_sizes, melds, pile, pot, table_points, worth, to_move: null };
}

export const logLine = (names, { seat, move }) => [h("b", {}, `${names[seat]}:`), " ", moveText(move)];

function hintBox({ moves, chance }) {
  return h("div", { class: "hint" },
    h("b", {}, t("hint_moves")),
    moves.filter((it, i) => !i || it.share >= 0.01).map((it) => h("span", {}, moveText(it.move), h("small", {}, ` ${percent(it.share)}`))),
    chance != null && h("b", {}, t("hint_chance", percent(chance))));
}
