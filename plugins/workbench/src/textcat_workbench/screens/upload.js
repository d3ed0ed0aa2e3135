// A file on its way in: sent, shown as it would be read, and added once a person agrees.

import { post } from "../api.js";
import { $, fill, h } from "../dom.js";
import { act, display, go, inTurn, isOnShow, tell } from "../shell.js";
import { t } from "../words.js";
import { ANY_COLUMNS, Columns } from "./columns.js";
import { Edition } from "./edition.js";
import { summaryOf, unknownOf, warningsOf } from "./found.js";
import { signed } from "./person.js";
import { menu, questionOf, settings } from "./reading.js";
import { fileButton, sendFile } from "./sending.js";

const KINDS = ["batch", "examples", "labels"];

export class Upload {
  title = t("upload.title");
  unlisted = true;
  staged = null;
  element = h("section.card#upload", { "aria-labelledby": "upload-heading" });

  constructor() {
    addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      this.start(event.dataTransfer.files[0], "batch");
    });
  }

  button(kind) {
    return fileButton(`button#add-${kind}`, t(`upload.${kind}`), (file) => this.start(file, kind));
  }

  start(file, kind) {
    if (!file) return;
    inTurn(async () => {
      const path = `project/uploads/${await sendFile(file)}`;
      const edition = new Edition(
        () => this.preview(),
        () => this.draw(this.shown),
      );
      this.staged = { name: file.name, kind, reading: {}, path, edition };
      await (isOnShow(this) ? this.enter() : go("upload"));
    });
  }

  async enter() {
    if (!this.staged) return location.replace("#overview");
    await this.preview();
    display(this.element);
  }

  /** Back to the screen that the file was chosen on, so that Back goes on from there. */
  leave() {
    this.staged = null;
    history.back();
    return new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  }

  async preview() {
    const { path, kind, reading, edition } = this.staged;
    const shown = await post(`${path}/preview`, { kind, reading, edition: edition.choices });
    if (shown.found || kind !== "labels") edition.found = shown.found?.edition;
    this.draw((this.shown = shown));
  }

  /** Read it again, with other options. */
  change(reading, kind = this.staged.kind) {
    Object.assign(this.staged, { kind, reading: { ...this.staged.reading, ...reading } });
    this.staged.edition.tab = "file";
    inTurn(() => this.preview());
  }

  draw(shown) {
    const { name, kind, reading, edition } = this.staged;
    const change = (chosen) => this.change(chosen);
    const columns = new Columns(shown, kind, reading, change);
    const question = questionOf(shown, columns, reading, change);
    const kinds = KINDS.map((each) => [each, t(`kind.${each}`)]);
    const cancel = () => {
      // If the server misses this, it drops the file after a while.
      post(`${this.staged.path}/cancel`, signed()).catch(() => {});
      return this.leave();
    };
    const confirm = {
      disabled: Boolean(question),
      onclick: () => act(() => this.confirm(shown)),
    };
    const difference = edition.found && edition.sheet();
    const { scrollLeft: left, scrollTop: top, tab } = $("preview") ?? {};
    fill(
      this.element,
      h(
        "div.top",
        h("h2#upload-heading", name),
        !difference && h("span.quiet", t(`upload.${kind}Means`)),
      ),
      h(
        "div.fields",
        { hidden: Boolean(difference && !question) },
        menu("kind", t("upload.kind"), kinds, kind, (each) => this.change(ANY_COLUMNS, each)),
        settings(shown, kind, reading, change),
      ),
      question ?? [summaryOf(shown.found), unknownOf(shown.found.unknown, kind)],
      warningsOf(shown.warnings),
      edition.found && edition.controls(!question),
      h(
        "div.sheet#preview",
        { tabindex: 0, role: "group", "aria-label": t("upload.preview") },
        difference || (shown.header.length > 0 && columns.table()),
      ),
      h(
        "div.actions",
        h("button#cancel", { onclick: () => act(cancel) }, t("dialog.cancel")),
        h(
          "span.quiet",
          difference ? t("upload.notYet") : shown.rows.length > 0 && t("upload.firstRows"),
        ),
        h("button.primary#confirm", confirm, t("upload.confirm")),
      ),
    );
    // A survey's questions are far to the right, and are chosen one after another.
    const sheet = this.element.querySelector("#preview");
    sheet.tab = difference && edition.current;
    if (sheet.tab === tab) sheet.scrollTo({ left, top });
  }

  async confirm(shown) {
    const { path, kind, name, edition } = this.staged;
    // A model that is finished meanwhile could change the reader's guess.
    const { text_columns, header_rows } = shown.reading;
    const given = Object.entries(this.staged.reading).filter(([, value]) => value !== null);
    const reading = { text_columns, header_rows, ...Object.fromEntries(given) };
    tell(t("upload.adding", { name }));
    const body = { ...signed(), kind, reading, edition: edition.choices };
    const { file } = await post(`${path}/confirm`, body).finally(() => tell(""));
    await this.leave();
    tell(t("upload.added", { name: file.name, n: file.rows }));
  }
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
