// A second press on the heels of the first was meant for the same control, not for whatever took its place.

const ECHO = 500; // Milliseconds.
const NEAR = 30; // Pixels. A press by keyboard is at 0, 0.

/** @type {MouseEvent | null} */
let last = null;

export let usesKeyboard = false;

/** @param {MouseEvent} event */
function dropEcho(event) {
  const control = event.target instanceof Element && event.target.closest("button, a");
  if (!control) return;
  const isEcho =
    last && event.timeStamp - last.timeStamp < ECHO && Math.hypot(event.x - last.x, event.y - last.y) < NEAR;
  if (isEcho) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    // Picking a card or stepping through a review binds to nothing, and may be done quickly.
    last = control.matches("[data-repeats]") ? null : event;
  }
}

export function guardPresses() {
  addEventListener("click", dropEcho, { capture: true });
  addEventListener("pointerdown", () => {
    usesKeyboard = false;
  });
  addEventListener("keydown", (event) => {
    usesKeyboard = true;
    if (event.key !== "Enter" && event.key !== " ") last = null;
    else if (event.repeat && !(event.target instanceof HTMLInputElement)) event.preventDefault();
  });
}
