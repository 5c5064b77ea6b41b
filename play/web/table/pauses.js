// The table when it is not the player's move: before the deal, while others think, and after a round.

import { logLine } from "../cards/moves.js";
import { invitationPanel } from "../lobby/guests.js";
import { complain, problemText, session, start } from "../page/api.js";
import { button, classes, h } from "../page/dom.js";
import { linkBox, waiting } from "../page/forms.js";
import { listed, t } from "../page/language.js";
import { nameOf } from "../page/names.js";
import { baseOf, capitalised } from "../page/variants.js";
import { roundResult, winnersText } from "./result.js";
import { finalPlaces, scorePad } from "./score-pad.js";

/** @typedef {import("./table.js").Table} Table */

/** @param {Table} table @param {State} state */
export function waitingRoom(table, state) {
  const leave = () => {
    table.close();
    table
      .post("leave")
      .catch(complain)
      .then(() => location.replace("#/lobby"));
  };
  const free = state.seats.filter((it) => it.kind === "open" || it.is_expected).length;
  const isAlone = state.seats.every((it) => it.is_expected || !["person", "host"].includes(it.kind));
  const keepsSeats = state.seats.some((it) => it.is_expected);
  /** @param {Occupant} it */
  const seat = (it) =>
    it.is_expected ? h("li.open", t("kept_for", nameOf(it))) : h("li", { class: it.kind }, nameOf(it));
  const link = `${session.invitation ?? `${location.origin}/`}#/table/${state.id}`;
  return h(
    "div.page.narrow",
    h("h1", capitalised(state.game)),
    waiting(t("waiting_for_people", free)),
    h("ul.panel.rows", state.seats.map(seat)),
    h(
      "div.buttons",
      button("leave", t(isAlone ? "close_table" : "leave_table"), leave),
      keepsSeats && button("open-seats", t("open_seats"), () => table.send("open-seats")),
      button("fill", t("fill_table"), () => table.send("fill"), "primary"),
    ),
    invitationPanel(null, link) ?? h("div.panel", h("p", t("join_text")), linkBox(link)),
  );
}

/** @param {Table} table @param {State} state @param {Scene} scene @returns {{prompt: Content, buttons: Content}} */
export function idleControls(table, state, { names, awaited }) {
  if (table.showsResult && table.asideRound === table.view?.round) {
    const back = button("result", t("show_result"), () => table.putAside(false));
    return { prompt: t("round_is_over"), buttons: [back, resultButtons(table, state).at(-1)] };
  }
  if (state.problem) return { prompt: problemText(state.problem), buttons: null };
  if (state.stood_in.includes(state.seat)) {
    return {
      prompt: t("you_are_stood_in"),
      buttons: button("come-back", t("come_back"), () => table.send("come-back"), "primary"),
    };
  }
  if (table.isSkipped && !state.view?.is_over) return { prompt: t("skipping"), buttons: null };
  const people = awaited.filter(
    (seat) => seat !== state.seat && state.seats[seat]?.kind !== "agent" && !state.stood_in.includes(seat) && seat >= 0,
  );
  const last = table.log.at(-1);
  const isCompiling = session.compiled < 1 && !table.updates.length;
  const own = isCompiling ? waiting(t("getting_ready")) : last && logLine(last, names);
  const prompt = people.length ? t("waiting_for", listed(people.map((seat) => names[seat]))) : own;
  const offers = people
    .filter((seat) => state.absent.includes(seat))
    .map((seat) => button(`hand-over-${seat}`, t("hand_over", names[seat]), () => table.send("hand-over", { seat })));
  return { prompt, buttons: [offers, state.is_out && !state.shows_round && waysOut(table, state)] };
}

/** For someone who has dropped out. @param {Table} table @param {State} state */
function waysOut(table, state) {
  const startAnew = async () => {
    await table.send("skip");
    await start(`matches/${state.id}/again`, {});
  };
  if (table.isSkipped && !state.problem) return waiting(t("skipping"));
  if (!state.can_skip || state.problem) return h("a.button", { "data-key": "again", href: "#/lobby" }, t("new_match"));
  return [button("skip", t("skip"), () => table.send("skip")), button("again", t("play_again"), startAnew)];
}

/** The way on comes last. @param {Table} table @param {State} state */
function resultButtons(table, state) {
  const { view, id, seat, is_out } = state;
  if (!view?.is_over) {
    const goOn = () => table.send("continue", { round: view?.last_round?.round });
    const label = t(is_out ? "watch_on" : "next_round");
    return [
      is_out && waysOut(table, state),
      !(is_out && table.isSkipped) && button("continue", label, goOn, "primary"),
    ];
  }
  const isAlone = state.seats.every((it) => it.kind === "you" || it.kind === "agent");
  const again = () => start(`matches/${id}/again`, {});
  return [
    h("a.button", { "data-key": "review", href: `#/review/matches/${id}` }, t("review")),
    isAlone && button("rematch", t("rematch"), () => start(`matches/${id}/rematch`, { seat })),
    button("again", t(state.has_sequel ? "join_again" : "play_again"), again, "primary"),
  ];
}

/** @param {Table} table @param {State} state @param {string[]} names */
export function resultSheet(table, state, names) {
  const { view, seat, pad } = state;
  if (!view?.last_round) return null;
  const { round } = view.last_round;
  const dropsOut = pad.out_in[seat] === round && t("you_are_out", pad.places[seat] ?? 0, names.length);
  const heading = view.is_over ? winnersText(view.winners, names, seat) : dropsOut;
  return h(
    "div.veil",
    h(
      "div.sheet",
      { class: classes(baseOf(view.game), `seats-${names.length}`), role: "dialog", "aria-label": t("round", round) },
      heading && h("h2", heading),
      view.is_over && names.length > 2 && finalPlaces(state, names),
      roundResult(view, view.last_round, names, table.log, round > pad.first && scorePad(state, names, round)),
      state.problem && h("p", { role: "alert" }, problemText(state.problem)),
      h(
        "div.buttons",
        button("aside", t("look_at_table"), () => table.putAside(true)),
        resultButtons(table, state),
      ),
    ),
  );
}
