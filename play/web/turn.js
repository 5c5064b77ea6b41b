// What the player is doing in one position. It ends with that position, and so does its hint.

import { complain } from "./api.js";
import { button, h } from "./dom.js";
import { confirmed, waiting } from "./forms.js";
import { percent, t } from "./language.js";
import { costText, lineText, reasonsText } from "./moves.js";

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
  isActing = false;

  /** @param {import("./table.js").Table} table @param {State} state */
  constructor(table, state) {
    this.table = table;
    this.state = state;
    this.legal = state.legal;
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
    const agrees =
      this.state.counts_apart || (await confirmed(t("hint_title"), t("hint_apart"), t("hint_yes"), "of-turn"));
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
    this.hint = hint;
    this.table.render();
  }

  /** @param {string} path @param {object} body */
  ask(path, body) {
    return this.table.post(path, { version: this.state.version, after: this.held, ...body });
  }

  /** @param {string[]} names */
  hintBox(names) {
    if (!this.hint) return null;
    if (this.hint === "awaited") return h("div", { class: "hint" }, waiting(t("thinking")));
    const { options, chance } = this.hint;
    /** @param {Choice} option @param {number} rank */
    const verdict = (option, rank) =>
      rank ? (option.low > 0 ? costText(option) : t("as_good")) : t(chance === null ? "only_move" : "best_move");
    return h(
      "div",
      { class: "hint" },
      button("close-hint", "×", () => this.showHint(null), "plain close"),
      h(
        "ol",
        {},
        options.map((option, rank) =>
          h("li", {}, lineText(option.line), h("small", {}, verdict(option, rank)), reasonsText(option, names)),
        ),
      ),
      chance !== null &&
        h("p", {}, h("b", {}, t("hint_chance", percent(chance))), " ", h("small", {}, t("hint_assumes"))),
    );
  }
}
