// The one screen of `textcat serve`: a text that is typed or pasted.

import { post } from "../api.js";
import { Coder } from "../coding/coder.js";
import { h } from "../dom.js";
import { model } from "../model.js";
import { codesOf, key } from "../parts.js";
import { act, display, inTurn, tell } from "../shell.js";
import { t } from "../words.js";
import { documentOf, predict } from "./suggest.js";

const whole = (text) => text.replace(/\p{Surrogate}/gu, "\ufffd");

export const start = () => ({ text: new Paste() });

class Paste {
  title = t("paste.title");
  coder = new Coder(model.feedback ? null : t("paste.copy"));

  constructor() {
    this.commands = { save: (chosen) => this.save(chosen), leave: () => this.enter() };
    this.input = h("textarea#input", {
      "aria-label": t("coder.text"),
      placeholder: t("paste.placeholder"),
      oninput: ({ inputType }) => this.changed(inputType),
      onkeydown: (event) => this.onKey(event),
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

  enter() {
    const onclick = () => act(() => this.read());
    const suggest = h("button.primary#suggest", { onclick }, t("paste.suggest"), key("Enter"));
    const boxes = this.boxes.map(([name, box]) => h("label.field", h("span", name), box));
    const body = [this.input, boxes.length > 0 && h("div#fields", boxes)];
    this.coder.frame(t("coder.text"), [], body, suggest);
    this.changed();
    display(this.coder.element);
    this.input.focus();
  }

  /** Pasting shows the suggestions but leaves the focus in the box, where Enter saves nothing. */
  changed(how) {
    this.coder.clear(t("paste.empty"));
    if (how !== "insertFromPaste") return;
    inTurn(async () => {
      const doc = await this.suggest();
      if (doc && this.input.isConnected) this.coder.offer(doc, this.commands);
    });
  }

  onKey(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) inTurn(() => this.read());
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
    return isSame ? doc : null;
  }

  async read() {
    const { coder } = this;
    if (!this.input.isConnected) return;
    const doc = coder.document
      ? { ...coder.document, labels: coder.picker.choices.chosen }
      : await this.suggest();
    const edit = h("button#edit", { onclick: () => this.enter() }, t("paste.edit"), key("Esc"));
    if (doc) coder.show({ ...doc, heading: t("coder.text"), buttons: edit }, this.commands);
  }

  async save(chosen) {
    if (!model.feedback) return this.copy(chosen.map(({ label }) => label));
    const { text } = this.coder.document;
    const { fields } = this;
    await this.coder.saving(chosen, (labels) => post("feedback", { text, fields, labels }));
    for (const box of [this.input, ...this.boxes.map(([, box]) => box)]) box.value = "";
    this.enter();
  }

  async copy(labels) {
    if (!navigator.clipboard) throw new Error(t("paste.cannotCopy"));
    await navigator.clipboard.writeText(labels.join(";"));
    tell(t("paste.copied", { labels: codesOf(labels) }));
    this.enter();
    this.input.select();
  }
}
