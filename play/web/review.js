// Stepping through a finished match with the hands open.

import { call, start } from "./api.js";
import { moveText } from "./cards.js";
import { button, classes, h, percent, show, svg } from "./dom.js";
import games from "./games/index.js";
import { seatNames, t } from "./language.js";
import { menu } from "./lobby.js";
import { glide } from "./motion.js";
import { roundResult, winnersText } from "./result.js";
import { logLine } from "./table.js";

const [WIDTH, HEIGHT] = [300, 120];

export class Review {
  at = 0;

  constructor(root, source, name) {
    Object.assign(this, { root, source, name });
  }

  async open() {
    Object.assign(this, await call(`${this.source}/${this.name}/review`));
    this.render();
  }

  get disagreements() {
    return this.steps.flatMap((step, i) => (step.seat === this.seat && step.instead ? [i] : []));
  }

  go(at) {
    if (at === undefined) return;
    const isOneStep = Math.abs(at - this.at) === 1;
    this.at = Math.max(0, Math.min(at, this.steps.length - 1));
    glide(this.root, isOneStep ? 200 : 0, () => this.render());
  }

  onArrow(direction) {
    this.go(this.at + direction);
  }

  render() {
    const step = this.steps[this.at];
    const names = seatNames(this.agents);
    const isOwnView = this.seat === step.view.seat;
    const view = isOwnView ? step.view : { ...step.view, seat: this.seat, hand: step.view.hands[this.seat], drawn: null, worth: null };
    show(this.root, h("div", { class: classes("table review", view.game, `seats-${names.length}`) },
      h("div", { class: "felt" }, games[view.game].draw(view, names, null), this.stepper(step, names)),
      h("aside", { class: "side" },
        h("h2", {}, t("round", view.round), h("small", {}, t("move_number", this.at + 1, this.steps.length))),
        this.graph(names),
        this.jumps(names),
        step.result && h("div", { class: "sheet" }, roundResult(view, step.result, names)))));
  }

  stepper(step, names) {
    const last = this.steps.length - 1;
    const arrow = (key, sign, at) =>
      h("button", { type: "button", class: "button", "data-key": key, "aria-label": t(key), title: t(key), onclick: () => this.go(at) }, sign);
    const ending = step.view.is_over ? winnersText(step.view, names) : t("turn_of", names[step.view.to_move]);
    return h("div", { class: "actions" },
      h("p", { class: "prompt" }, step.move ? logLine(names, step) : ending,
        step.instead && h("span", { class: "instead" }, t("instead"), " ", moveText(step.instead))),
      h("div", { class: "buttons" },
        arrow("first_step", "«", 0), arrow("previous_step", "‹", this.at - 1),
        arrow("next_step", "›", this.at + 1), arrow("last_step", "»", last),
        button("rematch", t("rematch"), () => start(`${this.source}/${this.name}/rematch`, { seat: this.seat }), "primary")));
  }

  graph(names) {
    const x = (i) => (WIDTH * i) / Math.max(this.steps.length - 1, 1);
    const y = (chance) => HEIGHT * (1 - chance);
    const own = (seat) => this.steps.flatMap((step, i) => (step.seat === seat && step.chance != null ? [[i, step.chance]] : []));
    const curve = (seat) => svg("polyline", { class: seat === this.seat ? "own" : "other", points: own(seat).map(([i, chance]) => `${x(i)},${y(chance)}`).join(" ") });
    const upright = (i, look) => svg("line", { class: look, x1: x(i), x2: x(i), y1: 0, y2: HEIGHT });
    const onclick = (event) => {
      const box = event.currentTarget.getBoundingClientRect();
      this.go(Math.round(((event.clientX - box.left) / box.width) * (this.steps.length - 1)));
    };
    const now = own(this.seat).findLast(([i]) => i <= this.at);
    return h("figure", {},
      h("b", {}, `${t("chances")}, ${names[this.seat]}`, now && `: ${percent(now[1])}`),
      svg("svg", { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": t("chances"), onclick },
        svg("line", { class: "grid", x1: 0, x2: WIDTH, y1: y(1 / names.length), y2: y(1 / names.length) }),
        this.steps.map((step, i) => step.result && upright(i, "grid")),
        names.map((_, seat) => seat !== this.seat && curve(seat)), curve(this.seat),
        this.disagreements.map((i) => svg("circle", { cx: x(i), cy: y(this.steps[i].chance), r: 2.2 })),
        upright(this.at, "cursor")),
      h("figcaption", {}, t("chances_note")));
  }

  jumps(names) {
    const found = this.disagreements;
    const jump = (key, at) => button(key, t(key), () => this.go(at), at === undefined ? "unavailable" : "");
    const follow = (seat) => {
      this.seat = seat;
      this.render();
    };
    const onchange = (event) => (location.hash = `#/review/records/${event.target.value}`);
    return [
      h("b", {}, t("disagreements", found.length)),
      h("div", { class: "buttons" },
        jump("previous_disagreement", found.findLast((i) => i < this.at)),
        jump("next_disagreement", found.find((i) => i > this.at))),
      menu("watch", t("watch"), [...names.keys()], this.seat, (seat) => names[seat], follow),
      this.source === "records" && h("label", { class: "field" }, t("record_number"), h("input", { type: "number", min: 1, value: this.name, onchange })),
    ];
  }
}
