// A notice on every screen of a match with other people that is going on without the player, or keeps them a seat.

import { session } from "../page/api.js";
import { button, find, h, show } from "../page/dom.js";
import { listed, t } from "../page/language.js";
import { nameOf } from "../page/names.js";
import { capitalised } from "../page/variants.js";

/** @type {Set<string>} */
const dismissed = new Set();

/** @param {TableListing} table */
const isKept = ({ seats }) => seats.some((it) => it.kind === "you" && it.is_expected);

/** @param {Page | null} screen */
export function showCalls(screen) {
  const calls = (session.under_way ?? []).filter(
    (it) => !dismissed.has(it.id) && location.hash !== `#/table/${it.id}` && !(isKept(it) && screen?.showsKeptSeats),
  );
  show(find("#calls"), calls.length > 0 && notice(calls[0], screen));
}

/** @param {TableListing} table @param {Page | null} screen */
function notice(table, screen) {
  const { id, game, seats } = table;
  const people = seats.filter((it) => ["person", "host", "gone"].includes(it.kind) && !it.is_expected);
  const dismiss = () => {
    dismissed.add(id);
    showCalls(screen);
  };
  return h(
    "div.summons",
    h("p", t(isKept(table) ? "kept_call" : "cards_dealt", capitalised(game), listed(people.map(nameOf)))),
    h(
      "div.buttons",
      button("not-now", t("not_now"), dismiss),
      h("a.button.primary", { "data-key": "to-table", href: `#/table/${id}` }, t("to_table")),
    ),
  );
}
