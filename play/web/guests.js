// A shared table: giving one's name, and the host's list of guests.

import { call, complain, refreshSession, session } from "./api.js";
import { button, find, h, show } from "./dom.js";
import { confirmed, form, linkBox } from "./forms.js";
import { t } from "./language.js";

export class Welcome {
  name = session.name ?? "";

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

  render() {
    /** @param {{target: HTMLInputElement}} event */
    const oninput = (event) => {
      this.name = event.target.value;
    };
    const input = h("input", {
      "data-key": "name",
      value: this.name,
      maxlength: session.longest_name,
      autocomplete: "nickname",
      oninput,
    });
    show(
      this.root,
      h(
        "div",
        { class: "page narrow" },
        h("h1", {}, t("welcome")),
        form(
          () => this.join().catch(complain),
          h("label", { class: "field" }, t("your_name"), input),
          h("button", { class: "button primary large", "data-key": "join" }, t("come_in")),
        ),
        session.role !== "host" &&
          h("p", { class: "aside" }, t("what_is_kept"), " ", session.is_blind && t("blind_notice")),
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

  async open() {
    [this.guests] = await Promise.all([call("guests"), refreshSession()]);
    this.render();
  }

  /** @param {string} key @param {string} path */
  action(key, path, name = "") {
    const act = async () => {
      if (!(await confirmed(t(`${key}_title`, name), t(`${key}_text`), t(key)))) return;
      await call(path, {})
        .then(() => this.open())
        .catch(complain);
    };
    return button(key, t(key), act, "quiet");
  }

  /** @param {Guest} guest */
  row({ number, name, matches, is_welcome }) {
    return h(
      "li",
      { "data-key": `guest-${number}` },
      h(
        "span",
        {},
        h("b", {}, name),
        h("small", {}, t("guest_number", number), " · ", t("matches", matches), !is_welcome && ` · ${t("removed")}`),
      ),
      h(
        "span",
        { class: "buttons" },
        is_welcome && this.action("remove", `guests/${number}/remove`, name),
        this.action("forget", `guests/${number}/forget`, name),
      ),
    );
  }

  render() {
    show(
      this.root,
      h(
        "div",
        { class: "page" },
        h("h1", {}, t("guests")),
        invitationPanel(this.action("renew", "invitation")),
        this.guests.length
          ? h(
              "ul",
              { class: "panel rows" },
              this.guests.map((guest) => this.row(guest)),
            )
          : h("p", { class: "panel" }, t("no_guests")),
      ),
    );
  }
}

/** Only the host has the invitation. @param {Content} extra */
export function invitationPanel(extra = null, link = session.invitation) {
  if (!session.invitation || !link) return null;
  const source = `api/invitation.svg?${session.invitation.slice(-6)}`; // A renewed one is another picture.
  return h(
    "div",
    { class: "panel invitation" },
    h("img", { src: source, alt: t("qr_code") }),
    h("div", {}, h("p", {}, t("invite_text")), linkBox(link), extra),
  );
}
