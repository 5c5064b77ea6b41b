// Variants: games of the host's own that change one of ours. They borrow its page, and bring their own words.

import { has, t } from "./language.js";

/** @type {Session["variants"]} By name. The session fills it. */
export const variants = {};
/** @type {Record<string, string>} The refusals that the game on the table words itself. */
let ownRefusals = {};

/** @param {string} game */
export const isVariant = (game) => Object.hasOwn(variants, game);

/** The game whose page shows this one. @param {string} game */
export const baseOf = (game) => (isVariant(game) ? variants[game].base : game);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} game */
export function speakFor(game) {
  ownRefusals = isVariant(game) ? variants[game].refusals : {};
}

/** Why a move is refused, if the page has words for `rule`. @param {string} [rule] */
export function ruleText(rule = "") {
  if (Object.hasOwn(ownRefusals, rule)) return capitalised(ownRefusals[rule]).replace(/[^.!?]$/, "$&.");
  return has(`rule_${rule}`) ? t(`rule_${rule}`) : "";
}

/** @param {string} key */
export const settingName = (key) =>
  has(`setting_${key}`) ? t(`setting_${key}`) : capitalised(key.replaceAll("_", " "));
