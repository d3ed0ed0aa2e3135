// What each key does while a document is on show.

import { h } from "../dom.js";
import { act, isBusy } from "../shell.js";
import { t } from "../words.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 };
const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta"];

export const hints = () =>
  [
    [["1", "–", "9"], t("keys.tick")],
    [["Shift", "1", "–", "9"], t("keys.only")],
    [["0"], t("keys.none")],
    [["↑", "↓", "Space"], t("keys.move")],
    [["Shift", "↑"], t("keys.main")],
    [["/"], t("keys.search")],
  ].map(([keys, does]) =>
    h(
      "span",
      keys.map((k) => (k === "–" ? k : h("kbd", k))),
      " ",
      does,
    ),
  );

export const isUndo = ({ key, ctrlKey, metaKey, shiftKey }) =>
  (ctrlKey || metaKey) && !shiftKey && key.toLowerCase() === "z";

export function listen(coder) {
  document.addEventListener("keydown", (event) => {
    if (!coder.element.isConnected || !coder.document || event.isComposing) return;
    if (MODIFIERS.includes(event.key) || event.defaultPrevented) return;
    if (event.target.closest("dialog, select, textarea, .field")) return;
    const command = commandFor(coder, event);
    if (!command) return;
    event.preventDefault();
    if (!isBusy()) command();
  });
}

/** Nothing when the key is the browser's to handle. */
function commandFor(coder, event) {
  const { picker } = coder;
  const { key, target, repeat } = event;
  const once = (action) => action && (() => repeat || act(action));
  if (event.altKey) return null;
  if (coder.document.isLocked) return inLocked(coder, event, once);
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter") return coder.commands.propose && once(() => coder.propose());
    if (key.toLowerCase() === "b") return once(() => picker.browse());
    return isUndo(event) && !picker.search.isOn && once(coder.commands.undo);
  }
  const isControl = target.matches("button, a, [type=checkbox]");
  if (isControl && (key === " " || (key === "Enter" && !target.matches("input")))) return null;
  if (key === "ArrowUp" && event.shiftKey && picker.list === picker.choices) {
    return () => picker.choices.putFirst();
  }
  if (key in STEPS) {
    if (target.matches(".scrolls")) return null;
    const isReading = key.startsWith("Page") && picker.list === picker.choices;
    return isReading ? () => coder.turnPage(Math.sign(STEPS[key])) : () => move(picker, STEPS[key]);
  }
  if (target === picker.search.input || picker.search.isOn) return inSearch(coder, event, once);
  if (picker.isBrowsing) return inTree(picker, key, once) ?? toSearch(picker, key);
  return inChoices(coder, event, once) ?? toSearch(picker, key);
}

function inLocked(coder, { key }, once) {
  const { leave, previous, skip } = coder.commands;
  if (key.startsWith("Page")) return () => coder.turnPage(Math.sign(STEPS[key]));
  return once({ Escape: leave, ArrowLeft: previous, ArrowRight: skip }[key]);
}

function move(picker, step) {
  picker.list.move(step);
  picker.list.owner.focus();
}

function inSearch(coder, { key, shiftKey }, once) {
  const { picker } = coder;
  if (key === "Escape") return () => picker.back();
  if (key !== "Enter") return !picker.search.input.matches(":focus") && toSearch(picker, key);
  if (!picker.search.isOn) return () => picker.back();
  return once(() => (shiftKey ? coder.saveMatch() : picker.search.pick()));
}

function inTree(picker, key, once) {
  const { tree } = picker;
  return {
    Escape: () => picker.back(),
    ArrowRight: () => act(() => tree.open()),
    ArrowLeft: () => tree.close(),
    Home: () => tree.point(0),
    End: () => tree.point(Infinity),
    Enter: once(() => tree.pick()),
    " ": once(() => tree.pick()),
  }[key];
}

function inChoices(coder, { key, code, shiftKey, repeat }, once) {
  const { picker, commands } = coder;
  if (/^\d$/.test(key)) return () => repeat || coder.pressNumber(key);
  const only = shiftKey && picker.choices.items[/^Digit([1-9])$/.exec(code)?.[1] - 1];
  if (only && key !== "/") return () => repeat || coder.save(only);
  if (commands.keys?.[key]) return once(commands.keys[key]);
  return {
    Enter: () => repeat || coder.save(),
    Escape: once(commands.leave),
    ArrowLeft: once(commands.previous),
    ArrowRight: once(commands.skip),
    " ": () => picker.choices.toggle(),
    "+": () => repeat || picker.setSeveral(!picker.choices.several),
    "=": () => coder.takeFallback(),
  }[key];
}

/** The focus moves before the key is typed, so that a letter lands in the search. */
function toSearch({ search }, key) {
  if (key === "/") return () => search.input.focus();
  if (key.length === 1 || key === "Dead") search.input.focus();
  return null;
}
