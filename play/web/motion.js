// Cards glide from where they lay before a redraw to where they lie after it.

function survey(root) {
  return [...root.querySelectorAll("[data-zone] .card")].map((element) => ({
    element,
    card: element.dataset.card[0] === "*" ? "*" : element.dataset.card,
    zone: element.closest("[data-zone]").dataset.zone,
    box: element.getBoundingClientRect(),
  }));
}

function claim(cards, matches) {
  const index = cards.findLastIndex(matches);
  return index < 0 ? undefined : cards.splice(index, 1)[0];
}

export function glide(root, duration, redraw) {
  const gone = survey(root);
  const deck = root.querySelector(".deck")?.getBoundingClientRect();
  redraw();
  if (!duration || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const arrived = survey(root).filter((now) => !claim(gone, (old) => old.card === now.card && old.zone === now.zone));
  for (const now of arrived) {
    const origin = claim(gone, (old) => old.card === now.card) ?? claim(gone, (old) => old.card === "??");
    const from = origin?.box ?? deck;
    if (!from) continue;
    const [x, y] = [from.left - now.box.left, from.top - now.box.top];
    const start = { transform: `translate(${x}px, ${y}px) scale(${from.width / now.box.width})`, transformOrigin: "0 0", zIndex: 9 };
    now.element.animate([start, { transform: "none", transformOrigin: "0 0", zIndex: 9 }], { duration, easing: "ease-out" });
  }
}
