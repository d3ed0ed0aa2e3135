// The codes that coders have asked for.

import { get, post } from "../../api.js";
import { fill, h } from "../../dom.js";
import { table } from "../../parts.js";
import { tell } from "../../shell.js";
import { t, when } from "../../words.js";
import { signed } from "../person.js";
import { refresh } from "../state.js";
import { addCode } from "./edits.js";

export class Proposals {
  element = h("div.sheet#proposals");

  constructor(button) {
    this.button = button;
  }

  async load() {
    const { proposals } = await get("project/proposals");
    const columns = ["title", "text", "who"].map((name) => t(`proposals.${name}`));
    const rows = proposals.map((proposal) => this.row(proposal));
    const none = h("p.quiet.hint", t("proposals.none"));
    fill(this.element, rows.length ? table([...columns, t("files.actions")], rows) : none);
  }

  row({ id, title, text, who, at }) {
    const decline = async () => {
      await post(`project/proposals/${id}/decline`, signed());
      tell(t("proposals.declined", { title }));
      await refresh();
    };
    const buttons = [
      this.button(`button.small#grant-${id}`, t("code.add"), () => addCode({ title }, id)),
      this.button(`button.small.bare#decline-${id}`, t("proposals.decline"), decline),
    ];
    return h(
      "tr",
      h("th", { scope: "row" }, title),
      h("td", h("div.text", { dir: "auto" }, text)),
      h("td.quiet", `${who}, ${when(at)}`),
      h("td", h("span.buttons", buttons)),
    );
  }
}
