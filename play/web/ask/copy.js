// A review's position as text, to copy or to ask about.

import { call, complain, session } from "../page/api.js";
import { button, find, h, show } from "../page/dom.js";
import { notice } from "../page/forms.js";
import { t } from "../page/language.js";

/** @type {(game: string, review: string, at: number) => HTMLElement} */
export const positionButton = (...place) =>
  button("position", t("this_position"), () => showPosition(...place).catch(complain), "quiet");

/** What the player knew who made move number `at`. @param {string} game @param {string} review Its path. @param {number} at */
async function showPosition(game, review, at) {
  const { text } = await call(`${review}/position?at=${at}`);
  // Without TLS a page has no clipboard, but it can still copy what is selected.
  const copy = () => {
    getSelection()?.selectAllChildren(find("dialog .position") ?? document.body);
    if (document.execCommand("copy")) show(find('dialog [data-key="copy"]'), t("ask_copied"));
  };
  const href = `#/ask/${game}/${encodeURIComponent(text)}`;
  const open = !session.is_blind && h("a.button", { "data-key": "ask", href }, t("ask_open"));
  notice("warning", t("this_position"), h("p.position.scrolls", text), [button("copy", t("ask_copy"), copy), open]);
}
