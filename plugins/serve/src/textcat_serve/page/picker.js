// The right-hand panel: suggestions to tick, and the search for any other label.

import { $, count, element, marked, number, percent } from "./dom.js";
import { wordsOf } from "./table.js";

const MOST_MATCHES = 50;
export const NUMBERED = 9;

export class Picker {
  /** `onPoint` gets the words behind the label that is pointed at; `onTick`, the labels. */
  constructor(table, onPoint, onTick) {
    this.table = table;
    this.onPoint = onPoint;
    this.onTick = onTick;
    $("search").placeholder = `Search ${count(table.size, "label")} by code or title`;
    $("search").addEventListener("input", () => this.search());
    this.clear();
  }

  get labels() {
    return this.choices.map(({ label }) => label).filter((label) => this.ticked.has(label));
  }

  get isSearching() {
    return $("search").value.trim() !== "";
  }

  clear() {
    this.show([], [], "Suggestions appear here.");
    $("search").disabled = $("save").disabled = true;
    $("ticked").replaceChildren();
  }

  show(suggestions, labels, whenEmpty) {
    const suggested = new Set(suggestions.map(({ label }) => label));
    const others = labels.filter((label) => !suggested.has(label)).map((label) => ({ label }));
    this.choices = [...suggestions, ...others];
    this.ticked = new Set(labels);
    this.whenEmpty = whenEmpty;
    $("search").disabled = $("save").disabled = false;
    $("choices").replaceChildren(...this.choices.map((choice, at) => this.choiceRow(choice, at)));
    this.endSearch(0);
    this.showTicks();
  }

  choiceRow({ label, score, words = [] }, at) {
    const box = element("input");
    box.type = "checkbox";
    box.addEventListener("change", () => this.toggle(at));
    box.addEventListener("focus", () => this.point(at));
    const reasons = element("span", "words", ...words.map((word) => element("span", "", word)));
    const key = element(at < NUMBERED ? "kbd" : "span", "", at < NUMBERED && String(at + 1));
    const name = this.name(label, (text) => text, words.length && reasons);
    const row = element("li", "", element("label", "row", key, box, name, strength(score)));
    row.dataset.label = label;
    return row;
  }

  name(label, decorate, below) {
    const title = element("span", "title", decorate(this.table.get(label).title));
    return element("span", "name", element("b", "code", label), " ", title, below);
  }

  showTicks() {
    this.choices.forEach(({ label }, at) => (this.box(at).checked = this.ticked.has(label)));
    const chips = this.labels.map((label) => element("b", "chip", label));
    $("ticked").replaceChildren(...(chips.length ? chips : ["No label is ticked"]));
    this.onTick(this.labels);
  }

  box(at) {
    return $("choices").children[at]?.querySelector("input");
  }

  toggle(at = this.at) {
    const label = this.choices[at]?.label;
    if (label === undefined) return;
    if (!this.ticked.delete(label)) this.ticked.add(label);
    this.showTicks();
    this.focus(at);
  }

  untickAll() {
    this.ticked.clear();
    this.showTicks();
  }

  point(at) {
    this.at = at;
    highlight($("choices"), at);
    this.onPoint(this.choices[at]?.words ?? []);
  }

  focus(at = this.at) {
    (this.box(at) ?? $("lists")).focus({ preventScroll: true });
    this.point(at);
  }

  move(step) {
    const within = (at, length) => Math.max(0, Math.min(length - 1, at + step));
    if (this.isSearching) this.pointAtMatch(within(this.match, this.matches.length));
    else this.focus(within(this.at, this.choices.length));
  }

  search() {
    const query = $("search").value.trim();
    const found = query ? this.table.search(query) : [];
    this.matches = found.slice(0, MOST_MATCHES);
    $("matches").replaceChildren(...this.matches.map((row, at) => this.matchRow(row, at, query)));
    $("matches").hidden = !query;
    $("choices").hidden = Boolean(query);
    $("search").setAttribute("aria-expanded", String(Boolean(query)));
    $("remark").textContent = query ? remarkOn(found) : this.choices.length ? "" : this.whenEmpty;
    this.pointAtMatch(0);
  }

  matchRow({ label, parent_title: parent, title }, at, query) {
    const words = wordsOf(query);
    const decorate = (text) => marked(text, (word) => words.some((w) => word.startsWith(w)));
    const context = parent !== title && element("span", "parent quiet", parent);
    const state = element("span", "quiet", this.ticked.has(label) && "ticked");
    const row = element("li", "row", this.name(label, decorate, context), state);
    row.id = `match-${at}`;
    row.setAttribute("role", "option");
    row.addEventListener("click", () => this.pick(at));
    return row;
  }

  pointAtMatch(at) {
    this.match = at;
    highlight($("matches"), at);
    $("search").setAttribute("aria-activedescendant", this.matches[at] ? `match-${at}` : "");
  }

  /** Tick a match, and go back to the list, where it now has a row. */
  pick(match = this.match) {
    const label = this.matches[match]?.label;
    if (label === undefined) return;
    let at = this.choices.findIndex((choice) => choice.label === label);
    if (at < 0) {
      at = this.choices.push({ label }) - 1;
      $("choices").append(this.choiceRow({ label }, at));
    }
    this.ticked.add(label);
    this.showTicks();
    this.endSearch(at);
  }

  endSearch(at = this.at) {
    $("search").value = "";
    this.search();
    this.focus(at);
  }
}

function strength(score) {
  if (score === undefined) return element("span", "score quiet", "added");
  const bar = element("span", "bar");
  bar.style.setProperty("--share", percent(score));
  const shown = element("span", "score", score.toFixed(2), bar);
  shown.title = "The model's score for this label, from 0 to 1";
  return shown;
}

function highlight(list, at) {
  [...list.children].forEach((row, i) => row.classList.toggle("pointed", i === at));
  list.children[at]?.scrollIntoView({ block: "nearest" });
}

function remarkOn(found) {
  if (!found.length) return "No label matches. Try fewer or shorter words.";
  const more = found.length - MOST_MATCHES;
  return more > 0 ? `${number(more)} more; type another word.` : "Enter ticks; Esc goes back.";
}
