// The one screen of `textcat serve`: a text that is typed or pasted.

import { post } from "../api.js";
import { Coder } from "../coding/coder.js";
import { dropDraft } from "../coding/drafts.js";
import { h } from "../dom.js";
import { model } from "../model.js";
import { codesOf, key } from "../parts.js";
import { act, display, inTurn, tell } from "../shell.js";
import { inTab } from "../storage.js";
import { t } from "../words.js";
import { documentOf, predict } from "./suggest.js";

const DRAFT = "pasted";
const TO_EDIT = ["Escape", "ArrowLeft", "ArrowRight", "Home", "End"];

const whole = (text) => text.replace(/\p{Surrogate}/gu, "\ufffd");

export const start = () => ({ text: new Paste() });

class Paste {
  title = t("paste.title");
  coder = new Coder(model.feedback ? null : t("paste.copy"));

  constructor() {
    this.commands = { save: (chosen) => this.save(chosen), leave: () => this.edit() };
    this.input = h("textarea#input", {
      "aria-label": t("coder.text"),
      placeholder: t("paste.placeholder"),
      oninput: ({ inputType }) => this.changed(inputType),
      onkeydown: (event) => this.onKey(event),
      onpointerdown: () => this.clear(),
    });
    const listeners = { oninput: () => this.changed(), onkeydown: (event) => this.onKey(event) };
    this.boxes = model.fields.map((name) => [name, h("input", listeners)]);
  }

  get fields() {
    return Object.fromEntries(this.boxes.map(([name, box]) => [name, whole(box.value)]));
  }

  get text() {
    return whole(this.input.value);
  }

  /** Goes on where the tab was before a reload. */
  async enter() {
    const { text = "", fields = {}, stage } = inTab.get("pasted") ?? {};
    this.input.value = text;
    for (const [name, box] of this.boxes) box.value = fields[name] ?? "";
    this.edit();
    if (stage === "offered") await this.offer();
    if (stage === "read") await this.read();
  }

  remember(stage) {
    inTab.set("pasted", { text: this.text, fields: this.fields, stage });
  }

  edit() {
    const onclick = () => act(() => this.read());
    const suggest = h("button.primary#suggest", { onclick }, t("paste.suggest"), key("Enter"));
    const boxes = this.boxes.map(([name, box]) => h("label.field", h("span", name), box));
    this.coder.frame([this.input, boxes.length > 0 && h("div#fields", boxes)], suggest);
    this.clear();
    display(this.coder.element);
    this.input.focus();
  }

  /** With no suggestions on show, a digit is part of the text. */
  clear() {
    this.coder.clear(t("paste.empty"));
    this.remember("edited");
  }

  changed(how) {
    dropDraft(DRAFT);
    this.clear();
    if (how === "insertFromPaste") inTurn(() => this.offer());
  }

  /** Shows the suggestions but leaves the focus in the box, where Enter saves nothing. */
  async offer() {
    const doc = await this.suggest();
    if (!doc || !this.input.isConnected) return;
    this.coder.offer(doc, this.commands);
    this.remember("offered");
  }

  onKey(event) {
    const { key, target, repeat, shiftKey, ctrlKey, metaKey, altKey } = event;
    if (event.isComposing) return;
    const isOffered = target === this.input && this.coder.document;
    if (isOffered && /^[\d/]$/.test(key) && !(ctrlKey || metaKey || altKey)) {
      event.preventDefault();
      this.show(this.coder.document);
      if (key === "/") this.coder.picker.search.input.focus();
      else this.coder.pressNumber(key);
    } else if (isOffered && TO_EDIT.includes(key)) {
      this.clear();
    } else if (key === "Enter" && !shiftKey) {
      event.preventDefault();
      if (!repeat) inTurn(() => this.read());
    }
  }

  /** Nothing if the box is empty, or has changed meanwhile. */
  async suggest() {
    const { text, fields } = this;
    if (!text.trim()) return null;
    const [record, found] = await Promise.all([
      predict(text, fields),
      model.feedback && post("feedback/find", { text, fields }),
    ]);
    const doc = await documentOf(text, record, found?.labels);
    const isSame = text === this.text && JSON.stringify(fields) === JSON.stringify(this.fields);
    return isSame ? { ...doc, draft: DRAFT } : null;
  }

  async read() {
    if (!this.input.isConnected) return;
    const doc = this.coder.document ?? (await this.suggest());
    if (doc) this.show(doc);
  }

  show(doc) {
    const edit = h("button#edit", { onclick: () => this.edit() }, t("paste.edit"), key("Esc"));
    this.coder.show({ ...doc, buttons: edit }, this.commands);
    this.remember("read");
  }

  async save(chosen) {
    if (!model.feedback) return this.copy(chosen.map(({ label }) => label));
    const { text } = this.coder.document;
    const { fields } = this;
    await this.coder.saving(chosen, (labels) => post("feedback", { text, fields, labels }));
    for (const box of [this.input, ...this.boxes.map(([, box]) => box)]) box.value = "";
    this.edit();
  }

  async copy(labels) {
    if (!navigator.clipboard) throw new Error(t("paste.cannotCopy"));
    await navigator.clipboard.writeText(labels.join(";"));
    tell(t("paste.copied", { labels: codesOf(labels) }));
    dropDraft(DRAFT);
    this.edit();
    this.input.select();
  }
}
