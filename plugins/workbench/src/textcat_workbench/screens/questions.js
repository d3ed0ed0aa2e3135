// What the Review screen asks: whose answer is to stand, what code is missing, and for a comment.

import { choose, dialog } from "../dialogs.js";
import { h } from "../dom.js";
import { field, key, labelList } from "../parts.js";
import { t } from "../words.js";
import { lastChange } from "./details.js";

const LONGEST_TITLE = 200;
const LONGEST_COMMENT = 2000;

/** Gives "mine", "theirs", or "" to look at the document as it now stands. */
export function whoseStands(heading, theirs, mine) {
  const side = (name, labels) => h("div.lines", h("h3", name), labelList(labels));
  const stands = theirs.source === "open" ? [] : theirs.labels;
  const content = h(
    "div#conflict",
    h("p", lastChange(theirs), " ", t("conflict.remark")),
    h("div.sides", side(t("conflict.theirs"), stands), side(t("conflict.mine"), mine)),
  );
  return choose(heading, content, { mine: t("conflict.replace"), theirs: t("conflict.keep") });
}

/** The title of the code to propose, or "". */
export function missingCode(searched) {
  const value = searched.slice(0, LONGEST_TITLE);
  const input = h("input", { required: true, pattern: ".*\\S.*", maxlength: LONGEST_TITLE, value });
  return dialog(t("picker.propose"), (close) => {
    const onsubmit = (event) => {
      event.preventDefault();
      close(input.value.trim());
    };
    const buttons = [
      h("button", { type: "button", onclick: () => close("") }, t("dialog.cancel")),
      h("button.primary", t("proposing.send")),
    ];
    const form = h("form", { onsubmit }, field(t("proposing.title"), input), buttons);
    return [h("p.quiet", t("proposing.means")), form];
  });
}

/** Its `text`, and whether to `refer` the row to a lead; or null. */
export async function commentOn() {
  const input = h("input", { maxlength: LONGEST_COMMENT, autocomplete: "off" });
  const answer = await dialog(t("comment.name"), (close) => {
    const save = () => (input.value.trim() ? close("save") : input.focus());
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) close("refer");
      else save();
    };
    return [
      h("p.quiet", t("comment.means")),
      h("div#commenting", field(t("comment.name"), input)),
      h(
        "div.buttons",
        h("button", { onclick: () => close("") }, t("dialog.cancel")),
        h("button#refer", { onclick: () => close("refer") }, t("comment.refer"), key("Ctrl Enter")),
        h("button.primary", { onclick: save }, t("comment.save"), key("Enter")),
      ),
    ];
  });
  return answer ? { text: input.value, refer: answer === "refer" } : null;
}
