// A file on its way in: sent, shown as it would be read, and added once a person agrees.

import { post, postFile } from "../api.js";
import { fill, h } from "../dom.js";
import { field, options } from "../parts.js";
import { act, display, go, inTurn, tell } from "../shell.js";
import { t } from "../words.js";
import { Columns } from "./columns.js";
import { signed } from "./person.js";
import { project } from "./state.js";

const KINDS = ["batch", "examples", "labels"];
const ENCODINGS = ["utf-8", "utf-16", "windows-1252", "windows-1250", "iso-8859-2"];
const SEPARATORS = [";", ",", "|"];

export class Upload {
  title = t("upload.title");
  unlisted = true;
  staged = null;
  element = h("section.card#upload", { "aria-labelledby": "upload-heading" });

  constructor() {
    const onchange = () => this.start(this.chooser.files[0], this.wanted);
    this.chooser = h("input#file", { type: "file", hidden: true, onchange });
    document.body.append(this.chooser);
    addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      this.start(event.dataTransfer.files[0], "batch");
    });
  }

  button(kind) {
    const onclick = () => {
      this.wanted = kind;
      this.chooser.value = "";
      this.chooser.click();
    };
    return h(`button#add-${kind}`, { onclick }, t(`upload.${kind}`));
  }

  start(file, kind) {
    if (!file) return;
    inTurn(async () => {
      const { name, size } = file;
      if (size > project.upload_limit) {
        throw new Error(t("upload.tooLarge", { name, limit: project.upload_limit / 1e6 }));
      }
      tell(t("upload.sending", { name }));
      const { upload } = await postFile("project/uploads", { name }, file).finally(() => tell(""));
      this.staged = { name, kind, reading: {}, path: `project/uploads/${upload}` };
      await go("upload");
    });
  }

  async enter() {
    if (!this.staged) return go("overview");
    await this.preview();
    display(this.element);
  }

  async preview() {
    const { staged } = this;
    const shown = await post(`${staged.path}/preview`, {
      kind: staged.kind,
      reading: staged.reading,
    });
    this.draw(shown);
  }

  /** Read it again, with other options. */
  change(reading, kind = this.staged.kind) {
    Object.assign(this.staged, { kind, reading: { ...this.staged.reading, ...reading } });
    inTurn(() => this.preview());
  }

  draw(shown) {
    const { name, kind, reading } = this.staged;
    const header = kind === "labels" ? shown.header.map((of) => t(`codeList.${of}`)) : shown.header;
    const columns = new Columns({ ...shown, header }, reading, (chosen) => this.change(chosen));
    const cancel = () => {
      // If the server misses this, it drops the file after a while.
      post(`${this.staged.path}/cancel`, signed()).catch(() => {});
      this.staged = null;
      return go("overview");
    };
    const confirm = {
      disabled: Boolean(shown.problem),
      onclick: () => act(() => this.confirm(shown)),
    };
    fill(
      this.element,
      h("div.top", h("h2#upload-heading", name), h("span.quiet", t(`upload.${kind}Means`))),
      h("div.fields", this.fields(shown)),
      shown.problem && problemOf(shown.problem, this.question(shown, columns)),
      h(
        "div.sheet#preview",
        { tabindex: 0, role: "group", "aria-label": t("upload.preview") },
        shown.header.length > 0 && columns.table(kind !== "labels"),
      ),
      h(
        "div.actions",
        h("button#cancel", { onclick: () => act(cancel) }, t("dialog.cancel")),
        h("span.quiet", shown.rows.length > 0 && t("upload.firstRows")),
        h("button.primary#confirm", confirm, t("upload.confirm")),
      ),
    );
  }

  /** What the reader could not guess, if one of the menus can tell it. */
  question({ header, sheets }, { roles }) {
    const { kind, reading } = this.staged;
    if (!header.length) return sheets.length > 1 && !reading.sheet && t("upload.chooseSheet");
    if (!roles.includes("text")) return t("upload.chooseText");
    return kind === "examples" && !roles.includes("label") && t("upload.chooseLabels");
  }

  fields(shown) {
    const { kind, reading } = this.staged;
    const anew = { text_columns: null, label_columns: null };
    const menu = (id, pairs, value, choose) => {
      const made = h(
        `select#${id}`,
        { onchange: () => choose(made.value || null) },
        options(pairs),
      );
      made.value = value ?? "";
      return field(t(`upload.${id}`), made);
    };
    const guessed = (value) => ["", value ? t("upload.guessed", { value }) : t("upload.guess")];
    const option = (id, values, more) => {
      const pairs = [guessed(!reading[id] && shown.reading[id]), ...values];
      return menu(id, pairs, reading[id], (value) => this.change({ [id]: value, ...more }));
    };
    const same = (values) => values.map((value) => [value, value]);
    const hasLabels = kind === "examples" || reading.label_columns?.length > 0;
    const bare = h("input#no_header", {
      type: "checkbox",
      checked: reading.no_header,
      onchange: () => this.change({ no_header: bare.checked, ...anew }),
    });
    return [
      menu(
        "kind",
        KINDS.map((each) => [each, t(`kind.${each}`)]),
        kind,
        (each) => this.change(anew, each),
      ),
      shown.sheets.length
        ? option("sheet", same(shown.sheets), anew)
        : option("encoding", same(ENCODINGS), anew),
      hasLabels &&
        option("label_sep", [
          ...same(SEPARATORS),
          ["space", t("upload.space")],
          ["none", t("upload.whole")],
        ]),
      kind !== "labels" && h("label.switch", bare, t("upload.noHeader")),
    ];
  }

  async confirm(shown) {
    const { path, kind, name } = this.staged;
    // A model that is finished meanwhile could change the reader's guess.
    const reading = {
      ...this.staged.reading,
      text_columns: this.staged.reading.text_columns ?? shown.reading.text_columns,
    };
    tell(t("upload.adding", { name }));
    const { file } = await post(`${path}/confirm`, { ...signed(), kind, reading }).finally(() =>
      tell(""),
    );
    this.staged = null;
    tell(t("upload.added", { name: file.name, n: file.rows }));
    await go("overview");
  }
}

function problemOf(problem, question) {
  const content = question ? h("details", h("summary", question), problem) : problem;
  return h(`div.notice.${question ? "caution" : "fault"}#unreadable`, { role: "alert" }, content);
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
