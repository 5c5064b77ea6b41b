// Dragging a card picks it, and letting go over a place with an `ondrop` plays it there.
// This follows the pointer itself, because a browser's own dragging needs a long press on a phone.

const SLACK = 8; // Pixels that a press may wander without being a drag.

/** @param {PointerEvent} press */
function follow(press) {
  const card = press.target instanceof Element && press.target.closest("button.card[data-repeats]");
  if (!(card instanceof HTMLElement) || !press.isPrimary || press.button) return;
  const [box, listening] = [card.getBoundingClientRect(), new AbortController()];
  const ghost = /** @type {HTMLElement} */ (card.cloneNode(true));
  ghost.className = `${card.className} ghost`;
  ghost.inert = true;
  ghost.removeAttribute("data-key");
  ghost.style.setProperty("--width", `${box.width}px`);

  /** @param {PointerEvent} event */
  const move = (event) => {
    const [x, y] = [event.x - press.x, event.y - press.y];
    if (!ghost.isConnected && Math.hypot(x, y) < SLACK) return;
    Object.assign(ghost.style, { left: `${box.left + x}px`, top: `${box.top + y}px` });
    if (!ghost.isConnected) document.body.append(ghost);
    // A press that ends on the card is a click, which would pick it a second time.
    const hasLeft = !card.contains(document.elementFromPoint(event.x, event.y));
    if (hasLeft && card.isConnected && !card.matches(".picked")) card.onclick?.(event);
  };
  /** @param {PointerEvent} event */
  const end = (event) => {
    const isDropped = ghost.isConnected && event.type === "pointerup" && card.matches(".picked");
    listening.abort();
    ghost.remove();
    const place = document.elementFromPoint(event.x, event.y)?.closest("button");
    if (isDropped) place?.ondrop?.(new DragEvent("drop"));
  };
  addEventListener("pointermove", move, { signal: listening.signal });
  addEventListener("pointerup", end, { signal: listening.signal });
  addEventListener("pointercancel", end, { signal: listening.signal });
}

/** @param {HTMLElement} root */
export const allowDragging = (root) => root.addEventListener("pointerdown", follow);
