// The house rules in the lobby's form. They are folded away, so their heading says which differ from the usual ones.

import { button, find, h, toast } from "../page/dom.js";
import { menu, wholeNumber } from "../page/forms.js";
import { has, number, t } from "../page/language.js";
import { settingName } from "../page/variants.js";

const ABOUT_LIVES = ["lives", "wrong_pass", "last_chance"];

/** Whether a setting does anything under these rules. @param {string} key @param {Rules} rules */
export const applies = (key, rules) => !(ABOUT_LIVES.includes(key) && rules.scoring === "highest");

/** The rules so far, with the usual number for one that cannot be used. @param {Offer} offer @returns {Rules} */
export function usable({ settings, rules }) {
  const numbers = Object.entries(settings).flatMap(([key, { ge, le, usual }]) => {
    const value = wholeNumber(rules[key]);
    return ge === undefined || le === undefined ? [] : [[key, value >= ge && value <= le ? value : usual]];
  });
  return { ...rules, ...Object.fromEntries(numbers) };
}

/** @param {Rules} rules */
export const rulesText = (rules) =>
  Object.entries(rules)
    .map(([key, value]) => `${settingName(key)}: ${choiceText(value)}`)
    .join(" · ");

export class HouseRules {
  isOpen = false;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.redraw = redraw;
  }

  /** The rules as the server takes them, or null after pointing out a bad number. @param {Offer} offer */
  checked({ settings, rules }) {
    const checked = { ...rules };
    for (const [key, { ge, le, usual }] of Object.entries(settings)) {
      if (!applies(key, rules)) checked[key] = usual;
      if (ge === undefined || le === undefined) continue;
      const value = wholeNumber(checked[key]);
      if (!(value >= ge && value <= le)) return this.pointOut(key, t("bad_number", settingName(key), ge, le));
      checked[key] = value;
    }
    return checked;
  }

  /** @param {string} key @param {string} text */
  pointOut(key, text) {
    this.isOpen = true;
    this.redraw();
    find(`[data-key="${key}"]`)?.focus();
    toast(text);
    return null;
  }

  /** @param {Offer} offer */
  draw(offer) {
    const { settings, rules } = offer;
    const all = Object.keys(settings).filter((key) => key !== "players");
    if (!all.length) return null;
    const shown = all.filter((key) => applies(key, rules));
    const changed = shown.filter((key) => String(rules[key]) !== String(settings[key].usual));
    const changes = rulesText(Object.fromEntries(changed.map((key) => [key, rules[key]])));
    const reset = () => this.set(offer, Object.fromEntries(all.map((key) => [key, settings[key].usual])));
    /** @param {{target: HTMLDetailsElement}} event */
    const ontoggle = (event) => Object.assign(this, { isOpen: event.target.open });
    const fields = shown.map((key) =>
      h("div", { "data-key": `setting-${key}` }, this.field(offer, key), help(key, settings[key])),
    );
    return h(
      "div.house-rules",
      h(
        "details",
        { open: this.isOpen, ontoggle },
        h("summary", t("house_rules"), changes.length > 0 && h("b", ` · ${changes}`)),
        h("div.fields", fields),
      ),
      changes.length > 0 && button("usual-rules", t("usual_rules"), reset, "quiet"),
    );
  }

  /** @param {Offer} offer @param {Rules} values */
  set({ rules }, values) {
    Object.assign(rules, values);
    this.isOpen = find(".house-rules details[open]") !== null; // The toggle event may still be on its way.
    this.redraw();
  }

  /** @param {Offer} offer @param {string} key */
  field(offer, key) {
    const [{ choices }, value, label] = [offer.settings[key], offer.rules[key], settingName(key)];
    /** @param {Rules[string]} chosen */
    const set = (chosen) => this.set(offer, { [key]: chosen });
    if (choices.length) return menu(key, label, choices, value, choiceText, set);
    const isFlag = typeof value === "boolean";
    /** @param {{target: HTMLInputElement}} event */
    const oninput = ({ target }) => set(isFlag ? target.checked : target.value);
    const input = isFlag ? { type: "checkbox", checked: value } : { inputmode: "numeric", value };
    return h("label.field", { class: isFlag && "flag" }, label, h("input", { ...input, "data-key": key, oninput }));
  }
}

/** @param {Rules[string]} value */
export const choiceText = (value) =>
  typeof value === "number" ? number(value) : has(`choice_${value}`) ? t(`choice_${value}`) : String(value);

/** A variant's setting has only its own description. @param {string} key @param {Setting} setting */
function help(key, setting) {
  const text = has(`help_${key}`) ? t(`help_${key}`) : !has(`setting_${key}`) && setting.help;
  return text && h("p.aside", text);
}
