// A shared table: giving one's name, one's own link, and the host's list of guests.

import { call, complain, Refusal, refreshSession, session } from "../page/api.js";
import { button, find, h, show, toast } from "../page/dom.js";
import { confirmed, form, linkBox, notice } from "../page/forms.js";
import { t } from "../page/language.js";
import { fitted } from "../page/names.js";

export class Welcome {
  name = session.name ?? "";
  isTaken = false;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
  }

  async open() {
    this.render();
    find("input", this.root)?.focus();
  }

  async join() {
    await call("join", { name: this.name });
    if (location.hash === "#/name") location.hash = "#/lobby";
    else dispatchEvent(new HashChangeEvent("hashchange"));
  }

  /** A newcomer whose name is taken may well be its owner, in another browser. @param {unknown} error */
  refused(error) {
    this.isTaken = session.role === "newcomer" && error instanceof Refusal && error.key === "name_taken";
    if (!this.isTaken) complain(error);
    this.render();
  }

  render() {
    /** @param {{target: HTMLInputElement}} event */
    const oninput = (event) => {
      this.name = event.target.value;
    };
    const input = h("input", {
      "data-key": "name",
      value: this.name,
      autocomplete: "nickname",
      oninput,
    });
    show(
      this.root,
      h(
        "div.page.narrow",
        h("h1", t("welcome")),
        form(
          () => this.join().catch((error) => this.refused(error)),
          h("label.field", t("your_name"), input),
          this.isTaken && h("p", { role: "alert" }, h("b", t("error_name_taken")), " ", t("is_it_you")),
          h("button.button.primary.large", { type: "submit", "data-key": "join" }, t("come_in")),
        ),
        session.role !== "host" && h("p.aside", t("what_is_kept"), " ", session.is_blind && t("blind_notice")),
      ),
    );
  }
}

/** @typedef {{number: number, name: string, matches: number, is_welcome: boolean}} Guest */

export class Guests {
  /** @type {Guest[]} */
  guests = [];

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
  }

  open() {
    return this.refresh();
  }

  async refresh() {
    this.guests = await call("guests");
    this.render();
  }

  /** @param {string} key @param {string} path */
  action(key, path, name = "") {
    const act = async () => {
      if (!(await confirmed(t(`${key}_title`, name), t(`${key}_text`), t(key)))) return;
      await call(path, {})
        .then(refreshSession)
        .then(() => this.refresh())
        .catch(complain);
    };
    return button(key, t(key), act, "quiet");
  }

  /** @param {Guest} guest */
  row({ number, name: fullName, matches, is_welcome }) {
    const name = fitted(fullName);
    return h(
      "li",
      { "data-key": `guest-${number}` },
      h(
        "span",
        h("b", name),
        h("small", t("guest_number", number), " · ", t("matches", matches), !is_welcome && ` · ${t("removed")}`),
      ),
      h(
        "span.buttons",
        button("own-link", t(is_welcome ? "their_link" : "let_back"), () => showOwnLink(number, name), "quiet"),
        is_welcome && this.action("remove", `guests/${number}/remove`, name),
        this.action("forget", `guests/${number}/forget`, name),
      ),
    );
  }

  render() {
    show(
      this.root,
      h(
        "div.page",
        h("h1", t("guests")),
        invitationPanel(this.action("renew", "invitation")),
        this.guests.length
          ? h(
              "ul.panel.rows",
              this.guests.map((guest) => this.row(guest)),
            )
          : h("p.panel", t("no_guests")),
      ),
    );
  }
}

/** The link that makes another browser this person's. Without a `name` it is the player's own. @param {number} guest */
export async function showOwnLink(guest, name = "") {
  const own = await call(`guests/${guest}/link`, {}).catch(complain);
  if (!own) return;
  const whose = name ? "their_link" : "own_link";
  notice("warning", t(`${whose}_title`, name), codeAndLink(`guests/${guest}/link`, own.link, t(`${whose}_text`, name)));
}

/** A browser that is already someone's stays theirs when it opens another's link. @param {string} query */
export async function noteStrayLink(query) {
  if (!session.is_shared || !new URLSearchParams(query).has("guest")) return;
  const own = await call(`guests/${session.number}/link`, {}).catch(complain);
  if (own && !query.includes(new URL(own.link).search)) toast(t("stray_link", fitted(session.name ?? t("seat_host"))));
}

/** Only the host has the invitation. @param {Content} extra */
export function invitationPanel(extra = null, link = session.invitation) {
  if (!session.invitation || !link) return null;
  return h("div.panel", codeAndLink("invitation", link, t("invite_text"), extra));
}

/** @param {string} path Of the QR code. @param {string} link @param {string} text @param {Content} extra */
function codeAndLink(path, link, text, extra = null) {
  const version = new URL(link).search.slice(-6); // A renewed link needs a new picture.
  return h(
    "div.invitation",
    h("img", { src: `api/${path}.svg?${version}`, alt: t("qr_code") }),
    h("div", h("p", text), linkBox(link), extra),
  );
}
