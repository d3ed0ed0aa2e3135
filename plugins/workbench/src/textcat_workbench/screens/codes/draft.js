// The rows of the index or the rules, with the edits that have not been saved yet.

import { codesIn } from "./inputs.js";

export const COLUMNS = { index: ["phrase", "code"], rules: ["when", "then", "value", "column"] };

export const takesCodes = (cells) => !["review", "means"].includes(cells.then);

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** A row has the `stored` one, unless it is new; its `cells` as text; and `isRemoved`. */
export class Draft {
  rows = [];

  constructor(table) {
    this.columns = COLUMNS[table];
    this.codes = table === "index" ? "code" : "value";
  }

  cellsOf(stored) {
    return Object.fromEntries(this.columns.map((key) => [key, [stored[key]].flat().join("; ")]));
  }

  /** Start from the server's rows. An edit of a row that has changed meanwhile becomes a new row. */
  rebase(stored) {
    const edits = new Set(this.edits());
    const before = new Map([...edits].map((row) => [JSON.stringify(row.stored), row]));
    this.rows = stored.map((row) => {
      const edit = before.size > 0 && before.get(JSON.stringify(row));
      return edits.delete(edit) ? edit : { stored: row, cells: this.cellsOf(row) };
    });
    for (const { cells, isRemoved } of edits) if (!isRemoved) this.rows.push({ cells });
  }

  add() {
    this.rows.push({ cells: this.cellsOf({ then: "assign" }) });
  }

  set(row, key, value) {
    row.cells[key] = value;
    row.isEdited = Boolean(row.stored) && !same(row.cells, this.cellsOf(row.stored));
  }

  isBlank({ stored, cells }) {
    return !stored && this.columns.every((key) => key === "then" || !cells[key].trim());
  }

  /** Whether it is saved, and acts. */
  acts(row) {
    return !row.isRemoved && !this.isBlank(row) && !isLost(row);
  }

  edits() {
    const isEdit = (row) =>
      row.stored ? row.isEdited || row.isRemoved : !row.isRemoved && !this.isBlank(row);
    return this.rows.filter(isEdit);
  }

  /** As the server takes them. */
  whole() {
    const sent = ({ stored, cells, isEdited }) => {
      if (stored && !isEdited) return stored;
      return takesCodes(cells) ? { ...cells, [this.codes]: codesIn(cells[this.codes]) } : cells;
    };
    return this.rows.filter((row) => !row.isRemoved && !this.isBlank(row)).map(sent);
  }
}

export const isLost = (row) => Boolean(row.stored?.lost) && !row.isEdited && !row.isRemoved;
