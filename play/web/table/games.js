// Each game's view is the file in games/ with its name. `GameView` in types.d.ts says what it exports.

/** @type {Record<string, GameView>} */
export const games = {};

/** @param {string} name */
export async function loadGame(name) {
  games[name] ??= (await import(`../games/${name}.js`)).default;
  return games[name];
}
