// Each game's view is the file in games/ with its name. `GameView` in types.d.ts says what it exports.

import { Refusal } from "../page/api.js";

/** @type {Record<string, GameView>} */
export const games = {};

/** @param {string} name */
export async function loadGame(name) {
  const cutOff = () => Promise.reject(new Refusal({ key: "offline" }));
  games[name] ??= (await import(`../games/${name}.js`).catch(cutOff)).default;
  return games[name];
}
