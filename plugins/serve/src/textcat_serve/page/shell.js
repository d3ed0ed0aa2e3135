// The frame round every screen: going between them, one action at a time, and telling the outcome.

import { $, fill, h } from "./dom.js";
import { markLink, showLinks } from "./nav.js";
import { options } from "./parts.js";
import { inBrowser } from "./storage.js";
import { LANGUAGES, language, t } from "./words.js";

let waiting = 0;
let last = Promise.resolve();
let screens = {};
let active = null;

export const isBusy = () => waiting > 0;

/** Run `action` once those before it are done. Its failure is shown until the next one succeeds. */
export function inTurn(action) {
  waiting += 1;
  $("screen").ariaBusy = true;
  last = last
    .then(action)
    .then(() => ($("problem").hidden = true), complain)
    .finally(() => ($("screen").ariaBusy = --waiting > 0));
  return last;
}

/** As `inTurn`, for a key or a click: while the page is busy, it was meant for what went before. */
export const act = (action) => isBusy() || inTurn(action);

export function complain(error) {
  $("problem").textContent = error.message;
  $("problem").hidden = false;
}

export const tell = (outcome) => ($("status").textContent = outcome);

/** For screen readers alone. */
export const speak = (text) => ($("spoken").textContent = text);

export const isOnShow = (screen) => active === screen;

export function display(content, keys = []) {
  if ($("screen").firstChild !== content) fill($("screen"), content);
  fill($("keys"), keys);
}

export function go(address) {
  history.pushState(null, "", `#${address}`);
  return route();
}

/** An address is `#name` or `#name/argument`. */
async function route() {
  const [asked, argument] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(screens, asked) ? asked : Object.keys(screens)[0];
  active = screens[name];
  markLink(name);
  document.title = `${active.title} · ${$("name").textContent} · textcat`;
  $("screen").focus();
  try {
    await active.enter(argument);
  } catch (error) {
    display(h("div")); // what is left of the last screen must not pass for this one
    throw error;
  }
}

export function setUpLanguages() {
  document.documentElement.lang = language;
  const menu = $("language");
  fill(menu, options(Object.entries(LANGUAGES)));
  for (const option of menu.options) option.lang = option.value;
  menu.value = language;
  menu.ariaLabel = t("shell.language");
  menu.onchange = () => {
    inBrowser.set("language", menu.value);
    location.reload();
  };
}

/** A screen has a `title` and `enter(argument)`, and may be `unlisted`. The first is the home. */
export function showScreens(all) {
  screens = all;
  const listed = Object.entries(all).filter(([, screen]) => !screen.unlisted);
  showLinks(listed.map(([name, { title }]) => h("a", { href: `#${name}` }, title)));
  $("screens").hidden = listed.length < 2;
  addEventListener("hashchange", () => {
    tell("");
    inTurn(route);
  });
  $("screens").onclick = ({ target }) => {
    if (target.hash === location.hash) inTurn(route);
  };
  return route();
}
