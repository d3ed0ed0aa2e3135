// The code list: a code is found on the left, and read or changed on the right.

import { get } from "../../api.js";
import { fill, h, latest } from "../../dom.js";
import { named } from "../../parts.js";
import { complain } from "../../shell.js";
import { t } from "../../words.js";
import { isLead } from "../person.js";
import { project } from "../state.js";
import { PASSAGES, addCode, editCode, mergeCode, retireCode, splitCode } from "./edits.js";
import { Finder } from "./finder.js";

export class CodeList {
  table = "labels";
  /** The label of the code on show. */
  label = undefined;
  details = h("div#code-details");
  finder = new Finder((label) => this.show(label).catch(complain));
  element = h("div#code-list", this.finder.element, this.details);
  read = latest(describe);

  /** `button(selector, words, change)` is a button that makes a change. */
  constructor(button, upload) {
    Object.assign(this, { button, upload });
  }

  tools() {
    return [this.upload.button("labels"), this.button("button#code-add", t("code.add"), addCode)];
  }

  async load() {
    await this.show(this.label);
    await this.finder.reload(this.label);
  }

  async show(label) {
    const code = await this.read(label);
    if (code === undefined) return;
    this.label = code?.label;
    fill(this.details, code ? this.described(code) : h("p.quiet.hint", hint()));
  }

  described(code) {
    const passage = (key) =>
      code[key].length > 0 && [h("h3", t(`codeList.${key}`)), code[key].map((own) => h("p", own))];
    const button = (name, change) =>
      this.button(`button#code-${name}`, t(`code.${name}`), () => change(code));
    return [
      h(
        "div.about",
        { tabindex: 0, role: "group", "aria-labelledby": "code-heading", dir: "auto" },
        code.path.map((above) => h("div.path", `${above.label} ${above.title}`)),
        h("h2#code-heading", named(code)),
        h(
          "p.quiet#code-rows",
          t("code.rows", { n: code.rows }),
          code.children > 0 && ` · ${t("codes.under", { n: code.children })}`,
        ),
        PASSAGES.map(passage),
      ),
      isLead() &&
        h(
          "div.actions",
          button("edit", editCode),
          button("addUnder", () => addCode({ parent: code.label })),
          button("merge", mergeCode),
          !code.children && button("split", splitCode),
          button("retire", retireCode),
        ),
    ];
  }
}

/** A code with its place in the tree; null if it is not in use. */
async function describe(label) {
  const [placed] = label === undefined ? [] : (await get("codes", { label })).codes;
  return placed ? { ...placed, ...(await get("project/codes", { label })) } : null;
}

function hint() {
  if (!project.labels) return isLead() ? t("code.none") : t("code.noneForCoder");
  const choose = isLead() ? t("code.choose") : t("code.chooseForCoder");
  return `${t("code.count", { n: project.labels })} ${choose}`;
}
