// The lead's view of the coders: how much is coded twice, what waits, and how well they agree.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, field, named, options, table } from "../parts.js";
import { act, display, go, tell } from "../shell.js";
import { number, percent, score, t, when } from "../words.js";
import { rowName } from "./details.js";
import { signed } from "./person.js";
import { project, refresh } from "./state.js";

export class Agreement {
  title = t("agreement.title");
  element = h("div.page#agreement");

  /** The address is #agreement, or #agreement/ID for one batch. */
  async enter(id) {
    const batches = (await get("project/files")).files.filter(({ kind }) => kind === "batch");
    const file = batches.find((batch) => String(batch.id) === id)?.id;
    const [found] = await Promise.all([get("project/agreement", { file }), refresh()]);
    const onchange = ({ target }) => act(() => go(`agreement/${target.value}`));
    const all = [["", t("agreement.allBatches")], ...batches.map((each) => [each.id, each.name])];
    const menu = h("select#agreement-of", { onchange }, options(all));
    menu.value = file ?? "";
    fill(
      this.element,
      h(
        "section.card.padded",
        h("div.settings", this.shareForm(found.share, id), field(t("agreement.batch"), menu)),
        h("p.quiet#doubled", progressOf(found)),
      ),
      waitingCard(found.waiting),
      found.same && [h("div.halves", levelsCard(found), codersCard(found)), pairsCard(found)],
      commentsCard(found.comments),
    );
    display(this.element);
  }

  shareForm(share, id) {
    const value = Number((100 * share).toFixed(2));
    const limits = { min: 0, max: 100, step: "any", required: true };
    const input = h("input#double-share", { type: "number", value, ...limits });
    const save = async () => {
      await post("project/agreement", { ...signed(), share: input.valueAsNumber / 100 });
      await this.enter(id);
      tell(t("did.double-share", { percent: input.valueAsNumber }));
    };
    const onsubmit = (event) => {
      event.preventDefault();
      act(save);
    };
    const button = h("button#set-share", t("agreement.set"));
    return h("form", { onsubmit }, field(t("agreement.share"), input), button);
  }
}

function progressOf({ drawn, coded, left_out: leftOut }) {
  if (!drawn) return t("agreement.none");
  const isWaiting = coded < drawn && project.tasks.some(({ kind }) => kind === "second");
  return [
    t("agreement.progress", { coded, drawn }),
    isWaiting && t("agreement.needsTwo"),
    leftOut > 0 && t("agreement.leftOut", { n: leftOut }),
  ]
    .filter(Boolean)
    .join(" ");
}

const card = (id, heading, columns, rows, ...remarks) =>
  rows.length > 0 &&
  h(
    `section.card.padded#${id}`,
    h("h2", heading),
    table(columns, rows),
    remarks.map((remark) => remark && h("p.quiet", remark)),
  );

/** A figure with its interval, which is also drawn on a scale from 0 to 1. */
function estimate(value, { low, high }, written, title) {
  const [from, to] = [low, high].map((end) => Math.max(0, end));
  const range = h("span.range");
  Object.assign(range.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
  const ends = h("span.quiet", t("agreement.range", { low: written(low), high: written(high) }));
  return h("td.estimate", { title }, h("b", written(value)), " ", ends, h("div.scale", range));
}

const undefinedFigure = () => h("td.quiet", "–");
const alphaCell = (found) => (found ? estimate(found.alpha, found, score) : undefinedFigure());
const shareCell = (found) =>
  found ? estimate(found.value, found, percent, t("agreement.of", found)) : undefinedFigure();

function levelsCard(found) {
  const line = (name, { alpha, same }) =>
    h("tr", h("th", { scope: "row" }, name), alphaCell(alpha), shareCell(same));
  const levels = found.levels.map((each) => line(t("agreement.level", each), each));
  return card(
    "alphas",
    t("agreement.between"),
    [t("agreement.compared"), t("agreement.alpha"), t("agreement.same")],
    [line(t("agreement.overall"), found), ...levels],
    t("agreement.alphaMeans"),
  );
}

function codersCard({ coders, model, unsettled }) {
  const line = ({ name, same, main }) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      h("td", number(same.rows)),
      shareCell(same),
      shareCell(main),
    );
  return card(
    "coders",
    t("agreement.withSettled"),
    ["who", "rows", "allLabels", "main"].map((name) => t(`agreement.${name}`)),
    [...coders, ...(model.same ? [{ ...model, name: t("agreement.model") }] : [])].map(line),
    unsettled ? t("agreement.unsettled", { n: unsettled }) : t("agreement.settledMeans"),
  );
}

const pairsCard = ({ confused }) =>
  card(
    "confused",
    t("agreement.confused"),
    ["code", "otherCode", "rows", "ofEither"].map((name) => t(`agreement.${name}`)),
    confused.map(({ codes, share }) =>
      h(
        "tr",
        codes.map((code) => h("td", named(code))),
        h("td", number(share.hits)),
        shareCell(share),
      ),
    ),
  );

const rowCells = (row) => [
  h("td.place", rowName(row)),
  h(
    "td",
    h("a.clamped", { href: `#review/${row.document}` }, row.text.trim() || t("rows.emptyText")),
  ),
];

const waitingCard = (rows) =>
  card(
    "waiting",
    t("agreement.waiting"),
    [t("rows.row"), t("rows.text"), t("rows.source")],
    rows.map((row) => h("tr", rowCells(row), h("td", badge(t(`task.${row.kind}`), "caution")))),
    t("agreement.waitingMeans"),
  );

const commentsCard = (comments) =>
  card(
    "said",
    t("comment.heading"),
    [t("rows.row"), t("rows.text"), t("comment.name")],
    comments.map((each) =>
      h(
        "tr",
        rowCells(each),
        h("td", h("span.lines", each.comment, h("span.path", `${each.who}, ${when(each.at)}`))),
      ),
    ),
  );
