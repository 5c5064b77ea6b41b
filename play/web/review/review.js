// Stepping through a finished match with the hands open, while the judgements of its moves come in.

import { fit, glide } from "../cards/motion.js";
import { costText, lineText, logLine, reasonsText } from "../cards/moves.js";
import { call, complain, start } from "../page/api.js";
import { button, classes, find, h, show, toast } from "../page/dom.js";
import { menu, wholeNumber } from "../page/forms.js";
import { percent, t } from "../page/language.js";
import { seatNames } from "../page/names.js";
import { baseOf } from "../page/variants.js";
import { games, loadGame } from "../table/games.js";
import { roundResult, winnersText } from "../table/result.js";
import { latestTurns, sizeClasses } from "../table/seats.js";
import { chanceGraph } from "./graphs.js";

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

const POLL = 700; // Milliseconds.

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

  /** @param {HTMLElement} root @param {string} source @param {string} name */
  constructor(root, source, name, seat = "", at = "") {
    this.root = root;
    this.source = source;
    this.path = `${source}/${name}`;
    this.number = Number(name);
    this.seat = wholeNumber(seat);
    this.at = wholeNumber(at);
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
    if (!isOneStep) this.jumpedTo = at;
    history.replaceState(null, "", `#/review/${this.path}/${this.seat}/${at}`);
    glide(this.root, isOneStep ? 200 : 0, () => this.render());
  }

  /** @param {number} at */
  jump(at) {
    this.go(at).then(() => find(".felt", this.root)?.scrollIntoView({ block: "nearest" }), complain);
  }

  /** @param {number} direction */
  onArrow(direction) {
    this.jump(this.at + direction);
  }

  render() {
    const { outline } = this;
    const position = this.positions[this.shownAt];
    if (!outline || !position) return;
    const { view, entry, result } = position;
    const [game, names] = [games[outline.game], seatNames(outline.seats)];
    const before = this.positions.slice(Math.max(this.shownAt - outline.page, 0), this.shownAt);
    const log = before.flatMap(({ entry }) => (entry?.round === view.round ? [entry] : []));
    const scene = { view, names, turn: null, awaited: [view.to_move ?? -1], remarks: [], recent: latestTurns(log) };
    show(
      this.root,
      h(
        "div",
        { class: classes("table review", baseOf(view.game), ...sizeClasses(view)) },
        h(
          "div",
          { class: "felt" },
          h(
            "p",
            { class: "status" },
            h("b", {}, t("round", view.round)),
            " · ",
            t("move_number", this.shownAt + 1, outline.moves + 1),
          ),
          h("div", { class: "board" }, game.draw(scene)),
          this.stepper(outline, position, names),
        ),
        h(
          "aside",
          { class: "side" },
          this.summary(outline, names),
          h(
            "div",
            { class: "details" },
            result &&
              h(
                "div",
                { class: classes("sheet", baseOf(view.game)) },
                roundResult(view, result, names, entry ? [...log, entry] : log),
              ),
            outline.judged.length > 0 && [
              h("h3", {}, t("all_moves")),
              h(
                "div",
                { class: "judged" },
                outline.judged.map((it) => this.judgedMove(it)),
              ),
            ],
          ),
        ),
      ),
    );
    fit(this.root, `${view.round} ${this.jumpedTo}`);
  }

  /** @param {Outline} outline @param {Position} position @param {string[]} names */
  stepper({ moves, judged, seats }, { view, entry }, names) {
    /** @param {string} key @param {string} sign @param {() => number} at */
    const arrow = (key, sign, at) =>
      h(
        "button",
        {
          type: "button",
          class: "button",
          "data-key": key,
          "data-repeats": true,
          "aria-label": t(key),
          title: t(key),
          onclick: () => this.jump(at()),
        },
        sign,
      );
    const own = seats.findIndex((it) => it.kind === "you");
    const ending = view.is_over ? winnersText(view.winners, names, own) : t("unfinished_match");
    const judgement = judged.find((it) => it.at === this.shownAt);
    /** @param {number} from */
    const replay = (from) => () => start(`${this.path}/rematch`, { seat: this.seat, moves: from });
    const canRetry = entry?.seat === this.seat;
    return h(
      "div",
      { class: "actions" },
      h("p", { class: "prompt" }, entry ? logLine(entry, names) : ending, judgement && verdict(judgement)),
      h("p", { class: "why" }, judgement && why(judgement, names)),
      h(
        "div",
        { class: "buttons moves" },
        arrow("first_step", "«", () => 0),
        arrow("previous_step", "‹", () => this.at - 1),
        arrow("next_step", "›", () => this.at + 1),
        arrow("last_step", "»", () => moves),
      ),
      h(
        "div",
        { class: "buttons tools" },
        button("rematch", t("rematch"), replay(0), "quiet"),
        button(
          "retry",
          t("retry"),
          canRetry ? replay(this.shownAt) : () => toast(t("retry_own")),
          canRetry ? "primary" : "unavailable",
        ),
      ),
    );
  }

  /** @param {Outline} outline @param {string[]} names */
  summary(outline, names) {
    const { judged, to_judge } = outline;
    const mistakes = judged.filter((it) => it.is_mistake).sort((a, b) => b.played.cost - a.played.cost);
    const mean = judged.reduce((sum, it) => sum + it.played.cost, 0) / judged.length;
    return h(
      "div",
      { class: "summary" },
      this.sources(outline, names),
      h("h2", {}, t("mattered_most")),
      h(
        "div",
        { class: "slot" },
        to_judge > 0 &&
          h(
            "label",
            { class: "progress" },
            t("judging", judged.length, judged.length + to_judge),
            h("progress", { value: judged.length, max: judged.length + to_judge }),
          ),
        !to_judge && !mistakes.length && h("p", {}, t("no_mistakes")),
      ),
      h(
        "div",
        { class: "worst" },
        mistakes.slice(0, 3).map((it) => this.judgedMove(it, "worst", h("span", { class: "why" }, why(it, names)))),
      ),
      h("h3", {}, `${t("chances")}: ${names[this.seat]}`),
      chanceGraph(outline, this.shownAt, (at) => this.jump(at)),
      h(
        "p",
        { class: "aside" },
        judged.length > 0 && `${t("mean_cost", percent(mean, 1), mistakes.length)} `,
        t("chances_note"),
      ),
    );
  }

  /** @param {Judgement} judgement @param {Content} more */
  judgedMove({ at, round, played, is_mistake }, list = "move", more = null) {
    const look = classes("judgement", is_mistake && "mistake", at === this.shownAt && "current");
    return h(
      "button",
      { type: "button", class: look, "data-key": `${list}-${at}`, onclick: () => this.jump(at) },
      h("span", {}, h("small", {}, t("round_short", round)), " ", lineText(played.line)),
      h("b", {}, percent(-Math.round(1000 * played.cost) / 1000 || 0, 1)),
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
      "div",
      { class: "sources" },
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
          "div",
          { class: "pager" },
          step("previous-match", "‹", this.number - 1),
          h(
            "label",
            { class: "field" },
            t("record_of", total),
            h("input", { "data-key": "match", inputmode: "numeric", value: this.number, onchange }),
          ),
          step("next-match", "›", this.number + 1),
        ),
    );
  }
}

/** @param {Judgement} judgement */
function verdict({ played, best, is_mistake }) {
  if (played.line[0].move === best[0].move) return h("span", { class: "verdict good" }, t("best_move"));
  return h(
    "span",
    { class: classes("verdict", is_mistake && "mistake") },
    `${t(is_mistake ? "a_mistake" : "no_clear_mistake")}: ${costText(played)}`,
  );
}

/** @param {Judgement} judgement @param {string[]} names */
const why = ({ played, best, is_mistake }, names) =>
  is_mistake && [t("better"), " ", lineText(best), ". ", reasonsText(played, names)];
