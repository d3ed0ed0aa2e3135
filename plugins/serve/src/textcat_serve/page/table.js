// The label table, searched by code or by words, whatever their case and accents.

import { fold } from "./dom.js";

const WORD = /[\p{L}\p{N}]+/gu;

export const wordsOf = (text) => fold(text).match(WORD) ?? [];

export class Table {
  constructor(rows) {
    this.byLabel = new Map(rows.map((row) => [row.label, row]));
    this.index = rows.map((row) => ({
      row,
      code: wordsOf(row.label).join(""),
      own: ` ${wordsOf(`${row.label} ${row.title}`).join(" ")} `,
      parent: ` ${wordsOf(row.parent_title).join(" ")} `,
    }));
  }

  get size() {
    return this.index.length;
  }

  get(label) {
    return this.byLabel.get(label) ?? { label, title: "", parent_title: "" };
  }

  /** The rows that match every word of the query, best first. */
  search(query) {
    const words = wordsOf(query);
    const found = [];
    for (const entry of this.index) {
      const place = entry.row.label === query ? -3 : words.length ? rank(entry, words) : Infinity;
      if (place < Infinity) found.push({ place, row: entry.row });
    }
    return found.sort((a, b) => a.place - b.place).map(({ row }) => row);
  }
}

/** Codes come first, however they are punctuated; then whole words, starts of words, parents. */
function rank({ code, own, parent }, words) {
  const typed = words.join("");
  if (code === typed) return -2;
  if (code.startsWith(typed)) return -1;
  let place = 0;
  for (const word of words) {
    if (own.includes(` ${word} `)) continue;
    else if (own.includes(` ${word}`)) place += 1;
    else if (parent.includes(` ${word}`)) place += 4;
    else if (own.includes(word)) place += 8;
    else return Infinity;
  }
  return place;
}
