// Trying other moves in one position of a review. They are judged and not played, so no match comes of it.

import { lineText } from "../cards/moves.js";
import { call, complain } from "../page/api.js";
import { button, h } from "../page/dom.js";
import { waiting } from "../page/forms.js";
import { t } from "../page/language.js";
import { Turn } from "../table/turn.js";
import { verdict, why } from "./verdicts.js";

/** @implements {TurnHost} */
export class Trial {
  /** @type {Turn | null} */
  turn = null;
  /** @type {Judgement | null} */
  judgement = null;
  isBusy = false;
  recover = complain;

  /** @param {import("./review.js").Review} review @param {GameView} game @param {View} view */
  constructor(review, game, view) {
    this.review = review;
    this.game = game;
    this.view = { ...view, hands: undefined }; // The others' cards are closed again.
  }

  async open() {
    const version = this.review.shownAt;
    const { legal } = await this.post("ways", { version, cards: [] });
    const state = /** @type {unknown} */ ({ version, legal, view: this.view, log: [] });
    this.turn = new Turn(this, /** @type {State} */ (state), null);
    this.turn.pick([]);
  }

  /** @param {string} path @param {object} [body] */
  post(path, body) {
    return call(`${this.review.path}/review/${path}`, body);
  }

  /** @param {string} _path @param {object} body */
  async send(_path, body) {
    this.isBusy = true;
    this.render();
    await this.review.advising; // The server takes one question of a person at a time.
    this.judgement = await this.post("try", body).catch(complain);
    this.isBusy = false;
    this.turn?.hold([], []);
  }

  render() {
    this.review.render();
  }

  /** @param {string[]} names @param {() => void} close */
  actions(names, close) {
    const { turn, judgement } = this;
    const controls = turn && !this.isBusy ? this.game.controls(this.view, turn) : null;
    const told = judgement && [
      h("p", h("b", lineText(judgement.played.line)), verdict(judgement, judgement.best)),
      h("p", why(judgement, names)),
    ];
    return h(
      "div.actions",
      h("p.prompt.mine-now", controls?.prompt),
      h("div.advice", { role: "status" }, controls ? (told ?? h("p", t("try_text"))) : waiting(t("thinking"))),
      h("div.buttons.moves", controls?.buttons),
      h("div.buttons.tools", button("end-try", t("end_try"), close, "quiet")),
    );
  }
}
