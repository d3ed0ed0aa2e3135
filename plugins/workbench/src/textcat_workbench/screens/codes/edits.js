// The dialogs that add, edit, merge, split and retire a code. Each gives `makeChange`'s answer.

import { h } from "../../dom.js";
import { field } from "../../parts.js";
import { t } from "../../words.js";
import { makeChange } from "./change.js";
import { codeField, growing } from "./inputs.js";

export const PASSAGES = ["synonyms", "notes", "excludes"];

/** The fields of a code. `read()` leaves a passage that was not touched as it is. */
function formOf(code) {
  const title = h("input#code-title", { value: code.title, autocomplete: "off" });
  const above = { value: code.parent, required: false };
  const parent = codeField("code-parent", t("codeList.parent"), above);
  const boxes = PASSAGES.map((key) =>
    h(`textarea#code-${key}`, { rows: 2, dir: "auto" }, (code[key] ?? []).join("\n")),
  );
  const lines = (box, key) =>
    box.value === box.defaultValue ? (code[key] ?? []) : box.value.split("\n");
  const passage = (key, at) => field(t("code.oneALine", { name: t(`codeList.${key}`) }), boxes[at]);
  return {
    fields: [field(t("codeList.title"), title), parent.element, PASSAGES.map(passage)],
    read: () => ({
      title: title.value,
      parent: parent.read() || null,
      ...Object.fromEntries(PASSAGES.map((key, at) => [key, lines(boxes[at], key)])),
    }),
  };
}

/** `code` has what is known already: a parent, a proposal's title, or all of a retired code. */
export async function addCode(code = {}, proposal) {
  const form = formOf(code);
  const attributes = { value: code.label, required: true, readonly: code.retired };
  const label = h("input#code-label", { ...attributes, autocomplete: "off" });
  const made = await makeChange({
    heading: code.retired ? t("code.restoring", code) : t("code.add"),
    remark: code.retired ? t("code.restoreMeans") : proposal && t("proposals.addMeans"),
    fields: [field(t("codeList.label"), label), form.fields],
    path: "add",
    body: () => ({ label: label.value, ...form.read(), proposal }),
    verb: code.retired ? t("code.restore") : t("code.add"),
  });
  return made && { ...made, label: label.value.trim() };
}

export function editCode(code) {
  const { label, edition } = code;
  const form = formOf(code);
  return makeChange({
    heading: t("code.editing", code),
    remark: t("code.editMeans"),
    fields: form.fields,
    path: "edit",
    body: () => ({ label, edition, ...form.read() }),
    verb: t("change.save"),
  });
}

export async function mergeCode(code) {
  const into = codeField("merge-into", t("code.mergeInto"), { mayBeNew: true });
  const title = h("input#merge-title", { autocomplete: "off" });
  const other = (n) => codeField(`merge-also-${n}`, t("code.mergeAlso"), { required: false });
  const others = growing(0, other, t("code.mergeMore"));
  const made = await makeChange({
    heading: t("code.merging", code),
    remark: t("code.mergeMeans", code),
    fields: [into.element, field(t("code.mergeTitle"), title), others.element],
    path: "merge",
    body: () => ({
      labels: [code.label, ...others.read().filter(Boolean)],
      into: into.read(),
      title: title.value,
    }),
    verb: t("code.merge"),
  });
  return made && { ...made, label: into.read() };
}

export async function splitCode(code) {
  const part = (n) => {
    const own = { required: n < 2, mayBeNew: true };
    const label = codeField(`split-label-${n}`, t("code.part", { n: n + 1 }), own);
    const title = h(`input#split-title-${n}`, { autocomplete: "off" });
    return {
      element: h("div.part", label.element, field(t("codeList.title"), title)),
      read: () => ({ label: label.read(), title: title.value }),
    };
  };
  const parts = growing(2, part, t("code.splitMore"));
  const made = await makeChange({
    heading: t("code.splitting", code),
    remark: t("code.splitMeans", code),
    fields: parts.element,
    path: "split",
    body: () => ({ label: code.label, into: parts.read().filter(({ label }) => label) }),
    verb: t("code.split"),
  });
  return made && { ...made, label: parts.read()[0].label };
}

export const retireCode = (code) =>
  makeChange({
    heading: t("code.retiring", code),
    remark: [t("code.retireMeans"), code.children > 0 && h("b", " ", t("code.retireBelow"))],
    path: "retire",
    body: () => ({ labels: [code.label] }),
    verb: t("code.retire"),
  });
