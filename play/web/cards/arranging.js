// The order that the player has dragged their hand into. It lasts for one round at one table.

import { without } from "./moves.js";

/** @param {View} view */
const occasion = (view) => `${location.hash} ${view.round}`;

/** Cards that came later go at the end. @param {View} view @param {string[]} hand In the order to start from. */
export function arranged(view, hand) {
  const saved = JSON.parse(sessionStorage.hand ?? "{}");
  const order = saved.occasion === occasion(view) ? saved.order : [];
  return [...without(order, without(order, hand)), ...without(hand, order)];
}

/** What a drop on the hand's card number `at` does. @param {Scene} scene @param {string[]} hand @param {number} at */
export const arranging =
  ({ view, redraw }, hand, at) =>
  (/** @type {Load} */ { cards, places = [] }) => {
    if (places.includes(at)) return;
    const order = hand.filter((_, i) => !places.includes(i));
    order.splice(at - places.filter((i) => i < at).length + Number(places[0] < at), 0, ...cards);
    sessionStorage.hand = JSON.stringify({ occasion: occasion(view), order });
    redraw?.();
  };

/** Gives whether there was an order to forget. @param {View} view */
export function forgetOrder(view) {
  const saved = JSON.parse(sessionStorage.hand ?? "{}");
  delete sessionStorage.hand;
  return saved.occasion === occasion(view);
}
