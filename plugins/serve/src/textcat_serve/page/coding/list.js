// A list with one row pointed at. The focus stays on `owner`, which names that row to screen readers.

import { fill } from "../dom.js";

export class List {
  items = [];
  at = 0;

  constructor(element, owner = element) {
    this.element = element;
    this.owner = owner;
    this.drawn = 0;
  }

  get pointed() {
    return this.items[this.at];
  }

  show(items, rowOf, at = 0) {
    this.items = items;
    // New ids, since a screen reader says nothing while the id of the row pointed at is the same.
    this.drawn += 1;
    const rows = items.map(rowOf);
    rows.forEach((row, n) => (row.id = `${this.element.id}-${this.drawn}-${n}`));
    fill(this.element, rows);
    this.point(at);
  }

  point(at) {
    this.at = Math.max(0, Math.min(this.items.length - 1, at));
    this.element.querySelector(".pointed")?.classList.remove("pointed");
    const row = this.element.children[this.at];
    row?.classList.add("pointed");
    row?.scrollIntoView({ block: "nearest" });
    if (row) this.owner.setAttribute("aria-activedescendant", row.id);
    else this.owner.removeAttribute("aria-activedescendant");
    this.onPoint?.(this.pointed);
  }

  move(step) {
    this.point(this.at + step);
  }
}
