// The project's history: who changed files, models, codes, batches and people.

import { get } from "../api.js";
import { fill, h, isStale } from "../dom.js";
import { badge, table } from "../parts.js";
import { act } from "../shell.js";
import { number, t, when } from "../words.js";
import { undoChange } from "./codes/change.js";
import { DIFFERENCES } from "./edition.js";
import { LiveScreen } from "./live.js";
import { isLead } from "./person.js";

export class Log extends LiveScreen {
  title = t("log.title");
  /** Where each page up to the one on show starts. */
  cursors = [null];
  sheet = h("div.sheet", { tabindex: 0, role: "group", "aria-label": this.title });
  pager = h("div.actions");
  element = h("section.card#log", this.sheet, this.pager);

  enter() {
    this.cursors = [null];
    return super.enter();
  }

  async draw() {
    const { cursors } = this;
    const { history, next } = await get("project/history", { before: cursors.at(-1) });
    if (cursors !== this.cursors || !isStale(this.element, history)) return;
    const columns = [t("log.when"), t("log.who"), t("log.what"), t("files.actions")];
    const none = h("p.quiet.hint", t("log.none"));
    fill(this.sheet, history.length ? table(columns, history.map(row)) : none);
    const turn = (name, to) => {
      const onclick = () => act(() => this.turnTo(to));
      return h(`button#log-${name}`, { disabled: !to, onclick }, t(`log.${name}`));
    };
    fill(
      this.pager,
      turn("newer", cursors.length > 1 && cursors.slice(0, -1)),
      turn("older", next !== null && [...cursors, next]),
    );
  }

  async turnTo(cursors) {
    this.cursors = cursors;
    await this.draw();
    this.sheet.scrollTop = 0;
  }
}

function row(entry) {
  const { at, who, what, change, undone } = entry;
  const said = sentence(entry);
  const undo = {
    "aria-label": t("change.undoing", { what: said }),
    onclick: () => act(() => undoChange(change, said)),
  };
  const canUndo = change && what !== "codes-undo" && isLead();
  return h(
    "tr",
    { "data-what": what },
    h("td.quiet", h("time", { datetime: at }, when(at))),
    h("td", who || h("span.quiet", "textcat")),
    h("td", h("span.lines", said, h("span.remark", remarks(entry).filter(Boolean).join(" · ")))),
    h(
      "td",
      undone
        ? badge(t("log.undone"))
        : canUndo && h(`button.small#undo-${change}`, undo, t("change.undo")),
    ),
  );
}

function sentence(entry) {
  const { what, undid, labels = [], codes = 0, into = [], model } = entry;
  if (what === "codes-undo") {
    return t("log.undid", { what: sentence({ ...entry, what: `codes-${undid}` }) });
  }
  const more = codes > labels.length ? ` ${t("label.more", { n: codes - labels.length })}` : "";
  const lists = { labels: labels.join(", ") + more, into: into.join(", ") };
  return t(`did.${what}`, { ...entry, ...lists, model: String(model) });
}

function remarks(entry) {
  const { what, kind, role, changed = [], set_aside: setAside } = entry;
  const count = (key) => entry[key] > 0 && `${t(`counted.${key}`)}: ${number(entry[key])}`;
  const rows = entry.change || what === "reopen" ? ["rows", "moved", "queued"] : ["open"];
  return [
    kind && t(`kind.${kind}`),
    role && t(`role.${role}`),
    changed.map((key) => t(`codeList.${key}`)).join(", "),
    setAside && t(`aside.${setAside}`),
    what === "add-file" && t("upload.foundRows", { n: entry.rows }),
    entry.checked > 0 && t("checks.rightOf", { right: entry.right, n: entry.checked }),
    ...[...(what === "codes-undo" ? [] : [...DIFFERENCES, "index", "rules"]), ...rows].map(count),
  ];
}
