// Every row of every batch, a page at a time: found, filtered, opened and reopened.

import { get, post } from "../api.js";
import { $, fill, h, latest } from "../dom.js";
import { badge, field, labelList, options, table } from "../parts.js";
import { act, complain, display, tell } from "../shell.js";
import { number, t, when } from "../words.js";
import { inSession } from "./person.js";
import { SOURCES } from "./progress.js";
import { refreshQuietly } from "./state.js";

const TYPING_MS = 150;
const CODES_OFFERED = 12;
const LABELS_SHOWN = 3;
const TONES = { person: "good", model: "model", open: "caution" };

export class Rows {
  title = t("rows.title");
  /** Where each page up to the one on show starts. */
  cursors = [0];
  read = latest((query) => get("project/rows", query));
  findCodes = latest((q) => get("codes", { q, limit: CODES_OFFERED }));

  constructor() {
    const sources = SOURCES.map((source) => [source, t(`source.${source}`)]);
    this.filters = {
      q: h("input#find", { type: "search" }),
      file: h("select#of-file"),
      source: h("select#of-source", options([["", t("rows.any")], ...sources])),
      label: h("input#of-label", {
        list: "codes",
        autocomplete: "off",
        oninput: () => this.offerCodes(),
      }),
      by: h("input#of-person"),
    };
    this.codes = h("datalist#codes");
    this.sheet = h("div.sheet#found", { tabindex: 0, role: "group", "aria-label": this.title });
    this.pager = h("div.actions");
    const fields = Object.entries(this.filters).map(([name, input]) =>
      field(t(`filter.${name}`), input),
    );
    const filters = h(
      "div.fields",
      { role: "search", oninput: () => this.filter() },
      fields,
      this.codes,
    );
    this.element = h("section.card#rows", filters, this.sheet, this.pager);
  }

  async enter(source) {
    const { filters } = this;
    const batches = (await get("project/files")).files.filter(({ kind }) => kind === "batch");
    const file = filters.file.value;
    this.hasSeveralFiles = batches.length > 1;
    fill(
      filters.file,
      options([["", t("rows.any")], ...batches.map(({ id, name }) => [id, name])]),
    );
    filters.file.value = batches.some(({ id }) => String(id) === file) ? file : "";
    if (SOURCES.includes(source)) {
      for (const input of Object.values(filters)) input.value = "";
      filters.source.value = source;
      this.cursors = [0];
    }
    await this.load();
    display(this.element);
    ($(this.opened) ?? filters.q).focus();
    this.opened = null;
  }

  filter() {
    clearTimeout(this.typing);
    this.typing = setTimeout(() => this.turnTo([0]).catch(complain), TYPING_MS);
  }

  async offerCodes() {
    const found = await this.findCodes(this.filters.label.value).catch(() => null);
    if (found) fill(this.codes, options(found.codes.map(({ label, title }) => [label, title])));
  }

  async turnTo(cursors) {
    await this.load(cursors);
    this.sheet.scrollTop = 0;
  }

  async load(cursors = this.cursors) {
    const query = Object.entries(this.filters).map(([name, input]) => [name, input.value.trim()]);
    const page = await this.read({ ...Object.fromEntries(query), after: cursors.at(-1) });
    if (!page) return;
    this.cursors = cursors;
    const columns = ["row", "text", "labels", "source", "actions"].map((name) => t(`rows.${name}`));
    fill(
      this.sheet,
      page.rows.length > 0 &&
        table(
          columns,
          page.rows.map((row, at) => this.row(row, at)),
        ),
    );
    const turn = (id, name, to) =>
      h(`button#${id}`, { disabled: !to, onclick: () => act(() => this.turnTo(to)) }, name);
    const shown = t("rows.page", { page: cursors.length, n: page.rows.length });
    fill(
      this.pager,
      turn("earlier", t("rows.earlier"), cursors.length > 1 && cursors.slice(0, -1)),
      turn("later", t("rows.later"), page.next !== null && [...cursors, page.next]),
      h("span.quiet#shown", { role: "status" }, page.rows.length ? shown : t("rows.none")),
    );
  }

  row(row, at) {
    const { source, decided_by: who, reason } = row;
    const link = { href: `#review/${row.document}`, onclick: () => (this.opened = `row-${at}`) };
    const reopen = {
      "aria-label": `${t("rows.reopen")}: ${t("review.row", row)}`,
      onclick: () => act(() => this.reopen(row, at)),
    };
    // For the mouse only: the text is a link to the same place.
    const open = { tabindex: -1, "aria-hidden": "true", onclick: () => $(`row-${at}`).click() };
    const state = badge(t(`source.${row.basis ?? source}`), TONES[source]);
    const remark = who ? `${who}, ${when(row.decided_at)}` : reason && t(`reason.${reason}`);
    return h(
      "tr",
      h(
        "td",
        h(
          "span.lines",
          number(row.row),
          this.hasSeveralFiles && h("span.path", { title: row.file }, row.file),
        ),
      ),
      h("td", h(`a.clamped#row-${at}`, link, row.text.trim() || t("rows.emptyText"))),
      h("td", source !== "open" && h("span.lines", labelList(row.labels, LABELS_SHOWN))),
      h("td", h("span.lines", state, h("span.path", remark))),
      h(
        "td",
        source === "open"
          ? h("button.small", open, t("rows.decide"))
          : h("button.small", reopen, t("rows.reopen")),
      ),
    );
  }

  async reopen(row, at) {
    const body = { ...inSession(), version: row.version };
    tell("");
    await post(`project/documents/${row.document}/reopen`, body).finally(() => this.load());
    tell(t("rows.reopened", row));
    ($(`row-${at}`) ?? this.sheet).focus();
    refreshQuietly();
  }
}
