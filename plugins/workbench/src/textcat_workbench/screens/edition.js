// A code list that replaces the project's, shown as a difference, with the lead's say in it.

import { h } from "../dom.js";
import { badge, named, table } from "../parts.js";
import { inTurn } from "../shell.js";
import { number, t } from "../words.js";
import { effectOf } from "./codes/change.js";
import { codeOffers, codesIn, matches } from "./codes/inputs.js";
import { fileButton, sendFile } from "./sending.js";

/** Those that may need a decision come first. */
export const DIFFERENCES = ["reused", "dropped", "split", "retitled", "added"];

const COLUMNS = {
  dropped: ["was", "rows", "to"],
  retitled: ["was", "now", "rows"],
  added: ["now"],
};
const OFFERED = 12;

export class Edition {
  /** As the server takes them. */
  choices = { label_map: null, moves: {}, keep: false, same_meaning: false };
  /** The last difference that could be made. It stays on show while a choice is refused. */
  found = null;
  /** The codes that the lead has chosen for, as they were listed then. */
  chosen = new Map();
  tab = null;
  offers = codeOffers("edition-offers", (q) => this.newCodes(q));

  /** `preview()` asks the server again, and `draw()` only draws again. */
  constructor(preview, draw) {
    Object.assign(this, { preview, draw });
  }

  choose(choices) {
    Object.assign(this.choices, choices);
    inTurn(this.preview);
  }

  /** With no codes its rows are queued, and null takes the choice back. */
  move(code, to) {
    this.chosen[to ? "set" : "delete"](code.label, { ...code, choice: to });
    const moves = [...this.chosen].map(([label, { choice }]) => [label, choice]);
    this.choose({ moves: Object.fromEntries(moves) });
  }

  /** The controls over the tabs. `isValid` is false while the file or a choice is refused. */
  controls(isValid) {
    const box = (key) => {
      const onchange = ({ target }) => this.choose({ [key]: target.checked });
      const attributes = { type: "checkbox", checked: this.choices[key], onchange };
      return h("label.switch", h(`input#edition-${key}`, attributes), t(`edition.${key}`));
    };
    const effect = this.found.change ? effectOf(this.found) : t("change.nothing");
    return h(
      "div#edition",
      h("div.line", this.mapControl(), box("keep"), box("same_meaning")),
      isValid && h("p.notice#edition-effect", { role: "status" }, effect),
      h("div.tabs", this.tabs()),
    );
  }

  mapControl() {
    const send = (file) =>
      inTurn(async () => {
        [this.choices.label_map, this.mapName] = [await sendFile(file), file.name];
        await this.preview();
      });
    if (!this.choices.label_map) return fileButton("button.small#add-map", t("edition.map"), send);
    const onclick = () => this.choose({ label_map: null });
    const words = t("edition.withoutMap", { name: this.mapName });
    return h("button.small#remove-map", { onclick }, words);
  }

  counts() {
    const kinds = DIFFERENCES.map((kind) => [kind, this.found[kind].count]);
    return [...kinds, ["chosen", this.chosen.size], ["file", null]].filter(([, n]) => n !== 0);
  }

  get current() {
    const names = this.counts().map(([name]) => name);
    return names.includes(this.tab) ? this.tab : names[0];
  }

  tabs() {
    return this.counts().map(([name, n]) => {
      const onclick = () => {
        this.tab = name;
        this.draw();
      };
      const attributes = { "aria-pressed": String(name === this.current), onclick };
      const count = n && badge(number(n));
      return h(`button#edition-${name}`, attributes, t(`counted.${name}`), count);
    });
  }

  /** The codes of the tab that is open; null for the tab of the file's first rows. */
  sheet() {
    const kind = this.current;
    if (kind === "file") return null;
    const { codes, count } = this.found[kind] ?? { codes: [...this.chosen.values()] };
    const cells = {
      was: (code) => named({ label: code.label, title: code.was }),
      now: (code) => code.title !== null && named(code),
      rows: (code) => number(code.rows),
      to: (code) => this.mover(code, kind),
    };
    const names = COLUMNS[kind] ?? Object.keys(cells);
    const row = (code) =>
      h(
        "tr",
        { "data-label": code.label },
        names.map((name) => h(`td.${name}`, cells[name](code))),
      );
    return [
      h("p.quiet.means", t(`difference.${kind}`)),
      table(
        names.map((name) => t(`edition.${name}`)),
        codes.map(row),
      ),
      count > codes.length && h("p.quiet.means", t("edition.some", { n: codes.length })),
      this.offers,
    ];
  }

  mover(code, kind) {
    const choice = this.chosen.get(code.label)?.choice;
    const to = choice ?? code.to.map(({ label }) => label);
    const input = h(`input#move-${encodeURIComponent(code.label)}`, {
      value: to.join("; "),
      placeholder: t("edition.queued"),
      "aria-label": t("edition.moveName", code),
      list: this.offers.id,
      autocomplete: "off",
      oninput: () => this.offers.offer(input.value),
      onchange: () => this.move(code, codesIn(input.value)),
    });
    const button = (name, to) =>
      h(`button.small.${name}`, { onclick: () => this.move(code, to) }, t(`edition.${name}`));
    const titles = kind === "chosen" ? [] : code.to.map(({ title }) => title);
    return [
      h(
        "span.buttons",
        input,
        choice ? button("revert", null) : kind === "reused" && button("same", [code.label]),
      ),
      h("span.remark.clamped", titles.join("; ")),
    ];
  }

  /** Those of the file that the difference lists, and those of the project that stay. */
  async newCodes(q) {
    const listed = DIFFERENCES.flatMap((kind) => this.found[kind].codes);
    const has = ({ label, title }) => `${label} ${title}`.toLowerCase().includes(q.toLowerCase());
    const changed = new Set(listed.map(({ label }) => label));
    const staying = (await matches(q)).filter(({ label }) => !changed.has(label));
    return [
      ...listed.filter((code) => code.title !== null && has(code)).slice(0, OFFERED),
      ...staying,
    ];
  }
}
