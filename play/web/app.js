// The address after # chooses the screen.

import { Ask } from "./ask/ask.js";
import { showCalls } from "./lobby/calls.js";
import { Guests, noteStrayLink, Welcome } from "./lobby/guests.js";
import { History } from "./lobby/history.js";
import { Lobby } from "./lobby/lobby.js";
import { call, isCutOff, Refusal, refreshSession, session } from "./page/api.js";
import { watchArrows } from "./page/arrows.js";
import { button, closeDialogs, find, h, hideToast, show, sleep } from "./page/dom.js";
import { deadEnd, gettingReady, waiting } from "./page/forms.js";
import { language, switchLanguage, t } from "./page/language.js";
import { guardPresses } from "./page/presses.js";
import { Review } from "./review/review.js";
import { showRules } from "./table/rules.js";
import { Table } from "./table/table.js";

/** @type {Record<string, new (root: HTMLElement, ...parts: string[]) => Page>} */
const SCREENS = {
  lobby: Lobby,
  table: Table,
  review: Review,
  record: History,
  guests: Guests,
  name: Welcome,
  ask: Ask,
};
/** @type {Page | null} */
let screen = null;
/** @type {Session["role"] | undefined} Who the player was when the screen was opened. */
let role;
const POLL = 1500; // Milliseconds.

function showBar() {
  document.documentElement.lang = language;
  showCalls(screen);
  const translate = () => {
    switchLanguage();
    showBar();
    if (screen) screen.render();
    else route();
  };
  const isIn = session.role === "host" || session.role === "guest";
  show(
    find("#bar"),
    h("a.brand", { href: "#/lobby" }, "kaartspel"),
    isIn && [h("a", { href: "#/lobby" }, t("new_match")), h("a", { href: "#/record" }, t("my_record"))],
    session.has_guests && h("a", { href: "#/guests" }, t("guests")),
    screen?.topic && button("rules", t("rules"), () => screen?.topic && showRules(screen.topic), "plain"),
    button("language", t("other_language"), translate, "quiet"),
  );
}

/** Where the command line says to start. */
async function firstAddress() {
  if (session.has_records) return "#/review/records/1";
  return session.sits_down ? `#/table/${(await call("sit", {})).id}` : "#/lobby";
}

/** The lobby can be used while the games are still compiling. @param {HTMLElement} root */
async function getReady(root) {
  while (!session.is_ready && root.isConnected) {
    show(root, h("div.page", gettingReady(session.compiled)));
    await sleep(300);
    await refreshSession();
  }
}

/** @param {HTMLElement} root @returns {Promise<Page | null>} */
async function openScreen(root) {
  await refreshSession().finally(() => {
    role = session.role;
  });
  showBar();
  const [, name, ...parts] = location.hash.split("/");
  if (session.role === "newcomer") return new Welcome(root);
  noteStrayLink(location.search);
  history.replaceState(null, "", location.pathname + location.hash); // Secrets leave the address bar.
  if (name !== "lobby" && (name || session.sits_down || session.has_records)) await getReady(root);
  if (!root.isConnected) return null;
  if (Object.hasOwn(SCREENS, name)) return new SCREENS[name](root, ...parts.map(encodeURIComponent));
  location.replace(await firstAddress());
  return null;
}

/** A browser remembers a script that it could not fetch, so only a reload is sure to help. @param {HTMLElement} root */
async function reloadWhenBack(root) {
  do await sleep(POLL);
  while (root.isConnected && (await refreshSession().catch(isCutOff)));
  if (root.isConnected) location.reload();
}

async function route() {
  const root = h("div.root", h("div.page.late", waiting(session.compiled < 1 ? t("getting_ready") : "")));
  screen?.close?.();
  screen = null;
  find("#screen")?.replaceChildren(root);
  closeDialogs();
  hideToast();
  try {
    const opened = await openScreen(root);
    await opened?.open();
    if (root.isConnected) screen = opened;
    else opened?.close?.();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    show(root, deadEnd(error.message, isCutOff(error) && waiting(t("trying_again"))));
    if (isCutOff(error)) reloadWhenBack(root);
  }
  showBar();
}

/** Keep up with what other people do, and with the server while it is getting ready. */
async function poll() {
  const before = JSON.stringify(session);
  if (session.is_shared || session.compiled < 1) {
    // A failure is reported when the player next does something.
    await Promise.allSettled([refreshSession(), screen?.refresh?.()]);
    if (session.role !== role) route();
    else if (JSON.stringify(session) !== before) screen?.render();
    showCalls(screen);
  }
  setTimeout(poll, POLL);
}

addEventListener("hashchange", route);
addEventListener("resize", () => screen?.render());
guardPresses();
watchArrows(() => screen);
route();
setTimeout(poll, POLL);
