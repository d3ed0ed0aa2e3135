// The codes that are out of use, and bringing one back.

import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { named, table } from "../../parts.js";
import { t } from "../../words.js";
import { isLead } from "../person.js";
import { addCode } from "./edits.js";
import { Pages } from "./pages.js";

export class Retired {
  pages = new Pages("retired", () => this.draw());
  element = h("div.panel", this.pages.sheet, h("div.actions", this.pages.filter, this.pages.pager));

  constructor(button) {
    this.button = button;
  }

  async load() {
    this.codes = (await get("project/codes/retired")).codes;
    this.draw();
  }

  draw() {
    const shown = this.pages.of(this.codes, ({ label, title }) => `${label} ${title}`);
    const columns = [t("codeList.label"), t("codeList.parent"), t("files.actions")];
    const rows = shown.map((code) => this.row(code));
    const none = h("p.quiet.hint", t("code.noneRetired"));
    fill(this.pages.sheet, this.codes.length ? table(columns, rows) : none);
  }

  row(code) {
    const restore = async () => addCode(await get("project/codes", { label: code.label }));
    return h(
      "tr",
      { "data-label": code.label },
      h("td", named(code)),
      h("td", code.parent),
      h("td", isLead() && this.button("button.small", t("code.restore"), restore)),
    );
  }
}
