// The project's files: adding, downloading and removing them.

import { getFile, post } from "../api.js";
import { choose } from "../dialogs.js";
import { h } from "../dom.js";
import { table } from "../parts.js";
import { act, tell } from "../shell.js";
import { number, t, when } from "../words.js";
import { isLead, signed } from "./person.js";
import { shareCoded, sourceBar } from "./progress.js";
import { project, refresh } from "./state.js";

const FORMATS = ["xlsx", "csv"];
const DOWNLOAD_STARTS_WITHIN_MS = 60_000;

/** `add(kind)` is the button that asks for a file. */
export function batchesCard(files, add) {
  const batches = files.filter(({ kind }) => kind === "batch");
  const columns = ["file", "rows", "coded", "added", "download"].map((name) => t(`files.${name}`));
  const rows = batches.map((file) =>
    h(
      "tr",
      h("th", { scope: "row" }, file.name),
      h("td", number(file.rows)),
      h("td", h("span.line", sourceBar(file, file.rows), shareCoded(file, file.rows))),
      added(file),
      h("td", h("span.buttons", downloads(file), remover(file))),
    ),
  );
  if (batches.length > 1) {
    const all = h("th", { scope: "row" }, t("files.all"));
    const total = h("td", { colspan: 3 }, number(project.rows.total));
    rows.push(h("tr", all, total, h("td", h("span.buttons", downloads({ name: t("files.all") })))));
  }
  const content = batches.length ? table(columns, rows) : h("p.quiet", t("files.noBatches"));
  return card("batches", t("files.batches"), add("batch"), content);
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
      added(file),
      h("td", h("span.buttons", remover(file))),
    ),
  );
  const content = training.length ? table(columns, rows) : h("p.quiet", t("files.noTraining"));
  return card("training", t("files.training"), [add("labels"), add("examples")], content);
}

const card = (id, heading, buttons, content) =>
  h(`section.card.padded#${id}`, h("div.line", h("h2", heading), buttons), content);

const added = (file) => h("td.quiet", `${file.added_by}, ${when(file.added_at)}`);

const downloads = ({ id, name }) =>
  FORMATS.map((format) =>
    h(
      `button.small#download-${id ?? "all"}-${format}`,
      {
        "aria-label": t("files.downloadAs", { name, format }),
        onclick: () => act(() => download(id, format)),
      },
      `↓ ${format}`,
    ),
  );

/** Fetched rather than linked to, since a link would not carry the token. */
export async function download(file, format) {
  tell(t("files.preparing"));
  const { name, content } = await getFile("project/export", { file, format }).finally(() =>
    tell(""),
  );
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_STARTS_WITHIN_MS);
  tell(t("files.downloaded", { name }));
}

function remover({ id, name, kind }) {
  if (!isLead()) return null;
  const remove = async () => {
    const choices = { yes: t("files.remove"), no: t("dialog.cancel") };
    const answer = await choose(
      t("files.removeName", { name }),
      h("p", kind === "labels" ? t("files.removeCodesMeans") : t("files.removeMeans")),
      choices,
    );
    if (answer !== "yes") return;
    await post(`project/files/${id}/remove`, signed());
    tell(t("files.removed", { name }));
    await refresh();
  };
  const attributes = { "aria-label": t("files.removeName", { name }), onclick: () => act(remove) };
  return h(`button.small.bare#remove-${id}`, attributes, t("files.remove"));
}
