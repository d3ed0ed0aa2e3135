// The suggestions, any labels added to them, and which of them are ticked.

import { fill, h } from "../dom.js";
import { badge, key, named, sized } from "../parts.js";
import { speak } from "../shell.js";
import { score as shown, t } from "../words.js";
import { List } from "./list.js";

export const NUMBERED = 9;

export class Choices extends List {
  /** In the order that they are saved in: the first is the main label. */
  ticked = new Set();
  /** Whether a tick joins the others, or takes their place. */
  several = true;

  constructor(onChange) {
    const roles = { role: "listbox", "aria-multiselectable": "true", tabindex: 0 };
    super(h("ul.list#choices", { ...roles, "aria-label": t("choices.name") }));
    this.onChange = onChange;
  }

  /** The ticked ones, each with its title. */
  get chosen() {
    const titles = new Map(this.items.map(({ label, title }) => [label, title]));
    return [...this.ticked].map((label) => ({ label, title: titles.get(label) }));
  }

  offer(suggestions, chosen) {
    const added = chosen.filter(({ label }) => !suggestions.some((each) => each.label === label));
    const items = [...suggestions, ...added];
    this.ticked = new Set(chosen.map(({ label }) => label));
    this.draw(
      items,
      items.findIndex(({ label }) => label === chosen[0]?.label),
    );
  }

  draw(items, at) {
    this.show(items, (item, n) => this.row(item, n), at);
    this.showTicks();
  }

  row(item, at) {
    const onclick = (event) => {
      event.stopPropagation();
      this.putFirst(at);
    };
    return h(
      "li",
      { role: "option", onclick: () => this.toggle(at) },
      at < NUMBERED ? key(at + 1) : h("span.no-key"),
      h("span.tick"),
      named(item),
      item.tag && badge(item.tag, "caution"),
      h("span.rank", { onclick }),
      item.score !== undefined &&
        h("span.score", shown(item.score), h("span.bar", sized("span.person", item.score))),
    );
  }

  showTicks() {
    const [main] = this.ticked;
    this.items.forEach(({ label }, at) => {
      const row = this.element.children[at];
      const rank = row.querySelector(".rank");
      row.ariaSelected = this.ticked.has(label);
      rank.hidden = this.ticked.size < 2 || !this.ticked.has(label);
      rank.classList.toggle("main", label === main);
      fill(rank, !rank.hidden && (label === main ? t("choices.main") : t("choices.makeMain")));
    });
  }

  setTicks(labels, at = this.at) {
    this.ticked = new Set(labels);
    this.showTicks();
    this.point(at);
    this.onChange();
  }

  toggle(at = this.at) {
    const item = this.items[at];
    if (!item) return;
    if (!this.ticked.has(item.label)) return this.add(item);
    this.setTicks(
      [...this.ticked].filter((label) => label !== item.label),
      at,
    );
  }

  /** As its number does. Of one label, the number says "this one" even if it is ticked already. */
  press(at) {
    if (this.isSingle) this.add(this.items[at]);
    else this.toggle(at);
  }

  /** Ticks it, if need be, as the main label. */
  putFirst(at = this.at) {
    const label = this.items[at]?.label;
    if (label === undefined) return;
    this.setTicks(this.isSingle ? [label] : [label, ...this.ticked], at);
    speak(t("choices.nowMain", { label }));
  }

  get isSingle() {
    return !this.several && this.ticked.size < 2;
  }

  add({ label, title }, alone = this.isSingle) {
    let at = this.items.findIndex((item) => item.label === label);
    if (at < 0) this.draw([...this.items, { label, title }], (at = this.items.length));
    this.setTicks(alone ? [label] : [...this.ticked, label], at);
  }
}
