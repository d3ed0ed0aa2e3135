// The search of the code list. The server does it, so the list never has to be in the page.

import { get } from "../api.js";
import { h, latest } from "../dom.js";
import { badge, named } from "../parts.js";
import { t } from "../words.js";
import { List } from "./list.js";

const LONGEST_QUERY = 1000;

export class Search extends List {
  /** Settles once the matches on show are those of what was typed last. */
  settled = Promise.resolve();
  remark = "";

  constructor({ isTicked, onPick, onChange }) {
    const input = h("input#search", {
      type: "search",
      role: "combobox",
      "aria-controls": "matches",
      "aria-expanded": "false",
      "aria-label": t("search.name"),
      placeholder: t("search.name"),
      autocomplete: "off",
      spellcheck: "false",
      maxlength: LONGEST_QUERY,
      oninput: () => this.type(input.value),
    });
    super(h("ul.list#matches", { role: "listbox", "aria-label": t("search.matches") }), input);
    Object.assign(this, { input, isTicked, onPick, onChange });
    this.find = latest((q) => (q ? get("codes", { q }) : { codes: [], total: 0 }));
  }

  get isOn() {
    return this.input.value.trim() !== "";
  }

  type(query) {
    if (this.input.value !== query) this.input.value = query;
    this.input.ariaExpanded = this.isOn;
    this.settled = this.find(query.trim()).then(
      (found) => found && this.list(found.codes, remarkOn(found)),
      (error) => this.list([], error.message),
    );
    if (this.isOn) this.onChange();
    else this.list([], "");
  }

  list(codes, remark) {
    this.remark = this.isOn ? remark : "";
    this.show(codes, (code) => this.row(code));
    this.onChange();
  }

  point(at) {
    super.point(at);
    [...this.element.children].forEach((row, n) => (row.ariaSelected = n === this.at));
  }

  row(code) {
    const above = code.path.findLast(({ title }) => title !== code.title);
    const remarks = [
      code.synonym && t("search.synonym", { name: code.synonym }),
      code.note && t("notes.quote", { text: code.note }),
      above && `${above.label} ${above.title}`,
    ].filter(Boolean);
    return h(
      "li",
      { role: "option", onclick: () => this.onPick(code) },
      h("span.lines", named(code), remarks.length > 0 && h("span.path", remarks.join(" · "))),
      code.children > 0 && badge(t("codes.under", { n: code.children })),
      this.isTicked(code.label) && badge(t("codes.ticked"), "good"),
    );
  }

  async pick() {
    await this.settled;
    if (this.pointed) this.onPick(this.pointed);
  }
}

function remarkOn({ codes, total }) {
  if (!total) return t("search.none");
  return total > codes.length
    ? t("search.some", { shown: codes.length, n: total })
    : t("search.all", { n: total });
}
