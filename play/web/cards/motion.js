// Cards glide from where they lay before a redraw to where they lie after it, and shrink to fit.

import { find } from "../page/dom.js";

/** @typedef {{element: Element, card?: string, zone?: string | null, box: DOMRect}} Spot */

/** From roomy to tight. rows.css says what the layouts are. */
const STEPS = [
  ...[1, 0.94, 0.88, 0.82, 0.76].map((scale) => ({ layout: "cards", scale })),
  ...[1, 0.94, 0.88, 0.82, 0.76, 0.7].map((scale) => ({ layout: "rows", scale })),
  { layout: "rows strips", scale: 0.7 },
  { layout: "rows strips list", scale: 0.7 },
];

/** @param {HTMLElement} root @returns {Spot[]} */
function survey(root) {
  return [...root.querySelectorAll("[data-zone] .card")].map((element) => ({
    element,
    card: element.getAttribute("data-card")?.replace(/^\*.*/, "*"),
    zone: element.closest("[data-zone]")?.getAttribute("data-zone"),
    box: element.getBoundingClientRect(),
  }));
}

/** @param {Spot[]} cards @param {(spot: Spot) => boolean} matches */
function claim(cards, matches) {
  const index = cards.findLastIndex(matches);
  return index < 0 ? undefined : cards.splice(index, 1)[0];
}

/** @param {HTMLElement} root @param {number} duration @param {() => void} redraw */
export function glide(root, duration, redraw) {
  if (!duration || matchMedia("(prefers-reduced-motion: reduce)").matches) return redraw();
  const gone = survey(root);
  const deck = find(".deck", root)?.getBoundingClientRect();
  redraw();
  const arrived = survey(root).filter((now) => !claim(gone, (old) => old.card === now.card && old.zone === now.zone));
  for (const now of arrived) {
    const origin = claim(gone, (old) => old.card === now.card) ?? claim(gone, (old) => old.card === "??");
    const from = origin?.box.width ? origin.box : deck;
    if (!from || !now.box.width) continue;
    const [x, y] = [from.left - now.box.left, from.top - now.box.top];
    const start = {
      transform: `translate(${x}px, ${y}px) scale(${from.width / now.box.width})`,
      transformOrigin: "0 0",
      zIndex: 9,
    };
    now.element.animate([start, { transform: "none", transformOrigin: "0 0", zIndex: 9 }], {
      duration,
      easing: "ease-out",
    });
  }
}

/**
 * Bring the whole board into sight: shrink the cards, and where that is not enough take the next layout. The board
 * grows back only in another `stretch` of play or another window, so that it does not change at every move.
 * @param {HTMLElement} root @param {string | number} stretch
 */
export function fit(root, stretch) {
  const [board, occasion] = [find(".board", root), `${stretch} ${innerWidth} ${innerHeight}`];
  if (!board) return;
  const parts = /** @type {HTMLElement[]} */ ([...board.children]);
  // Offsets are those of the layout, which cards in flight do not change.
  const isTooTall = () => parts.some((it) => it.offsetTop + it.offsetHeight > board.clientHeight);
  for (let step = root.dataset.fitted === occasion ? Number(root.dataset.step) : 0; step < STEPS.length; step++) {
    Object.assign(root.dataset, { fitted: occasion, step, layout: STEPS[step].layout });
    root.style.setProperty("--fit", String(STEPS[step].scale));
    if (!isTooTall()) return;
  }
}

/** Where the table scrolls, show the cards that were just laid, and the seat that moved. @param {HTMLElement} root @param {number} [seat] */
export function reveal(root, seat) {
  const laid = [...root.querySelectorAll(".melds .fresh")];
  for (const it of [...laid, find(`[data-seat="${seat}"]`, root)])
    it?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
