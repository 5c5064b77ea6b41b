// The address after # chooses the screen.

import { call } from "./api.js";
import { button, h, show } from "./dom.js";
import { History } from "./history.js";
import { language, switchLanguage, t } from "./language.js";
import { Lobby } from "./lobby.js";
import { Review } from "./review.js";
import { Table } from "./table.js";

const SCREENS = { lobby: Lobby, table: Table, review: Review, record: History };
let screen;

function showBar() {
  document.documentElement.lang = language;
  const translate = () => {
    switchLanguage();
    showBar();
    screen?.render();
  };
  show(document.getElementById("bar"),
    h("a", { class: "brand", href: "#/lobby" }, "kaartspel"),
    h("a", { href: "#/lobby" }, t("new_match")),
    h("a", { href: "#/record" }, t("my_record")),
    button("language", t("other_language"), translate, "quiet"));
}

/** Where the command line says to start. */
async function firstAddress() {
  const lobby = await call("lobby");
  if (lobby.has_records) return "#/review/records/1";
  return lobby.game ? `#/table/${(await call("sit", {})).id}` : "#/lobby";
}

async function route() {
  const root = h("div", { class: "root" });
  const [, name, ...parts] = location.hash.split("/");
  show(document.getElementById("screen"), root);
  document.querySelector("dialog")?.close();
  try {
    if (!Object.hasOwn(SCREENS, name)) return location.replace(await firstAddress());
    screen = new SCREENS[name](root, ...parts.map(encodeURIComponent));
    await screen.open();
  } catch (error) {
    screen = null;
    show(root, h("div", { class: "page" }, h("p", { class: "panel" }, error.message)));
  }
}

/** Left and right step through a review, or along the cards and buttons of the table. */
function onKey(event) {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || event.altKey || event.target.matches("input, select")) return;
  if (screen?.onArrow) return screen.onArrow(direction);
  const controls = [...(document.querySelector("dialog, .veil") ?? document).querySelectorAll("dialog button, .veil .button, .felt button:enabled")];
  controls.at((controls.indexOf(document.activeElement) + direction) % controls.length)?.focus();
}

addEventListener("hashchange", route);
addEventListener("keydown", onKey);
showBar();
route();
