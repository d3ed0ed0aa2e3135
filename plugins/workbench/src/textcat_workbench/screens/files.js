// The project's files: adding, downloading, closing and removing them.

import { post } from "../api.js";
import { choose } from "../dialogs.js";
import { h } from "../dom.js";
import { badge, table } from "../parts.js";
import { act, tell } from "../shell.js";
import { number, t, when } from "../words.js";
import { checksOfBatch, missedNotice } from "./checks.js";
import { downloadButtons, downloadTable } from "./downloads.js";
import { isLead, signed } from "./person.js";
import { shareCoded, sourceBar } from "./progress.js";
import { project, refresh } from "./state.js";

/** The further columns that a download has. */
const extras = { best_guess: false, one_hot: false };

export const download = (file, format) => downloadTable("export", { file, format, ...extras });

/** `add(kind)` is the button that asks for a file. */
export function batchesCard(files, add) {
  const batches = files.filter(({ kind }) => kind === "batch");
  const names = ["file", "rows", "coded", "checks", "download", "actions"];
  const columns = names.map((name) => t(`files.${name}`));
  const rows = batches.map(batchRows);
  if (batches.length > 1) {
    const all = h("th", { scope: "row" }, t("files.all"));
    const total = h("td", { colspan: 3 }, number(project.rows.total));
    rows.push(h("tr", all, total, downloads({ name: t("files.all") }), h("td")));
  }
  const none = h("p.quiet", isLead() ? t("files.noBatches") : t("files.noBatchesForCoder"));
  const content = batches.length ? [table(columns, rows), extrasLine()] : none;
  return card("batches", t("files.batches"), add("batch"), content);
}

function batchRows(file) {
  const { id, open, no_code: noCode, closed_at: closedAt } = file;
  const left = [
    open > 0 && t("batch.open", { n: open }),
    noCode > 0 && t("batch.noCode", { n: noCode }),
  ].filter(Boolean);
  const name = h("span", file.name, " ", closedAt && badge(t("batch.closed")));
  const dated = closedAt
    ? t("batch.closedBy", { who: file.closed_by, at: when(closedAt) })
    : added(file);
  const bar = h("span.line", sourceBar(file.sources), shareCoded(file));
  return [
    h(
      `tr#batch-${id}`,
      h("th", { scope: "row" }, h("span.lines", name, h("span.remark", dated))),
      h("td", number(file.rows)),
      h("td", h("span.lines", bar, h("span.remark", left.join(", ")))),
      h("td", checksOfBatch(file)),
      downloads(file),
      h(
        "td",
        isLead() && h("span.buttons", closer(file), !closedAt && [emptier(file), remover(file)]),
      ),
    ),
    file.checks.missed && h("tr.sequel", h("td", { colspan: 6 }, missedNotice(file))),
  ];
}

function extrasLine() {
  const box = (key) => {
    const onchange = ({ target }) => (extras[key] = target.checked);
    const input = h(`input#${key}`, { type: "checkbox", checked: extras[key], onchange });
    return h("label.switch", input, t(`extra.${key}`));
  };
  return h("div.line#extras", h("span.quiet", t("batch.extras")), Object.keys(extras).map(box));
}

export function trainingCard(files, add) {
  const training = files.filter(({ kind }) => kind !== "batch");
  const columns = ["file", "rows", "kind", "added", "actions"].map((name) => t(`files.${name}`));
  const rows = training.map((file) =>
    h(
      "tr",
      h("th", { scope: "row" }, file.name),
      h("td", number(file.rows)),
      h("td", t(`kind.${file.kind}`)),
      h("td.quiet", added(file)),
      h("td", isLead() && h("span.buttons", remover(file))),
    ),
  );
  const lacking = isLead() ? t("files.noTraining") : t("files.noTrainingForCoder");
  const none = h("p.quiet", project.labels && isLead() ? t("files.onlyCodes") : lacking);
  const content = training.length ? table(columns, rows) : none;
  return card("training", t("files.training"), [add("labels"), add("examples")], content);
}

const card = (id, heading, buttons, content) =>
  h(`section.card.padded#${id}`, h("div.line", h("h2", heading), buttons), content);

const added = (file) => `${file.added_by}, ${when(file.added_at)}`;

const downloads = ({ id, name }) =>
  h(
    "td",
    h(
      "span.buttons",
      downloadButtons(id ?? "all", name, "export", () => ({ file: id, ...extras })),
    ),
  );

/** A button that asks, and then has the server do that to the file, such as `close` it. */
function asking(selector, action, file, content) {
  const [words, heading] = [t(`files.${action}`), t(`files.${action}Name`, file)];
  const run = async () => {
    const choices = { yes: action === "close" ? t("batch.close") : words, no: t("dialog.cancel") };
    if ((await choose(heading, content(), choices)) !== "yes") return;
    await post(`project/files/${file.id}/${action}`, signed());
    tell(t(`files.${action}Done`, file));
    await refresh();
  };
  const attributes = { "aria-label": heading, onclick: () => act(run) };
  return h(`${selector}#${action}-${file.id}`, attributes, words);
}

const remover = (file) =>
  asking("button.small.bare", "remove", file, () => h("p", t(`removing.${file.kind}`)));

const emptier = (file) =>
  file.empty > 0 &&
  asking("button.small", "leave-empty", file, () =>
    h("p", t("batch.leaveEmptyMeans", { n: file.empty })),
  );

const closer = (file) =>
  file.closed_at
    ? asking("button.small", "reopen", file, () => h("p", t("batch.reopenMeans")))
    : asking("button.small", "close", file, () => closing(file));

function closing({ open, with_lead: withLead, checks: { drawn, checked, missed } }) {
  const doubts = [
    open > 0 && t("batch.closeOpen", { n: open }),
    withLead > 0 && t("review.withLead", { n: withLead }),
    !missed && drawn > checked && t("batch.closeUnchecked", { n: drawn - checked }),
    missed && t("batch.closeMissed"),
  ].filter(Boolean);
  return h(
    "div.stack",
    doubts.length > 0 && h("p.notice.caution#unfinished", doubts.join(" ")),
    h("p", t("batch.closeMeans")),
  );
}
