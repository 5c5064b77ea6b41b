// Building elements. Strings always become text nodes, so names can never turn into markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const classes = (...names) => names.filter(Boolean).join(" ");

export const button = (key, label, onclick, look = "") =>
  h("button", { type: "button", "data-key": key, class: classes("button", look), onclick }, label);

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Replace what `parent` holds, and keep the keyboard's focus on the same control. */
export function show(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  element.classList.add("visible");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.classList.remove("visible"), 4000);
}

/** A modal question. `build` gets a function to answer with; Escape answers null. */
export function ask(build, name = "") {
  return new Promise((resolve) => {
    const dialog = h("dialog", { class: name });
    const answer = (value) => {
      dialog.remove();
      resolve(value);
    };
    dialog.addEventListener("close", () => answer(null));
    show(dialog, build(answer));
    document.body.append(dialog);
    dialog.showModal();
  });
}
