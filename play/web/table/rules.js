// How to play. Each game writes its own chapters, and the house rules in force follow them.

import { fan } from "../cards/cards.js";
import { applies } from "../lobby/house-rules.js";
import { ask, button, h } from "../page/dom.js";
import { has, number, t } from "../page/language.js";
import { baseOf, capitalised, isVariant, settingName, variants } from "../page/variants.js";
import { games } from "./games.js";

/** @param {{game: string, rules: Rules}} topic */
export function showRules({ game, rules }) {
  /** @param {Rules[string]} value */
  const text = (value) =>
    typeof value === "number" ? number(value) : has(`choice_${value}`) ? t(`choice_${value}`) : value;
  const inForce = Object.entries(rules)
    .filter(([key]) => applies(key, rules))
    .map(([key, value]) => h("li", {}, `${settingName(key)}: `, h("b", {}, String(text(value)))));
  return ask(
    (answer) => [
      h("h2", {}, capitalised(game)),
      h(
        "div",
        { class: "scrolls", tabindex: 0 },
        isVariant(game) && [
          h("p", {}, t("variant_rules", capitalised(baseOf(game)))),
          h(
            "ul",
            {},
            Object.values(variants[game].refusals).map((it) => h("li", {}, capitalised(it))),
          ),
        ],
        games[game].howToPlay(rules),
        h("h3", {}, t("rules_in_force")),
        h("ul", { class: "in-force" }, inForce),
      ),
      h(
        "div",
        { class: "buttons" },
        button("close", t("close"), () => answer(null), "primary"),
      ),
    ],
    "rules",
  );
}

/** A heading `how_KEY` with the text `how_KEY_text`, and pictures. @param {string} key @param {Content[]} pictures */
export const chapter = (key, pictures = [], /** @type {(string | number)[]} */ ...values) => [
  h("h3", {}, t(`how_${key}`)),
  h("p", {}, t(`how_${key}_text`, ...values)),
  pictures.length > 0 && h("div", { class: "examples" }, pictures),
];

/** @param {string | HTMLElement[]} cards @param {Content} caption */
export const example = (cards, caption) =>
  h(
    "figure",
    {},
    fan(null, "medium", typeof cards === "string" ? cards.split(" ") : cards),
    h("figcaption", {}, caption),
  );
