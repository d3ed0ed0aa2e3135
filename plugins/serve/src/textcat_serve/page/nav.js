// The header's links. Those that it has no room for, the last first, go into a menu.

import { $, fill, h } from "./dom.js";
import { t } from "./words.js";

const menu = h("div.card");
const more = h("details#more", h("summary", t("shell.more")), menu);
let links = [];

export function showLinks(all) {
  links = all;
  fit();
  new ResizeObserver(fit).observe($("screens"));
  addEventListener("click", ({ target }) => (more.open &&= target === more.firstChild));
  addEventListener("keydown", ({ key }) => (more.open &&= key !== "Escape"));
}

export function markLink(name) {
  for (const link of links) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
}

function fit() {
  const [nav, focused] = [$("screens"), document.activeElement];
  const overflows = () =>
    nav.lastChild.getBoundingClientRect().right > nav.getBoundingClientRect().right + 1;
  fill(nav, links);
  for (const link of links.slice(1).reverse()) {
    if (!overflows()) break;
    menu.prepend(link);
    nav.append(more);
  }
  if (nav.contains(focused)) focused.focus();
}
