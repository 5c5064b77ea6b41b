// Dragging cards. An element with a `lift` gives a `Load`, and one with `drops` takes it; see table/types.d.ts.
// This follows the pointer itself, because a browser's own dragging needs a long press on a phone.

import { h } from "../page/dom.js";
import { fan } from "./cards.js";

/** @typedef {Element & {lift?: () => Load, drops?: Drops}} Part */

const SLACK = 8; // Pixels that a press may wander without being a drag.
const REACH = 24; // Pixels by which a drop may miss a meld that lights up.

/** @param {Part | null} part @param {(part: Part) => unknown} fits @returns {Part | null} */
const closest = (part, fits) => (!part || fits(part) ? part : closest(part.parentElement, fits));

/** Laying a card can be undone and discarding it cannot, so a near miss goes to the meld. @param {PointerEvent} point @param {Load} load */
function placeAt({ x, y }, load) {
  /** @param {Element} element */
  const distance = (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return Math.max(left - x, x - right, top - y, y - bottom);
  };
  const place = closest(document.elementFromPoint(x, y), (it) => it.drops?.[load.from]);
  const near = [...document.querySelectorAll(".melds .target")].filter((it) => distance(it) < REACH);
  if (load.from !== "hand" || place?.closest(".hand, .melds")) return place;
  return /** @type {Part[]} */ (near).sort((a, b) => distance(a) - distance(b))[0] ?? place;
}

/** @param {PointerEvent} press */
function follow(press) {
  const source = closest(/** @type {Element} */ (press.target), (it) => it.lift);
  if (!source || !press.isPrimary || press.button) return;
  const [listening, ghost] = [new AbortController(), h("div.ghost", { inert: true })];
  const { signal } = listening;
  /** @type {Load | undefined} */
  let load;

  /** @param {Element | null} place */
  const markOver = (place) => {
    for (const it of document.querySelectorAll(".over")) it.classList.remove("over");
    if (place !== source) place?.classList.add("over");
  };
  /** @param {PointerEvent} event */
  const move = (event) => {
    if (!load && Math.hypot(event.x - press.x, event.y - press.y) >= SLACK) {
      load = source.lift?.();
      ghost.append(fan(null, "", load?.cards ?? []));
      document.body.append(ghost);
    }
    Object.assign(ghost.style, { left: `${event.x}px`, top: `${event.y}px` });
    if (load) markOver(placeAt(event, load));
  };
  /** @param {PointerEvent} event */
  const end = async (event) => {
    listening.abort();
    ghost.remove();
    markOver(null);
    if (!load) return;
    // A drag that ends where it began would also count as a click.
    addEventListener("click", (it) => it.stopImmediatePropagation(), { capture: true, signal: AbortSignal.timeout(0) });
    const drop = event.type === "pointerup" && placeAt(event, load)?.drops?.[load.from];
    if (!drop || (await drop(load)) !== "stays") load.putBack?.();
  };
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", end, { signal });
  addEventListener("pointercancel", end, { signal });
}

/** @param {HTMLElement} root */
export const allowDragging = (root) => root.addEventListener("pointerdown", follow);
