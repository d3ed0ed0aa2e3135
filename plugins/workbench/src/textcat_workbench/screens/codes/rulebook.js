// The index or the rules: edited row by row, or replaced by a file.

import { get, post } from "../../api.js";
import { $, fill, h } from "../../dom.js";
import { badge, options, table } from "../../parts.js";
import { inTurn } from "../../shell.js";
import { number, t } from "../../words.js";
import { isLead, signed } from "../person.js";
import { fileButton, sendFile } from "../sending.js";
import { makeChange } from "./change.js";
import { COLUMNS, Draft, isLost, takesCodes } from "./draft.js";
import { codeOffers } from "./inputs.js";
import { Pages } from "./pages.js";

const ACTIONS = ["assign", "forbid", "review", "means"];

export class Rulebook {
  onlyLost = false;
  offers = codeOffers("table-offers");
  notice = h("div");
  saving = h("span.buttons.saving");

  /** `table` is `index` or `rules`. `changing(change)` runs a change. */
  constructor(table, changing) {
    Object.assign(this, { table, changing, draft: new Draft(table) });
    const { sheet, filter, pager } = (this.pages = new Pages(table, () => this.draw()));
    const actions = h("div.actions", filter, pager, this.saving);
    const means = h("p.quiet.means", t(`table.${table}Means`));
    this.element = h("div.panel.rulebook", means, this.notice, sheet, actions, this.offers);
    addEventListener(
      "beforeunload",
      (event) => this.draft.edits().length && event.preventDefault(),
    );
  }

  tools() {
    const replace = (file) => this.changing(() => this.replace(file));
    return [
      fileButton("button#table-replace", t("table.replace"), replace),
      h("button#table-add", { onclick: () => this.add() }, t(`table.${this.table}Add`)),
    ];
  }

  async load() {
    const tables = await get("project/codes/tables");
    this.edition = tables.edition;
    this.draft.rebase(tables[this.table]);
    this.draw();
  }

  draw() {
    const { draft, pages } = this;
    const lost = draft.rows.filter(isLost);
    this.onlyLost &&= lost.length > 0;
    const listed = this.onlyLost ? draft.rows.filter(({ stored }) => stored?.lost) : draft.rows;
    const shown = pages.of(listed, ({ cells }) => Object.values(cells).join(" "));
    // The server's errors count the rows that act.
    const acting = draft.rows.filter((row) => draft.acts(row));
    const rows = shown.map((row, at) => this.row(row, at, acting.indexOf(row) + 1));
    const columns = ["row", ...COLUMNS[this.table]].map((name) => t(`table.${name}`));
    const none = h("p.quiet.hint", isLead() ? t("table.none") : t("table.noneForCoder"));
    fill(pages.sheet, listed.length ? table([...columns, t("files.actions")], rows) : none);
    fill(this.notice, lost.length > 0 && this.lostNotice(lost.length));
    this.drawSaving();
  }

  lostNotice(n) {
    const onchange = () => {
      this.onlyLost = !this.onlyLost;
      this.pages.turnTo(0);
    };
    const only = h("input#only-lost", { type: "checkbox", checked: this.onlyLost, onchange });
    return h(
      "div.notice.caution.line#table-lost",
      h("span", t("table.lost", { n }), isLead() && ` ${t("table.lostAdvice")}`),
      h("label.switch", only, t("table.onlyLost")),
    );
  }

  drawSaving() {
    const n = this.draft.edits().length;
    const discard = () => {
      this.draft.rows = [];
      inTurn(() => this.load());
    };
    const save = () => this.changing(() => this.save());
    fill(
      this.saving,
      n > 0 && [
        h("button#table-discard", { onclick: discard }, t("table.discard")),
        h("button.primary#table-save", { onclick: save }, t("table.save", { n })),
      ],
    );
  }

  row(row, at, place) {
    const toggle = () => {
      row.isRemoved = !row.isRemoved;
      this.draw();
    };
    const words = row.isRemoved ? t("table.keep") : t("files.remove");
    return h(
      row.isRemoved ? "tr.removed" : "tr",
      h("td.quiet", isLost(row) ? badge(t("table.isLost"), "caution") : place > 0 && number(place)),
      COLUMNS[this.table].map((key) => h(`td.${key}`, this.cell(row, key, at))),
      h("td", isLead() && h(`button.small.bare#row-remove-${at}`, { onclick: toggle }, words)),
    );
  }

  cell(row, key, at) {
    const value = row.cells[key];
    if (!isLead() || row.isRemoved) return key === "then" ? t(`then.${value}`) : value;
    const oninput = ({ target }) => {
      this.draft.set(row, key, target.value);
      if (key === this.draft.codes) this.offers.offer(takesCodes(row.cells) ? target.value : "");
      this.drawSaving();
    };
    const attributes = { "aria-label": t(`table.${key}`), autocomplete: "off", oninput };
    const list = key === this.draft.codes && this.offers.id;
    const actions = ACTIONS.map((action) => [action, t(`then.${action}`)]);
    const control =
      key === "then"
        ? h(`select#row-${key}-${at}`, attributes, options(actions))
        : h(`input#row-${key}-${at}`, { ...attributes, list });
    control.value = value;
    return control;
  }

  add() {
    this.draft.add();
    [this.pages.filter.value, this.onlyLost] = ["", false];
    this.pages.turnTo(Infinity);
    $(`${this.table}-rows`).querySelector("tbody tr:last-child input").focus();
  }

  save() {
    this.draw();
    return this.change(t(`table.${this.table}Saving`), null, this.draft.whole());
  }

  async replace(file) {
    const upload = await sendFile(file);
    const { rows } = this.draft;
    const lost = rows.filter(isLost).length;
    const remark = rows.length > 0 && [
      t("table.replaceMeans", { n: rows.length }),
      lost > 0 && h("b", " ", t("table.replaceLost", { n: lost })),
    ];
    try {
      return await this.change(t(`table.${this.table}Replacing`, file), remark, { upload });
    } finally {
      post(`project/uploads/${upload}/cancel`, signed()).catch(() => {});
    }
  }

  async change(heading, remark, rows) {
    const made = await makeChange({
      heading,
      remark,
      path: "tables",
      body: () => ({ [this.table]: rows, edition: this.edition }),
      more: (effect) => `${t("table.willHave", { n: effect[this.table] })} `,
      verb: t("change.save"),
    });
    if (made) this.draft.rows = [];
    return made;
  }
}
