// What the code list says of the label that is pointed at: its notes, and what it excludes.

import { get } from "../api.js";
import { fill, h, latest } from "../dom.js";
import { t } from "../words.js";

const LONGEST_PHRASE = 80;

/** Many short notes, such as examples, run on, to leave the suggestions their room. */
const paragraphs = (texts) =>
  texts.length > 3 && texts.every(({ length }) => length <= LONGEST_PHRASE)
    ? [texts.join(" · ")]
    : texts;

export class Notes {
  constructor() {
    this.element = h("div#notes", { role: "note", tabindex: 0, dir: "auto", hidden: true });
    this.find = latest((label) => (label ? get("codes", { label }) : { codes: [] }));
  }

  /** Notes are an aid: where they cannot be had, coding goes on without them. */
  async show(label) {
    if (label === this.label) return;
    this.label = label;
    const found = await this.find(label).catch(() => ({ codes: [] }));
    if (!found) return;
    const { notes = [], excludes = [] } = found.codes[0] ?? {};
    const part = (heading, texts) =>
      texts.length > 0 && [h("b", heading), paragraphs(texts).map((text) => h("p", text))];
    fill(
      this.element,
      part(t("notes.covers", { label }), notes),
      part(t("notes.excludes", { label }), excludes),
    );
    this.element.hidden = !notes.length && !excludes.length;
    this.element.scrollTo(0, 0);
  }
}
