// The review's graph of the winning chance, and the record's graph of what moves cost.

import { h, svg } from "../page/dom.js";
import { percent, t, when } from "../page/language.js";
import { capitalised } from "../page/variants.js";

const [LEFT, TOP] = [36, 8];

/** Axes from 0 to `top`, with three labelled lines. @param {number} width @param {number} height @param {number} top */
function frame(width, height, top, digits = 0) {
  /** @param {number} share */
  const x = (share) => LEFT + (width - LEFT - 8) * share;
  /** @param {number} value */
  const y = (value) => TOP + (height - 2 * TOP) * (1 - value / top);
  const scale = [0, top / 2, top].map((value) => [
    svg("line.grid", { x1: x(0), x2: x(1), y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 5, y: y(value) + 3.5 }, percent(value, digits)),
  ]);
  return { x, y, scale, viewBox: `0 0 ${width} ${height}` };
}

/**
 * @param {{moves: number, rounds: number[], judged: Judgement[], to_judge: number, ending: {at: number, chance: number} | null}} review
 * @param {number} at @param {(at: number) => void} go
 */
export function chanceGraph({ moves, rounds, judged, to_judge, ending }, at, go) {
  const { x, y, scale, viewBox } = frame(320, 110, 1);
  /** @param {number} move */
  const place = (move) => x(move / Math.max(moves, 1));
  /** @param {number} move @param {string} look */
  const upright = (move, look) => svg("line", { class: look, x1: place(move), x2: place(move), y1: y(0), y2: y(1) });
  const end = ending && !to_judge ? [ending, { ...ending, at: moves }] : [];
  /** @param {MouseEvent & {currentTarget: Element}} event */
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    go(Math.round((moves * (((event.clientX - box.left) / box.width) * 320 - x(0))) / (x(1) - x(0))));
  };
  return h(
    "figure",
    svg(
      "svg.graph",
      { viewBox, role: "img", "aria-label": t("chances"), onclick },
      scale,
      rounds.map((move) => upright(move, "round")),
      svg("polyline", { points: [...judged, ...end].map((it) => `${place(it.at)},${y(it.chance)}`).join(" ") }),
      judged
        .filter((it) => it.is_mistake)
        .map((it) => svg("circle.mistake", { cx: place(it.at), cy: y(it.chance), r: 3 })),
      ending && svg("circle.result", { cx: place(moves), cy: y(ending.chance), r: 3.5 }),
      upright(at, "cursor"),
    ),
    h(
      "figcaption",
      ["chance", "mistake", "round", "result"].map((key) => h("span", { class: `key-${key}` }, t(`key_${key}`))),
    ),
  );
}

/** @param {string} game @param {{id: string, started: string, cost: number}[]} costs Oldest first. */
export function costGraph(game, costs) {
  const top = Math.ceil(100 * Math.max(0.01, ...costs.map((it) => it.cost))) / 100;
  const { x, y, scale, viewBox } = frame(320, 110, top, 1);
  const points = costs.map((it, i) => ({ ...it, cx: x((i + 0.5) / costs.length), cy: y(Math.max(it.cost, 0)) }));
  const latest = costs[costs.length - 1];
  return h(
    "figure",
    h("b", capitalised(game)),
    svg(
      "svg.graph",
      { viewBox, "aria-label": t("cost_trend") },
      scale,
      svg("polyline", { points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" ") }),
      points.map(({ id, started, cost, cx, cy }) =>
        svg(
          "a",
          { href: `#/review/matches/${id}` },
          svg("title", `${when(started)}: ${percent(cost, 1)}`),
          svg("circle.match", { cx, cy, r: 4 }),
        ),
      ),
    ),
    h("figcaption", t("cost_latest", percent(latest.cost, 1), when(latest.started))),
  );
}
