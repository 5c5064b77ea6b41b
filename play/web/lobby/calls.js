// A notice on every screen of a match with other people that is going on without the player.

import { session } from "../page/api.js";
import { button, find, h, show } from "../page/dom.js";
import { listed, t } from "../page/language.js";
import { nameOf } from "../page/names.js";

/** @type {Set<string>} */
const dismissed = new Set();

export function showCalls() {
  const calls = (session.under_way ?? []).filter(({ id }) => !dismissed.has(id) && location.hash !== `#/table/${id}`);
  show(find("#calls"), calls.slice(0, 1).map(notice));
}

/** @param {TableListing} table */
function notice({ id, game, seats }) {
  const people = seats.filter((it) => it.kind !== "you" && it.kind !== "agent");
  const dismiss = () => {
    dismissed.add(id);
    showCalls();
  };
  return h(
    "div",
    { class: "summons" },
    h("p", {}, t("cards_dealt", t(game), listed(people.map(nameOf)))),
    h(
      "div",
      { class: "buttons" },
      button("not-now", t("not_now"), dismiss),
      h("a", { class: "button primary", "data-key": "to-table", href: `#/table/${id}` }, t("to_table")),
    ),
  );
}
