// A file's first rows, with a menu over each column that says what it holds.

import { h } from "../dom.js";
import { options } from "../parts.js";
import { t } from "../words.js";

const ROLES = ["text", "label"];

export class Columns {
  /** What a person has `given` counts before what the reader found. */
  constructor({ header, rows, reading }, given, onChange) {
    Object.assign(this, { header, rows, onChange });
    const isPlain = (name) => name && header.indexOf(name) === header.lastIndexOf(name);
    /** As the reader is told them: by number where a name is missing or occurs twice. */
    this.names = header.map((name, at) => (isPlain(name) ? name : String(at + 1)));
    const has = (role, at) => {
      const own = given[`${role}_columns`];
      if (own) return own.includes(this.names[at]);
      const found = reading[`${role}_columns`] ?? [];
      return found.includes(this.names[at]) || found.some((name) => header.indexOf(name) === at);
    };
    this.roles = header.map((_, at) => ROLES.find((role) => has(role, at)) ?? "other");
  }

  table(canChoose) {
    const cell = (tag, at, ...content) => h(`${tag}.${this.roles[at]}`, ...content);
    const head = (name, at) =>
      cell(
        "th",
        at,
        { scope: "col" },
        h("span.lines", name || String(at + 1), canChoose && this.menu(at)),
      );
    const row = (cells) =>
      h(
        "tr",
        cells.map((value, at) => cell("td", at, h("div.clamped", value))),
      );
    return h("table", h("thead", h("tr", this.header.map(head))), h("tbody", this.rows.map(row)));
  }

  menu(at) {
    const onchange = () => {
      this.roles[at] = menu.value;
      const having = (role) => this.names.filter((_, n) => this.roles[n] === role);
      this.onChange({ text_columns: having("text"), label_columns: having("label") });
    };
    const pairs = ["other", ...ROLES].map((role) => [role, t(`column.${role}`)]);
    const name = t("column.name", { name: this.names[at] });
    const menu = h(`select#column-${at}`, { "aria-label": name, onchange }, options(pairs));
    menu.value = this.roles[at];
    return menu;
  }
}
