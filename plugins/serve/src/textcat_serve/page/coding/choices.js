// The suggestions, any labels added to them, and which of them are ticked.

import { h } from "../dom.js";
import { key, named, sized } from "../parts.js";
import { score as shown, t } from "../words.js";
import { List } from "./list.js";

export const NUMBERED = 9;

export class Choices extends List {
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
    const items = this.items.filter(({ label }) => this.ticked.has(label));
    return items.map(({ label, title }) => ({ label, title }));
  }

  offer(suggestions, chosen) {
    const added = chosen.filter(({ label }) => !suggestions.some((each) => each.label === label));
    const items = [...suggestions, ...added];
    this.ticked = new Set(chosen.map(({ label }) => label));
    this.draw(
      items,
      items.findIndex(({ label }) => this.ticked.has(label)),
    );
  }

  draw(items, at) {
    this.show(items, (item, n) => this.row(item, n), at);
  }

  row(item, at) {
    const selected = String(this.ticked.has(item.label));
    return h(
      "li",
      { role: "option", "aria-selected": selected, onclick: () => this.toggle(at) },
      at < NUMBERED ? key(at + 1) : h("span.no-key"),
      h("span.tick"),
      named(item),
      item.score !== undefined &&
        h("span.score", shown(item.score), h("span.bar", sized("span.person", item.score))),
    );
  }

  setTicks(labels, at = this.at) {
    this.ticked = new Set(labels);
    [...this.element.children].forEach((row, n) => {
      row.ariaSelected = this.ticked.has(this.items[n].label);
    });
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

  get isSingle() {
    return !this.several && this.ticked.size < 2;
  }

  add({ label, title }, alone = this.isSingle) {
    let at = this.items.findIndex((item) => item.label === label);
    if (at < 0) this.draw([...this.items, { label, title }], (at = this.items.length));
    this.setTicks(alone ? [label] : [...this.ticked, label], at);
  }
}
