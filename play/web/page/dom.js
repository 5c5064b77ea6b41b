// Building elements. Strings always become text nodes, so names can never turn into markup.

/** @typedef {Record<string, unknown>} Attributes */

// These are set as properties. The last two are our own, for dragging.js.
const HANDLERS = ["onclick", "onchange", "oninput", "onscroll", "onsubmit", "ontoggle", "lift", "drops"];

/** @param {Content} content @returns {(Node | string)[]} */
function present(content) {
  if (Array.isArray(content)) return content.flatMap(present);
  if (content === false || content == null) return [];
  return [typeof content === "number" ? String(content) : content];
}

/**
 * A tag may have classes, as in "p.aside", and the attributes may be left out.
 * @template {HTMLElement | SVGElement} E @param {(name: string) => E} create
 * @returns {(tag: string, attributes?: Attributes | Content, ...children: Content[]) => E}
 */
const builder =
  (create) =>
  (tag, first, ...children) => {
    const [name, ...looks] = tag.split(".");
    const [element, hasAttributes] = [create(name), first?.constructor === Object];
    if (name === "button") element.setAttribute("type", "button"); // Or else it would submit its form.
    for (const [key, value] of Object.entries((hasAttributes && first) || {})) {
      if (HANDLERS.includes(key)) Reflect.set(element, key, value);
      else if (key === "style") Object.assign(element.style, value);
      else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : String(value));
    }
    if (looks.length) element.classList.add(...looks);
    element.append(...present([!hasAttributes && /** @type {Content} */ (first), children]));
    return element;
  };

export const h = builder((name) => document.createElement(name));
export const svg = builder((name) => document.createElementNS("http://www.w3.org/2000/svg", name));

/** @param {unknown[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");

/** @type {(key: string, label: Content, onclick: () => unknown, look?: string) => HTMLElement} */
export const button = (key, label, onclick, look = "") =>
  h("button", { "data-key": key, class: classes("button", look), onclick }, label);

/** @param {string} selector @param {ParentNode} parent @returns {HTMLElement | null} */
export const find = (selector, parent = document) => parent.querySelector(selector);

/**
 * Make `parent` hold `children`. Elements that are already right stay in place, so that an update
 * from the server takes no press, open menu or keyboard focus from under the player's hand.
 * @param {Element | null} parent @param {Content[]} children
 */
export function show(parent, ...children) {
  if (!parent) return;
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  patchChildren(parent, h("div", children));
  if (key) find(`[data-key="${CSS.escape(key)}"]`, parent)?.focus({ preventScroll: true });
}

/** @param {Node} old @param {Node} wanted */
function patchChildren(old, wanted) {
  const nodes = [...wanted.childNodes];
  while (old.childNodes.length > nodes.length) old.lastChild?.remove();
  nodes.forEach((node, i) => {
    const there = old.childNodes[i];
    if (!there) old.appendChild(node);
    else if (identity(there) !== identity(node)) there.replaceWith(node);
    else if (there instanceof Text) there.data = node.textContent ?? "";
    else patch(/** @type {HTMLElement} */ (there), /** @type {HTMLElement} */ (node));
  });
}

/** @param {Node} node */
const identity = (node) =>
  node instanceof Element ? [node.tagName, node.getAttribute("data-key"), node.getAttribute("data-card")].join() : "";

/** @param {HTMLElement} old @param {HTMLElement} wanted */
function patch(old, wanted) {
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (name === "style") old.style.cssText = value;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const isField = old.matches("input, select") && old !== document.activeElement;
  const properties = isField ? [...HANDLERS, "value", "checked"] : HANDLERS;
  const values = properties.map((name) => Reflect.get(wanted, name));
  patchChildren(old, wanted);
  for (const [i, name] of properties.entries()) Reflect.set(old, name, values[i]);
}

let toastTimer = 0;

/** A longer message stays longer. @param {Content} message */
export function toast(message) {
  const element = find("#toast");
  show(element, message);
  element?.classList.add("visible");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, 3000 + 30 * (element?.textContent?.length ?? 0));
}

export const hideToast = () => find("#toast")?.classList.remove("visible");

/**
 * A modal question. `build` gets a function to answer with; Escape answers null.
 * @template T @param {(answer: (value: T | null) => void) => Content} build @returns {Promise<T | null>}
 */
export function ask(build, look = "") {
  return new Promise((resolve) => {
    const dialog = document.createElement("dialog");
    /** @param {T | null} value */
    const answer = (value) => {
      resolve(value);
      dialog.close();
      dialog.remove();
    };
    dialog.className = look;
    dialog.addEventListener("close", () => answer(null));
    show(dialog, build(answer));
    document.body.append(dialog);
    dialog.showModal();
  });
}

export function closeDialogs(selector = "dialog") {
  for (const dialog of document.querySelectorAll(selector)) if (dialog instanceof HTMLDialogElement) dialog.close();
}

/** @param {number} time In milliseconds. */
export const sleep = (time) => time && new Promise((resolve) => setTimeout(resolve, time));
