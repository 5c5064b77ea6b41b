// The arrow keys step through a review, or move the focus over the table.

import { find } from "./dom.js";

/** @type {Record<string, number>} */
const ALONG = { ArrowLeft: -1, ArrowRight: 1 };
/** @type {Record<string, number>} */
const ACROSS = { ArrowUp: -1, ArrowDown: 1 };

/** @param {Element | null} parent */
const controlsIn = (parent) =>
  [...(parent?.querySelectorAll('button:enabled:not([tabindex="-1"]), a') ?? [])].filter((it) => it.clientWidth);

/** The next control in reading order, which goes round at the ends. @param {Element[]} controls @param {number} direction */
const along = (controls, direction) =>
  controls.at((controls.indexOf(document.activeElement ?? document.body) + direction) % controls.length);

/** The closest control in the nearest row above or below. @param {Element[]} controls @param {number} direction */
function across(controls, direction) {
  const from = controls.find((it) => it === document.activeElement)?.getBoundingClientRect();
  if (!from) return controls[0];
  const steps = controls.map((control) => {
    const to = control.getBoundingClientRect();
    const ahead = (direction * (to.top + to.bottom - from.top - from.bottom)) / 2;
    return { control, ahead, aside: Math.abs(to.left + to.right - from.left - from.right) };
  });
  // Controls count as one row while they are less than half a control apart, as a picked card is from the others.
  const beyond = steps.filter((it) => it.ahead > from.height / 2);
  const nearest = Math.min(...beyond.map((it) => it.ahead));
  return beyond.filter((it) => it.ahead < nearest + from.height / 2).sort((a, b) => a.aside - b.aside)[0]?.control;
}

/** @param {KeyboardEvent} event @param {Page | null} screen */
function onKey(event, screen) {
  if (event.altKey || document.activeElement?.matches("input, select")) return;
  const [front, felt] = [find("dialog") ?? find(".veil"), find(".felt")];
  if (screen?.onArrow && !front) return ALONG[event.key] && screen.onArrow(ALONG[event.key]);
  // In front of the table, up and down are left to scroll.
  const next =
    (ALONG[event.key] && along(controlsIn(front ?? felt), ALONG[event.key])) ||
    (ACROSS[event.key] && !front && across(controlsIn(felt), ACROSS[event.key]));
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

/** @param {() => Page | null} screen The one that is open. */
export const watchArrows = (screen) => addEventListener("keydown", (event) => onKey(event, screen()));
