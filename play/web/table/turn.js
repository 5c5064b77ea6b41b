// What the player is doing in one position. It ends with that position, but a hinted way out lasts the turn.

import { cardsOf, lineText, without } from "../cards/moves.js";
import { complain, session } from "../page/api.js";
import { button, h } from "../page/dom.js";
import { confirmed, waiting } from "../page/forms.js";
import { t } from "../page/language.js";
import { advice } from "./advice.js";

export class Turn {
  /** @type {string[]} Which cards are picked, in the game's own terms. */
  picked = [];
  /** @type {string[]} Moves that stay in the page until the one that completes them. */
  held = [];
  /** @type {Ways | null} What the server says that the picked cards can do. */
  answer = null;
  /** @type {Promise<Ways> | null} */
  asking = null;
  /** @type {Hint | "awaited" | null} */
  hint = null;
  /** @type {{line: Step[], round: number, after: number} | null} A hinted way out, and the number of the move before it. */
  plan = null;
  isActing = false;

  /** @param {TurnHost} table @param {State} state @param {Turn | null} previous */
  constructor(table, state, previous) {
    this.table = table;
    this.state = state;
    this.legal = state.legal;
    this.plan = previous?.plan ?? null;
    if (!this.restOfPlan().length) this.plan = null;
  }

  /** @param {string[]} moves */
  play(moves) {
    return this.table.send("moves", { version: this.state.version, moves: [...this.held, ...moves] });
  }

  undo() {
    if (this.held.length) return this.hold([], []);
    return this.table.send("undo", { version: this.state.version });
  }

  /** @param {string[]} moves @param {string[]} picked */
  hold(moves, picked) {
    this.held = moves;
    this.hint = null;
    this.legal = moves.length ? [] : this.state.legal;
    this.pick(picked);
  }

  /** @param {string[]} picked */
  pick(picked) {
    this.picked = picked;
    this.answer = null;
    this.asking = null;
    // A failure is reported when the player acts on these cards, which asks again.
    if (this.question().length) this.ways().catch(() => {});
    this.table.render();
  }

  /** Pick cards for as long as they are dragged. Gives what puts them back. @param {string[]} picked */
  lift(picked) {
    const before = this.picked;
    this.pick(picked);
    return () => this.table.turn === this && !this.table.isBusy && this.pick(before);
  }

  question() {
    return (this.state.view && this.table.game?.question?.(this.state.view, this)) ?? [];
  }

  ways() {
    if (this.asking) return this.asking;
    const asking = this.ask("ways", { cards: this.question() });
    this.asking = asking;
    asking.then(
      (answer) => this.asking === asking && this.take(answer),
      () => this.asking === asking && Object.assign(this, { asking: null }),
    );
    return asking;
  }

  /** @param {Ways} answer */
  take(answer) {
    this.answer = answer;
    this.legal = answer.legal;
    this.table.render();
  }

  /** Act on the picked cards once their ways are known, however long that takes. @param {(ways: Ways) => Promise<unknown>} action */
  async act(action) {
    if (this.isActing) return;
    this.isActing = true;
    try {
      const held = this.held;
      const ways = await this.ways().catch(() => this.ways());
      if (held === this.held) await action(ways);
    } catch (error) {
      this.table.recover(error);
    } finally {
      this.isActing = false;
    }
  }

  async askHint() {
    if (this.hint) return;
    const isFree = this.state.counts_apart || this.legal.length === 1;
    const agrees = isFree || (await confirmed(t("hint_title"), t("hint_apart"), t("hint_yes"), "of-turn"));
    if (!agrees) return;
    const held = this.held;
    this.showHint("awaited");
    const hint = await this.ask("hint", {}).catch((error) => {
      if (error.key !== "moved_on") complain(error);
      return null;
    });
    if (held === this.held) this.showHint(hint);
  }

  /** @param {Turn["hint"]} hint */
  showHint(hint) {
    const line = (hint !== "awaited" && hint?.options.find((it) => it.line.length > 1 && it.low <= 0)?.line) || [];
    this.hint = hint;
    this.plan = {
      line: [...this.held.map((move) => ({ move })), ...line],
      round: this.state.view?.round ?? 0,
      after: this.lastNumber,
    };
    this.table.render();
  }

  get lastNumber() {
    return this.state.log.at(-1)?.number ?? -1;
  }

  /** The steps that are left, or none once the player has gone another way. It goes by cards, so their order is free. */
  restOfPlan() {
    const { plan, state } = this;
    if (!plan || plan.round !== state.view?.round || this.lastNumber < plan.after) return [];
    const made = [...state.log.filter((it) => it.number > plan.after).map((it) => it.move), ...this.held];
    /** @param {string} move */
    const parts = (move) => (/^(meld|add)/.test(move) ? cardsOf(move) : [move]);
    let played = made.flatMap(parts);
    const rest = plan.line.filter(({ move }) => {
      const isMade = !without(parts(move), played).length;
      if (isMade) played = without(played, parts(move));
      return !isMade;
    });
    return played.length ? [] : rest;
  }

  /** @param {string} path @param {object} body */
  ask(path, body) {
    return this.table.post(path, { version: this.state.version, after: this.held, ...body });
  }

  /** @param {string[]} names */
  hintBox(names) {
    if (this.hint === "awaited") return h("div.hint", waiting(t(session.compiled < 1 ? "getting_ready" : "thinking")));
    const rest = this.restOfPlan();
    if (!this.hint && !rest.length) return null;
    return h(
      "div.hint",
      button("close-hint", "×", () => this.showHint(null), "plain close"),
      this.hint ? advice(this.hint, names) : h("p.plan", h("b", `${t("hint_plan")}: `), lineText(rest)),
    );
  }
}
