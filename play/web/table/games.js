// Each game's view is the file in games/ with its name. `GameView` in types.d.ts says what it exports.

import { Refusal } from "../page/api.js";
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
