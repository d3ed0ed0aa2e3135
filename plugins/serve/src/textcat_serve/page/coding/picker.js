// The right-hand panel: the suggestions, the matches of a search or the tree, one at a time.

import { fill, h } from "../dom.js";
import { model } from "../model.js";
import { key, someOf } from "../parts.js";
import { act } from "../shell.js";
import { t } from "../words.js";
import { Choices } from "./choices.js";
import { Notes } from "./notes.js";
import { Search } from "./search.js";
import { Tree } from "./tree.js";

const CHIPS = 5;

export class Picker {
  isBrowsing = false;
  canPropose = false;
  whenEmpty = "";

  /** `action` names the main button, where that does not save. */
  constructor({ onTick, onSave, onPoint, onPropose, action }) {
    this.action = action;
    const finding = {
      isTicked: (label) => this.choices.ticked.has(label),
      onPick: (code) => this.take(code),
      onChange: () => this.layOut(),
    };
    this.choices = new Choices(() => {
      this.showTicks();
      onTick(this.choices.chosen);
    });
    this.search = new Search(finding);
    this.tree = new Tree(finding);
    this.notes = new Notes();
    this.search.onPoint = this.tree.onPoint = () => this.showNotes();
    this.choices.onPoint = () => {
      this.showNotes();
      onPoint();
    };
    const browse = { onclick: () => act(() => this.browse()), "aria-keyshortcuts": "Control+B" };
    this.browser = h("button#browse", browse, t("tree.name"), key("Ctrl B"));
    const onchange = () => this.setSeveral(this.several.checked);
    this.several = h("input#several", { type: "checkbox", onchange });
    this.remark = h("p.quiet#remark", { role: "status" });
    const propose = { onclick: onPropose, "aria-keyshortcuts": "Control+Enter", hidden: true };
    this.proposer = h("button.small#propose", propose, t("picker.propose"), key("Ctrl Enter"));
    this.chips = h("span#ticked");
    this.saver = h("button.primary#save", { onclick: onSave });
    this.element = h(
      "section.card#labels",
      { "aria-label": t("picker.name") },
      h("div.top", key("/"), this.search.input, this.browser),
      [this.choices, this.search, this.tree].map((list) => list.element),
      this.remark,
      this.proposer,
      this.notes.element,
      h(
        "div.actions",
        h("label.switch", this.several, t("picker.several"), key("+")),
        this.chips,
        this.saver,
      ),
    );
  }

  /** The list on show. */
  get list() {
    return this.search.isOn ? this.search : this.isBrowsing ? this.tree : this.choices;
  }

  offer(suggestions, chosen, whenEmpty) {
    this.setSeveral(!model.config?.single || chosen.length > 1);
    this.whenEmpty = whenEmpty;
    this.choices.offer(suggestions, chosen);
    this.enable(true);
    this.showTicks();
    this.isBrowsing = false;
    this.search.type("");
  }

  clear(remark) {
    this.offer([], [], remark);
    this.enable(false);
    this.showTicks();
  }

  /** Shows labels that cannot be changed. */
  lock(chosen) {
    this.offer([], chosen, t("label.none"));
    this.enable(false);
    this.showTicks();
  }

  enable(isEnabled) {
    for (const control of [this.search.input, this.browser, this.several, this.saver]) {
      control.disabled = !isEnabled;
    }
    this.choices.element.ariaDisabled = !isEnabled;
  }

  layOut() {
    const { list } = this;
    for (const each of [this.choices, this.search, this.tree]) each.element.hidden = each !== list;
    this.browser.ariaPressed = list === this.tree;
    this.proposer.hidden = !this.canPropose || list === this.choices;
    let remark = list.items.length ? "" : this.whenEmpty;
    if (list !== this.choices) remark = list === this.tree ? t("tree.keys") : this.search.remark;
    if (this.remark.textContent !== remark) this.remark.textContent = remark;
    this.showNotes();
  }

  showNotes() {
    this.notes.show(this.list.pointed?.label);
  }

  /** A document saved without labels teaches that none applies, so the button says so. */
  showTicks() {
    const { chosen } = this.choices;
    fill(
      this.chips,
      someOf(chosen, CHIPS, ({ label, title }) => h("b.chip", { title }, label)),
    );
    const saving = chosen.length || this.saver.disabled ? t("picker.save") : t("picker.saveNone");
    fill(this.saver, this.action ?? saving, key("Enter"));
  }

  /** For the document on show alone. */
  setSeveral(isOn) {
    this.choices.several = this.several.checked = isOn;
  }

  take(code, alone) {
    this.back();
    this.choices.add(code, alone);
    this.layOut();
  }

  /** To the suggestions. */
  back() {
    this.isBrowsing = false;
    this.search.type("");
    this.choices.element.focus();
  }

  async browse() {
    if (this.list === this.tree) return this.back();
    await this.tree.reveal(this.list.pointed?.label);
    this.isBrowsing = true;
    this.search.type("");
    this.tree.element.focus();
    this.tree.element.querySelector(".pointed")?.scrollIntoView({ block: "center" });
  }
}
