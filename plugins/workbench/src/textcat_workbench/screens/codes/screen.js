// The Codes screen: the list, the retired codes, the index, the rules and coders' proposals.

import { fill, h, isStale } from "../../dom.js";
import { badge } from "../../parts.js";
import { act, display, isBusy, isOnShow } from "../../shell.js";
import { number, t } from "../../words.js";
import { downloadButtons } from "../downloads.js";
import { isLead } from "../person.js";
import { project, refresh, watch } from "../state.js";
import { themesLink } from "../themes/screen.js";
import { undoChange } from "./change.js";
import { CodeList } from "./list.js";
import { Proposals } from "./proposals.js";
import { Retired } from "./retired.js";
import { Rulebook } from "./rulebook.js";

export class Codes {
  title = t("code.title");
  top = h("div.top");
  lastChange = h("div");
  element = h("section.card#codes-screen");

  constructor(upload) {
    const changing = (change) => act(() => this.change(change));
    const button = (selector, words, change) =>
      h(selector, { onclick: () => changing(change) }, words);
    /** Each has an `element` and `load()`, and may have `tools()` and a `table` to download. */
    this.tabs = {
      list: new CodeList(button, upload),
      retired: new Retired(button),
      index: new Rulebook("index", changing),
      rules: new Rulebook("rules", changing),
      ...(isLead() && { proposals: new Proposals(button) }),
    };
    watch(() => isOnShow(this) && !isBusy() && this.load());
  }

  async enter(name) {
    this.name = Object.hasOwn(this.tabs, name) ? name : "list";
    const tab = this.tabs[this.name];
    await refresh();
    fill(this.lastChange);
    fill(this.element, this.top, this.lastChange, tab.element);
    display(this.element);
    await this.load(true);
    tab.finder?.search.input.focus();
  }

  /** Again only if something has changed: someone may be typing. */
  async load(isWanted = false) {
    const tab = this.tabs[this.name];
    const { edition, proposals } = project;
    if (isStale(this.top, [this.name, proposals, project.labels > 0])) this.drawTop(tab);
    const state = [edition, this.name === "proposals" && proposals];
    if (isStale(tab.element, state) || isWanted) await tab.load();
  }

  drawTop(tab) {
    const link = (name) =>
      h(
        `a#tab-${name}`,
        { href: `#codes/${name}`, "aria-current": name === this.name && "true" },
        t(`tab.${name}`),
        name === "proposals" && project.proposals > 0 && badge(number(project.proposals), "good"),
      );
    const { table } = tab;
    fill(
      this.top,
      h("div.tabs", Object.keys(this.tabs).map(link)),
      table && downloadButtons(table, t(`tab.${this.name}`), "codes/export", () => ({ table })),
      tab === this.tabs.list && themesLink(),
      isLead() && tab.tools?.(),
    );
  }

  async change(change) {
    const made = await change();
    if (made) {
      this.tabs.list.label = made.label ?? this.tabs.list.label;
      this.offerUndo(made);
    }
    await this.load(Boolean(made));
  }

  offerUndo({ change, heading }) {
    const undo = async () => {
      if (await undoChange(change, heading)) fill(this.lastChange);
      await this.load();
    };
    const button = h("button.small#change-undo", { onclick: () => act(undo) }, t("change.undo"));
    const said = h("span", t("change.made", { what: heading }));
    fill(this.lastChange, h("div.notice.line#last-change", said, button));
  }
}
