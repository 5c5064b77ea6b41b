// Each game's view is the file in games/ with its name. `GameView` in types.d.ts says what it exports.

import { Refusal } from "../page/api.js";
import { classes, h } from "../page/dom.js";
import { baseOf, speakFor } from "../page/variants.js";

/** @type {Record<string, GameView>} */
export const games = {};

/** @param {string} name */
export async function loadGame(name) {
  const cutOff = () => Promise.reject(new Refusal({ key: "offline" }));
  games[name] ??= (await import(`../games/${baseOf(name)}.js`).catch(cutOff)).default;
  speakFor(name);
  return games[name];
}

/**
 * The felt with a game's board on it, and a column beside it.
 * @param {Scene} scene @param {Record<string, unknown>} attributes
 * @param {{status: Content, actions: Content, side: Content}} parts
 */
export function drawTable(scene, attributes, { status, actions, side }) {
  const { game, scores } = scene.view;
  const look = classes(attributes.class, baseOf(game), `seats-${scores.length}`, scores.length > 3 && "crowded");
  const felt = h("div.felt", h("p.status", status), h("div.board", games[game].draw(scene)), actions);
  return h("div.table", { ...attributes, class: look }, felt, h("aside.side", side));
}
