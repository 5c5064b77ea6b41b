// Menus, questions and notices that several screens use.

import { ask, button, h } from "./dom.js";
import { t } from "./language.js";

/**
 * @template T
 * @param {string} key @param {Content} label @param {T[]} values @param {T} current
 * @param {(value: T) => string} text @param {(value: T) => void} choose
 */
export function menu(key, label, values, current, text, choose) {
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = (event) => choose(values[event.target.selectedIndex]);
  const options = values.map((value) => h("option", { selected: value === current }, text(value)));
  return h("label.field", label, h("select", { "data-key": key, onchange }, options));
}

/** @param {() => unknown} submit @param {Content[]} children */
export function form(submit, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form.panel", { novalidate: true, onsubmit }, children);
}

/** Only plain digits: 1.000 is a thousand to some and one to others. @param {unknown} typed */
export const wholeNumber = (typed) => (/^\d{1,9}$/.test(String(typed).trim()) ? Number(typed) : Number.NaN);

/** @param {string} title @param {string} text @param {string} yes @returns {Promise<boolean | null>} */
export const confirmed = (title, text, yes, look = "") =>
  ask(
    (answer) => [
      h("h2", title),
      h("p", text),
      h(
        "div.buttons",
        button("cancel", t("cancel"), () => answer(false)),
        button("confirm", yes, () => answer(true), "primary"),
      ),
    ],
    `warning ${look}`,
  );

/** A dialog that is only read. @param {string} look @param {string} title @param {Content} content @param {Content} more */
export const notice = (look, title, content, more = null) =>
  ask(
    (answer) => [
      h("h2", { tabindex: -1, autofocus: true }, title),
      content,
      h(
        "div.buttons",
        more,
        button("close", t("close"), () => answer(null), "primary"),
      ),
    ],
    look,
  );

/** @param {string} text */
export const waiting = (text) => h("p.waiting", { role: "status" }, h("i.spinner"), text);

/** The wait of a first start. @param {number} share How much has been compiled. */
export const gettingReady = (share) => h("div.progress", waiting(t("getting_ready")), h("progress", { value: share }));

/** A whole screen that says why there is nothing to show, with a way on. @param {string} text @param {Content} more */
export const deadEnd = (text, more = null) =>
  h(
    "div.page.narrow",
    h("p.panel", text),
    more,
    h("div.buttons", h("a.button", { "data-key": "to-start", href: "#/" }, t("to_start"))),
  );

/** A link to pass on. Without TLS a page may not write to the clipboard, so a press selects it. @param {string} url */
export function linkBox(url) {
  /** @param {{target: HTMLInputElement}} event */
  const onclick = (event) => event.target.select();
  return h("label.field", t("link"), h("input", { "data-key": "link", readonly: true, value: url, onclick }));
}
