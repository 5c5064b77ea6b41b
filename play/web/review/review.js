// Stepping through a finished match with the hands open, while the judgements of its moves come in.

import { positionButton } from "../ask/copy.js";
import { allowDragging } from "../cards/dragging.js";
import { fit, glide, reveal } from "../cards/motion.js";
import { lineText, logLine } from "../cards/moves.js";
import { call, complain, isCutOff, session, start } from "../page/api.js";
import { button, classes, find, h, show, sleep, toast } from "../page/dom.js";
import { menu, waiting, wholeNumber } from "../page/forms.js";
import { percent, t } from "../page/language.js";
import { seatNames } from "../page/names.js";
import { baseOf } from "../page/variants.js";
import { drawTable, games, loadGame } from "../table/games.js";
import { roundResult, winnersText } from "../table/result.js";
import { latestTurns } from "../table/seats.js";
import { chanceGraph } from "./graphs.js";
import { Trial } from "./trial.js";
import { alternatives, verdict, why } from "./verdicts.js";

/**
 * @typedef {{view: View, entry: Entry | null, result: RoundResult | null}} Position
 * @typedef {object} Outline
 * @property {string} game
 * @property {Rules} rules
 * @property {Occupant[]} seats
 * @property {number} seat
 * @property {number} start The moves that were already made when a try began.
 * @property {number} moves
 * @property {number[]} rounds
 * @property {{at: number, chance: number} | null} ending
 * @property {Judgement[]} judged
 * @property {number} to_judge
 * @property {number} page
 * @property {number} total The number of matches in the record file.
 */

const [POLL, PAUSE] = [700, 200]; // Milliseconds.

export class Review {
  /** @type {Outline | null} */
  outline = null;
  /** @type {Position[]} With gaps. */
  positions = [];
  /** @type {Promise<void>[]} */
  pages = [];
  shownAt = 0;
  jumpedTo = 0;
  timer = 0;
  /** @type {(Hint | null)[]} By position, with gaps. */
  hints = [];
  /** @type {Promise<void> | null} */
  advising = null;
  /** @type {Trial | null} */
  trial = null;

  /** @param {HTMLElement} root @param {string} source @param {string} name */
  constructor(root, source, name, seat = "", at = "") {
    this.root = root;
    this.source = source;
    this.path = `${source}/${name}`;
    this.number = Number(name);
    this.seat = wholeNumber(seat);
    this.at = wholeNumber(at);
    allowDragging(root);
  }

  get topic() {
    return this.outline ?? undefined;
  }

  async open() {
    const outline = await this.update().catch((error) => this.followFirstSeat(error));
    await loadGame(outline.game);
    await this.go(Number.isNaN(this.at) ? outline.start : this.at);
    this.poll();
  }

  /** The next match of a record file may not have the seat that was followed. @param {Problem} error */
  async followFirstSeat(error) {
    if (error.key !== "not_found" || this.source !== "records" || !this.seat) throw error;
    this.seat = 0;
    const outline = await this.update();
    toast(t("now_following", seatNames(outline.seats)[0]));
    return outline;
  }

  close() {
    clearTimeout(this.timer);
  }

  /** @returns {Promise<Outline>} */
  async update() {
    const known = this.outline?.judged ?? [];
    const outline = await call(
      `${this.path}/review?known=${known.length}${this.seat >= 0 ? `&seat=${this.seat}` : ""}`,
    );
    outline.judged.unshift(...known);
    this.outline = outline;
    this.seat = outline.seat;
    return outline;
  }

  poll() {
    if (!this.outline?.to_judge || !this.root.isConnected) return;
    this.timer = setTimeout(async () => {
      await this.update().catch(() => {});
      this.render();
      this.poll();
    }, POLL);
  }

  /** @param {number} page @param {number} size */
  load(page, size) {
    this.pages[page] ??= call(`${this.path}/positions?seat=${this.seat}&page=${page}`).then(
      (/** @type {Position[]} */ positions) => {
        for (const [i, position] of positions.entries()) this.positions[page * size + i] = position;
      },
      (error) => {
        delete this.pages[page];
        throw error;
      },
    );
    return this.pages[page];
  }

  /** The address keeps the place. @param {number} wanted */
  async go(wanted) {
    if (!this.outline) return;
    const { moves, page } = this.outline;
    const at = Math.max(0, Math.min(wanted, moves));
    this.at = at;
    // With the page before, for the moves that led here.
    await Promise.all([at, Math.max(at - page, 0)].map((it) => this.load(Math.floor(it / page), page)));
    if (at !== this.at || !this.root.isConnected) return;
    const isOneStep = Math.abs(at - this.shownAt) === 1;
    this.shownAt = at;
    this.trial = null;
    if (!isOneStep) this.jumpedTo = at;
    history.replaceState(null, "", `#/review/${this.path}/${this.seat}/${at}`);
    glide(this.root, isOneStep ? 200 : 0, () => {
      this.render();
      if (isOneStep) reveal(this.root, this.positions[at - 1]?.entry?.seat);
    });
    this.advising ??= this.advise().finally(() => {
      this.advising = null;
    });
  }

  /** Fetch the best moves of the position on the screen, and not of those that the player steps past. */
  async advise() {
    while (this.root.isConnected && this.positions[this.shownAt].entry && !(this.shownAt in this.hints)) {
      const at = this.shownAt;
      await sleep(PAUSE);
      if (at !== this.shownAt) continue;
      const hint = await call(`${this.path}/review/hint`, { version: at }).catch((error) => error);
      if (hint.key === "too_fast" || isCutOff(hint)) await sleep(POLL);
      else this.hints[at] = hint.options ? hint : null;
      this.render();
    }
  }

  /** @param {Trial | null} trial */
  setTrial(trial) {
    this.trial = trial;
    this.render();
    trial?.open().catch((error) => {
      this.setTrial(null);
      complain(error);
    });
  }

  /** @param {number} at */
  jump(at) {
    this.go(at).then(() => find(".felt", this.root)?.scrollIntoView({ block: "nearest" }), complain);
  }

  /** During a try the arrow keys move over the cards, as at the table. */
  get onArrow() {
    return this.trial ? undefined : (/** @type {number} */ direction) => this.jump(this.at + direction);
  }

  render() {
    const { outline } = this;
    const position = this.positions[this.shownAt];
    if (!outline || !position) return;
    const { view, entry, result } = position;
    const names = seatNames(outline.seats);
    const before = this.positions.slice(Math.max(this.shownAt - outline.page, 0), this.shownAt);
    const log = before.flatMap(({ entry }) => (entry?.round === view.round ? [entry] : []));
    const { trial } = this;
    const trying = trial && { view: trial.view, turn: trial.isBusy ? null : trial.turn, redraw: () => this.render() };
    const [awaited, recent] = [[view.to_move ?? -1], latestTurns(log)];
    const scene = { view, names, turn: null, awaited, remarks: [], recent, ...trying };
    const status = [h("b", t("round", view.round)), " · ", t("move_number", this.shownAt + 1, outline.moves + 1)];
    const actions = trial?.actions(names, () => this.setTrial(null)) ?? this.stepper(outline, position, names);
    const judged = outline.judged.map((it) => this.judgedMove(it));
    const details = h(
      "div.details",
      entry && positionButton(outline.game, this.path, this.shownAt),
      result && h(`div.sheet.${baseOf(view.game)}`, roundResult(view, result, names, entry ? [...log, entry] : log)),
      judged.length > 0 && [h("h3", t("all_moves")), h("div.judged", judged)],
    );
    const side = [this.summary(outline, names), details];
    show(this.root, drawTable(scene, { class: "review" }, { status, actions, side }));
    fit(this.root, `${view.round} ${this.jumpedTo}`);
  }

  /** @param {Outline} outline @param {Position} position @param {string[]} names */
  stepper({ game, moves, judged, to_judge, seats }, { view, entry }, names) {
    /** @param {string} key @param {string} sign @param {() => unknown} onclick */
    const arrow = (key, sign, onclick, look = "") =>
      h(
        "button.button",
        { class: look, "data-key": key, "data-repeats": true, "aria-label": t(key), title: t(key), onclick },
        sign,
      );
    const own = seats.findIndex((it) => it.kind === "you");
    const ending = view.is_over ? winnersText(view.winners, names, own) : t("unfinished_match");
    const judgement = judged.find((it) => it.at === this.shownAt);
    const [hint, isFollowed] = [this.hints[this.shownAt], entry?.seat === this.seat];
    /** @param {string} key @param {() => unknown} act */
    const ownMove = (key, act) =>
      button(
        key,
        t(key),
        isFollowed ? act : () => toast(t("retry_own")),
        classes("quiet", !isFollowed && "unavailable"),
      );
    const mistakes = judged.filter((it) => it.is_mistake).map((it) => it.at);
    const nextMistake = () =>
      mistakes.length
        ? this.jump(mistakes.find((at) => at > this.at) ?? mistakes[0])
        : toast(to_judge ? t("judging", judged.length, judged.length + to_judge) : t("no_mistakes"));
    return h(
      "div.actions",
      h(
        "p.prompt",
        entry ? logLine(entry, names) : ending,
        judgement && verdict(judgement, hint?.options[0].line ?? judgement.best),
      ),
      h(
        "div.advice",
        judgement && (judgement.is_mistake || !hint) && h("p", why(judgement, names)),
        hint && alternatives(hint, judgement, names, isFollowed),
        entry && hint === undefined && waiting(t(session.compiled < 1 ? "getting_ready" : "thinking")),
      ),
      h(
        "div.buttons.moves",
        arrow("first_step", "«", () => this.jump(0)),
        arrow("previous_step", "‹", () => this.jump(this.at - 1)),
        arrow("next_step", "›", () => this.jump(this.at + 1)),
        arrow("last_step", "»", () => this.jump(moves)),
        arrow("next_mistake", t("next_mistake"), nextMistake, mistakes.length ? "" : "unavailable"),
      ),
      h(
        "div.buttons.tools",
        ownMove("try_move", () => this.setTrial(new Trial(this, games[game], view))),
        ownMove("retry", () => this.replay(this.shownAt)),
      ),
    );
  }

  /** Start a practice match. @param {number} moves How many are made already. */
  replay(moves) {
    return start(`${this.path}/rematch`, { seat: this.seat, moves });
  }

  /** @param {Outline} outline @param {string[]} names */
  summary(outline, names) {
    const { judged, to_judge } = outline;
    const mistakes = judged.filter((it) => it.is_mistake).sort((a, b) => b.played.cost - a.played.cost);
    const mean = judged.reduce((sum, it) => sum + it.played.cost, 0) / judged.length;
    return h(
      "div.summary",
      this.sources(outline, names),
      h("h2", t("mattered_most")),
      h(
        "div.slot",
        to_judge > 0 &&
          h(
            "label.progress",
            t("judging", judged.length, judged.length + to_judge),
            h("progress", { value: judged.length, max: judged.length + to_judge }),
          ),
        !to_judge && !mistakes.length && h("p", t("no_mistakes")),
      ),
      h(
        "div.worst",
        mistakes.slice(0, 3).map((it) => this.judgedMove(it, "worst", h("span.why", why(it, names)))),
      ),
      h("h3", `${t("chances")}: ${names[this.seat]}`),
      chanceGraph(outline, this.shownAt, (at) => this.jump(at)),
      h("p.aside", judged.length > 0 && `${t("mean_cost", percent(mean, 1), mistakes.length)} `, t("chances_note")),
      button("rematch", t("rematch"), () => this.replay(0), "quiet"),
    );
  }

  /** @param {Judgement} judgement @param {Content} more */
  judgedMove({ at, round, played, is_mistake }, list = "move", more = null) {
    const look = classes("judgement", is_mistake && "mistake", at === this.shownAt && "current");
    return h(
      "button",
      { class: look, "data-key": `${list}-${at}`, onclick: () => this.jump(at) },
      h("span", h("small", t("round_short", round)), " ", lineText(played.line)),
      h("b", percent(-Math.round(1000 * played.cost) / 1000 || 0, 1)),
      more,
    );
  }

  /** Whose moves, and which match of a record file. @param {Outline} outline @param {string[]} names */
  sources({ total }, names) {
    /** @param {number} number */
    const open = (number) =>
      number >= 1 && number <= total
        ? location.assign(`#/review/records/${number}/${this.seat}`)
        : toast(t("bad_number", t("record_number"), 1, total));
    /** @param {{target: HTMLInputElement}} event */
    const onchange = (event) => open(wholeNumber(event.target.value));
    /** @param {string} key @param {string} sign @param {number} number */
    const step = (key, sign, number) =>
      button(key, sign, () => open(number), number >= 1 && number <= total ? "" : "unavailable");
    return h(
      "div.sources",
      menu(
        "watch",
        t("watch"),
        [...names.keys()],
        this.seat,
        (seat) => names[seat],
        (seat) => location.replace(`#/review/${this.path}/${seat}/${this.at}`),
      ),
      total > 0 &&
        h(
          "div.pager",
          step("previous-match", "‹", this.number - 1),
          h(
            "label.field",
            t("record_of", total),
            h("input", { "data-key": "match", inputmode: "numeric", value: this.number, onchange }),
          ),
          step("next-match", "›", this.number + 1),
        ),
    );
  }
}
