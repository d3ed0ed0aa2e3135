// A file on its way in: sent, shown as it would be read, and added once a person agrees.

import { post, postFile } from "../api.js";
import { $, fill, h } from "../dom.js";
import { named } from "../parts.js";
import { act, display, go, inTurn, tell } from "../shell.js";
import { number, t } from "../words.js";
import { ANY_COLUMNS, Columns } from "./columns.js";
import { signed } from "./person.js";
import { menu, questionOf, settings } from "./reading.js";
import { project } from "./state.js";

const KINDS = ["batch", "examples", "labels"];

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
    const change = (chosen) => this.change(chosen);
    const columns = new Columns(shown, kind, reading, change);
    const question = questionOf(shown, columns, reading, change);
    const kinds = KINDS.map((each) => [each, t(`kind.${each}`)]);
    const cancel = () => {
      // If the server misses this, it drops the file after a while.
      post(`${this.staged.path}/cancel`, signed()).catch(() => {});
      this.staged = null;
      return go("overview");
    };
    const confirm = {
      disabled: Boolean(question),
      onclick: () => act(() => this.confirm(shown)),
    };
    const scrolled = $("preview")?.scrollLeft ?? 0;
    fill(
      this.element,
      h("div.top", h("h2#upload-heading", name), h("span.quiet", t(`upload.${kind}Means`))),
      h(
        "div.fields",
        menu("kind", t("upload.kind"), kinds, kind, (each) => this.change(ANY_COLUMNS, each)),
        settings(shown, kind, reading, change),
      ),
      question ?? summaryOf(shown.found),
      h(
        "div.sheet#preview",
        { tabindex: 0, role: "group", "aria-label": t("upload.preview") },
        shown.header.length > 0 && columns.table(),
      ),
      h(
        "div.actions",
        h("button#cancel", { onclick: () => act(cancel) }, t("dialog.cancel")),
        h("span.quiet", shown.rows.length > 0 && t("upload.firstRows")),
        h("button.primary#confirm", confirm, t("upload.confirm")),
      ),
    );
    // A survey's questions are far to the right, and are chosen one after another.
    $("preview")?.scrollTo({ left: scrolled });
  }

  async confirm(shown) {
    const { path, kind, name } = this.staged;
    // A model that is finished meanwhile could change the reader's guess.
    const { text_columns, header_rows } = shown.reading;
    const given = Object.entries(this.staged.reading).filter(([, value]) => value !== null);
    const reading = { text_columns, header_rows, ...Object.fromEntries(given) };
    tell(t("upload.adding", { name }));
    const { file } = await post(`${path}/confirm`, { ...signed(), kind, reading }).finally(() =>
      tell(""),
    );
    this.staged = null;
    tell(t("upload.added", { name: file.name, n: file.rows }));
    await go("overview");
  }
}

/** What the reading gives, so that a wrong separator or header shows before the file is added. */
function summaryOf({ rows, labels, levels, some }) {
  const counts = [
    !levels && t("upload.foundRows", { n: rows }),
    labels && t("upload.foundLabels", { n: labels }),
    levels && t("upload.foundLevels", { n: levels }),
  ];
  const chip = (each) =>
    h("span.badge.plain", named(each), each.rows > 0 && h("span", `× ${number(each.rows)}`));
  return h(
    "div#found",
    { role: "status" },
    h("b", counts.filter(Boolean).join(", ")),
    some.map(chip),
    labels > some.length && "…",
  );
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
