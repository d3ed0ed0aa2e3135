// A file's first rows, with a menu over each column that says what it holds.

import { h } from "../dom.js";
import { options } from "../parts.js";
import { t } from "../words.js";

const ROLES = {
  batch: ["text", "label"],
  examples: ["text", "label", "id", "title", "verdict", "group", "weight"],
  labels: ["label", "title", "parent", "synonyms", "notes", "excludes"],
};
const takesSeveral = (role) => role === "text" || role === "label";
const keyOf = (role) => `${role}_column${takesSeveral(role) ? "s" : ""}`;
/** The roles that the reader looks for unless it is told that there is none. */
const SOUGHT = ["id", "verdict"];

/** The options that leave every role to the reader again. */
export const ANY_COLUMNS = Object.fromEntries(
  [...ROLES.examples.map(keyOf), "labels_columns"].map((key) => [key, null]),
);

export class Columns {
  /** What a person has `given` counts before what the reader found. */
  constructor({ header, subheader = [], rows, reading, is_table }, kind, given, onChange) {
    Object.assign(this, { header, subheader, rows, kind, given, onChange });
    const isPlain = (name) => name && header.indexOf(name) === header.lastIndexOf(name);
    /** As the reader is told them: by number where a name is missing or occurs twice. */
    this.names = header.map((name, at) => (isPlain(name) ? name : String(at + 1)));
    /** Plain lines and PDF files have no columns to choose from. */
    this.canChoose = is_table;
    const place = (name) =>
      this.names.includes(name) ? this.names.indexOf(name) : header.indexOf(name);
    const places = (record, role) => [this.of(record, role) ?? []].flat().map(place);
    // The reader's own list counts where it makes more columns of a question or a range.
    const count = (record, role) => places(record, role).filter((at) => at >= 0).length;
    const isGiven = (role) => this.lacks(role) || count(given, role) >= count(reading, role);
    const roleOf = (at) =>
      ROLES[kind].find((role) => places(given, role).includes(at)) ??
      ROLES[kind].find((role) => !isGiven(role) && places(reading, role).includes(at)) ??
      "other";
    this.roles = header.map((_, at) => roleOf(at));
  }

  of(reading, role) {
    return this.kind === "labels" ? reading.labels_columns?.[role] : reading[keyOf(role)];
  }

  /** Whether a person has taken this role from every column. */
  lacks(role) {
    return this.of(this.given, role)?.length === 0;
  }

  nameOf(role) {
    const isCodes = this.kind === "labels" && role !== "other";
    return isCodes ? t(`codeList.${role}`) : t(`column.${role}`);
  }

  table() {
    const cell = (tag, at, ...content) => h(`${tag}.${this.roles[at]}`, ...content);
    const wording = (name, own) => Boolean(own) && !name.endsWith(own) && h("span.clamped", own);
    const head = (name, at) =>
      cell(
        "th",
        at,
        { scope: "col" },
        h(
          "span.lines",
          name || String(at + 1),
          wording(name, this.subheader[at]),
          this.canChoose && this.menu(at),
        ),
      );
    const row = (cells) =>
      h(
        "tr",
        cells.map((value, at) => cell("td", at, h("div.clamped", value))),
      );
    return h("table", h("thead", h("tr", this.header.map(head))), h("tbody", this.rows.map(row)));
  }

  menu(at) {
    const pairs = ["other", ...ROLES[this.kind]].map((role) => [role, this.nameOf(role)]);
    const name = t("column.name", { name: this.names[at] });
    const onchange = () => this.onChange(this.withRole(at, menu.value));
    const menu = h(`select#column-${at}`, { "aria-label": name, onchange }, options(pairs));
    menu.value = this.roles[at];
    return menu;
  }

  /** The options for the roles on show, with one changed. The reader may still find the others. */
  withRole(at, chosen) {
    const isSingle = this.kind === "labels" ? chosen === "parent" : !takesSeveral(chosen);
    const roles = this.roles.map((role) => (isSingle && role === chosen ? "other" : role));
    roles[at] = chosen;
    const told = ROLES[this.kind]
      .filter((role) => role === chosen || this.roles.includes(role))
      .map((role) => [role, this.names.filter((_, n) => roles[n] === role)]);
    if (this.kind === "labels") {
      return { labels_columns: { ...this.given.labels_columns, ...Object.fromEntries(told) } };
    }
    const value = (role, names) =>
      takesSeveral(role) ? names : (names[0] ?? (SOUGHT.includes(role) ? "none" : null));
    return Object.fromEntries(told.map(([role, names]) => [keyOf(role), value(role, names)]));
  }
}
