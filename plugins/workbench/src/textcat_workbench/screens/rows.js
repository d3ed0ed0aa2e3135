// Every row of every batch, a page at a time: found, filtered and opened.
// The address holds the filters, the `pages` up to the one on show, the row at the `top` of the
// window and the one that was `opened`, as in #rows/q=bar&source=open&pages=50.100.

import { get } from "../api.js";
import { $, fill, h, latest } from "../dom.js";
import { badge, field, labelList, options, table } from "../parts.js";
import { act, complain, display, isOnShow } from "../shell.js";
import { inTab } from "../storage.js";
import { t, when } from "../words.js";
import { rowName } from "./details.js";

const TYPING_MS = 150;
const PAGE = 50;
const CODES_OFFERED = 12;
const LABELS_SHOWN = 3;
const STATES = ["person", "same-text", "file", "model", "open", "no-code"];
const TONES = { model: "model", open: "caution" };

export class Rows {
  title = t("rows.title");
  /** Where each page after the first starts, up to the one on show. */
  pages = [];
  rows = [];
  read = latest((query) => get("project/rows", query));
  findCodes = latest((q) => get("codes", { q, limit: CODES_OFFERED }));

  constructor() {
    const sources = STATES.map((source) => [source, t(`source.${source}`)]);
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
    this.sheet.onscrollend = () => this.keepPlace();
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

  /** With no address, the list is as it was left. A state alone, as in #rows/open, is an address. */
  async enter(address = inTab.get("rows") ?? "") {
    const { filters } = this;
    const asked = new URLSearchParams(STATES.includes(address) ? { source: address } : address);
    const batches = (await get("project/files")).files.filter(({ kind }) => kind === "batch");
    this.hasSeveralFiles = batches.length > 1;
    fill(
      filters.file,
      options([["", t("rows.any")], ...batches.map(({ id, name }) => [id, name])]),
    );
    for (const [name, input] of Object.entries(filters)) {
      input.value = asked.get(name) ?? "";
      if (input.selectedIndex < 0) input.value = ""; // a file that has been removed
    }
    await this.load(asked.get("pages")?.match(/\d+/g) ?? []);
    display(this.element);
    // A row that has been decided may no longer match; the next one takes its place.
    const linkFrom = (id) =>
      id && $(`row-${this.rows.find((row) => row.document >= id)?.document}`);
    const top = linkFrom(asked.get("top"))?.closest("tr");
    this.sheet.scrollTop = top ? top.offsetTop - this.sheet.querySelector("thead").offsetHeight : 0;
    (linkFrom(asked.get("opened")) || filters.q).focus();
    this.keepPlace();
  }

  get query() {
    const pairs = Object.entries(this.filters).map(([name, input]) => [name, input.value.trim()]);
    return Object.fromEntries(pairs.filter(([, value]) => value));
  }

  keepPlace(opened) {
    if (!isOnShow(this) || !location.hash.startsWith("#rows")) return;
    const lines = [...this.sheet.querySelectorAll("tbody tr")];
    const first = lines.findIndex((line) => line.offsetTop >= this.sheet.scrollTop);
    const top = first > 0 && this.rows[first].document;
    const place = Object.entries({ pages: this.pages.join("."), top, opened });
    const pairs = [...Object.entries(this.query), ...place.filter(([, value]) => value)];
    history.replaceState(null, "", `#rows/${inTab.set("rows", `${new URLSearchParams(pairs)}`)}`);
  }

  filter() {
    clearTimeout(this.typing);
    this.typing = setTimeout(() => this.turnTo([]).catch(complain), TYPING_MS);
  }

  async clear() {
    for (const input of Object.values(this.filters)) input.value = "";
    await this.turnTo([]);
    this.filters.q.focus();
  }

  async offerCodes() {
    const found = await this.findCodes(this.filters.label.value).catch(() => null);
    if (found) fill(this.codes, options(found.codes.map(({ label, title }) => [label, title])));
  }

  async turnTo(pages) {
    await this.load(pages);
    this.sheet.scrollTop = 0;
    this.keepPlace();
  }

  async load(pages) {
    const found = await this.read({ ...this.query, after: pages.at(-1), limit: PAGE });
    if (!found) return;
    const { rows, total, next } = found;
    if (!rows.length && pages.length) return this.load(pages.slice(0, -1));
    Object.assign(this, { pages, rows });
    const columns = ["row", "text", "labels", "source", "actions"].map((name) => t(`rows.${name}`));
    const lines = rows.map((row) => this.row(row));
    fill(this.sheet, rows.length > 0 && table(columns, lines));
    const turn = (id, name, to) =>
      h(`button#${id}`, { disabled: !to, onclick: () => act(() => this.turnTo(to)) }, name);
    const last = next === null ? total : Math.min(total, PAGE * (pages.length + 1));
    const range = { first: last - rows.length + 1, last, total };
    const shown = total > rows.length ? t("rows.range", range) : t("rows.total", { n: total });
    fill(
      this.pager,
      turn("earlier", t("rows.earlier"), pages.length > 0 && pages.slice(0, -1)),
      turn("later", t("rows.later"), next !== null && [...pages, next]),
      Object.keys(this.query).length > 0 &&
        h("button.bare#clear", { onclick: () => act(() => this.clear()) }, t("rows.clear")),
      h("span.quiet#shown", { role: "status" }, total ? shown : t("rows.none")),
    );
  }

  row(row) {
    const { document: id, source, decided_by: who, reason, closed } = row;
    const link = { href: `#review/${id}`, title: rowName(row), onclick: () => this.keepPlace(id) };
    // For the mouse only: the text is a link to the same place.
    const open = { tabindex: -1, "aria-hidden": "true", onclick: () => $(`row-${id}`).click() };
    const state = badge(t(`source.${row.basis ?? source}`), TONES[source] ?? "good");
    const remark = who ? `${who}, ${when(row.decided_at)}` : reason && t(`reason.${reason}`);
    const file = this.hasSeveralFiles && h("span.path", { title: row.file }, row.file);
    const labels = row.labels
      ? labelList(row.labels, LABELS_SHOWN)
      : h("span.quiet", t("rows.blind"));
    const badges = h("span.line", state, closed && badge(t("rows.closed")));
    return h(
      "tr",
      h("td", h("span.lines", String(row.line), file)),
      h("td", h(`a.clamped#row-${id}`, link, row.text.trim() || t("rows.emptyText"))),
      h("td", source !== "open" && h("span.lines", labels)),
      h("td", h("span.lines", badges, h("span.path", remark))),
      h("td", h("button.small", open, t("rows.open"))),
    );
  }
}
