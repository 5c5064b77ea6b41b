// How to play. Each game writes its own chapters, and the house rules in force follow them.

import { fan } from "../cards/cards.js";
import { applies, choiceText } from "../lobby/house-rules.js";
import { find, h } from "../page/dom.js";
import { notice } from "../page/forms.js";
import { t } from "../page/language.js";
import { baseOf, capitalised, isVariant, settingName, variants } from "../page/variants.js";
import { games } from "./games.js";

/** @param {{game: string, rules: Rules}} topic */
export function showRules({ game, rules }) {
  const inForce = Object.entries(rules)
    .filter(([key]) => applies(key, rules))
    .map(([key, value]) => h("li", `${settingName(key)}: `, h("b", choiceText(value))));
  const refusals = Object.values(variants[game]?.refusals ?? {}).map((it) => h("li", capitalised(it)));
  const text = [
    isVariant(game) && [h("p", t("variant_rules", capitalised(baseOf(game)))), h("ul", refusals)],
    games[game].howToPlay(rules),
    h("h3", t("rules_in_force")),
    h("ul.in-force", inForce),
  ];
  /** @param {{target: HTMLElement}} event */
  const onscroll = ({ target }) =>
    target.parentElement?.classList.toggle("at-end", target.scrollTop + target.clientHeight > target.scrollHeight - 8);
  const onclick = () => find(".rules .scrolls")?.scrollBy({ top: 0.6 * innerHeight, behavior: "smooth" });
  const more = h("button.button", { "data-key": "read-on", "data-repeats": true, onclick }, t("read_on"));
  notice("rules", capitalised(game), h("div.scrolls", { tabindex: 0, onscroll }, text), more);
  find(".rules .scrolls")?.focus(); // The arrow keys then scroll it.
  find(".rules .scrolls")?.dispatchEvent(new Event("scroll")); // A large window may show it all.
}

/** A heading `how_KEY` with the text `how_KEY_text`, and pictures. @param {string} key @param {Content[]} pictures */
export const chapter = (key, pictures = [], /** @type {(string | number)[]} */ ...values) => [
  h("h3", t(`how_${key}`)),
  h("p", t(`how_${key}_text`, ...values)),
  pictures.length > 0 && h("div.examples", pictures),
];

/** @param {string | HTMLElement[]} cards @param {Content} caption */
export const example = (cards, caption) =>
  h("figure", fan(null, "medium", typeof cards === "string" ? cards.split(" ") : cards), h("figcaption", caption));
