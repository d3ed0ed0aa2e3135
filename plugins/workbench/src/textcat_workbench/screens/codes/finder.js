// The search and the tree of the coding screen, here for choosing one code to look at.

import { Search } from "../../coding/search.js";
import { Tree } from "../../coding/tree.js";
import { h } from "../../dom.js";
import { complain } from "../../shell.js";
import { t } from "../../words.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

export class Finder {
  constructor(onChoose) {
    this.onChoose = onChoose;
    const calls = { isTicked: () => false, onPick: () => {} };
    this.tree = new Tree(calls);
    this.search = new Search({ ...calls, onChange: () => this.draw() });
    this.remark = h("p.quiet#code-matches", { role: "status" });
    for (const list of [this.tree, this.search]) {
      // On the way down, since a click on a branch draws the tree again.
      list.element.addEventListener("click", ({ target }) => this.clicked(list, target), true);
    }
    this.element = h(
      "div#code-finder",
      { onkeydown: (event) => this.onKey(event).catch(complain) },
      h("div.top", this.search.input),
      this.tree.element,
      this.search.element,
      this.remark,
    );
    this.draw();
  }

  get list() {
    return this.search.isOn ? this.search : this.tree;
  }

  /** Read the list again, with the tree opened down to `label`. */
  async reload(label) {
    await this.tree.reveal(label);
    this.search.type(this.search.input.value);
    await this.search.settled;
    this.search.point(this.search.items.findIndex((code) => code.label === label));
  }

  draw() {
    const { isOn, items, element } = this.search;
    [this.tree.element.hidden, element.hidden] = [isOn, !isOn];
    this.remark.textContent = isOn && !items.length ? t("search.none") : "";
  }

  clicked(list, target) {
    const at = [...list.element.children].indexOf(target.closest("li"));
    if (at < 0) return;
    list.point(at);
    this.choose();
  }

  choose() {
    const label = this.list.pointed?.label;
    if (label !== undefined) this.onChoose(label);
  }

  async onKey(event) {
    const { key, target } = event;
    const { list, tree, search } = this;
    const actions = {
      Enter: async () => (list === tree ? tree.pick() : search.settled),
      Escape: () => this.leaveSearch(),
      ...(target === tree.element && { ArrowRight: () => tree.open() }),
      ...(target === tree.element && { ArrowLeft: () => tree.close() }),
    };
    if (!(key in STEPS || key in actions) || event.altKey) return;
    event.preventDefault();
    if (key in STEPS) list.move(STEPS[key]);
    else await actions[key]();
    if (this.list === tree) tree.element.focus();
    if (key !== "Escape") this.choose();
  }

  /** To the tree, at the match that was pointed at. */
  async leaveSearch() {
    const label = this.list.pointed?.label;
    this.search.type("");
    await this.tree.reveal(label);
  }
}
