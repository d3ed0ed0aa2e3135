// A long list that the page holds, filtered and shown a page at a time.

import { fill, h } from "../../dom.js";
import { t } from "../../words.js";

const PAGE = 50;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export class Pages {
  at = 0;
  pager = h("span.buttons.pager");

  constructor(id, draw) {
    this.draw = draw;
    const name = t("pages.find");
    const attributes = { type: "search", placeholder: name, "aria-label": name };
    this.filter = h(`input#${id}-find`, { ...attributes, oninput: () => this.turnTo(0) });
    this.sheet = h(`div.sheet#${id}-rows`);
  }

  turnTo(at) {
    this.at = at;
    this.draw();
    this.sheet.scrollTop = 0;
  }

  /** The rows to show. Those match whose `textOf` has every word of the filter. */
  of(rows, textOf) {
    const words = plain(this.filter.value).split(/\s+/).filter(Boolean);
    const matches = (text) => words.every((word) => text.includes(word));
    const found = words.length ? rows.filter((row) => matches(plain(textOf(row)))) : rows;
    const last = Math.max(0, Math.ceil(found.length / PAGE) - 1);
    const at = (this.at = Math.min(this.at, last));
    const shown = found.slice(at * PAGE, (at + 1) * PAGE);
    const turn = (name, sign, to) => {
      const own = { "aria-label": t(`pages.${name}`), disabled: to < 0 || to > last };
      return h(`button.small#page-${name}`, { ...own, onclick: () => this.turnTo(to) }, sign);
    };
    const range = { from: at * PAGE + 1, to: at * PAGE + shown.length, n: found.length };
    const count = found.length ? t("pages.range", range) : t("pages.none");
    fill(
      this.pager,
      last > 0 && [turn("earlier", "←", at - 1), turn("later", "→", at + 1)],
      rows.length > 0 && h("span.quiet#page-range", { role: "status" }, count),
    );
    return shown;
  }
}
