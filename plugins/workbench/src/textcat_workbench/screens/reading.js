// The record of how a file is read, as menus; and the reader's questions, as buttons.

import { h } from "../dom.js";
import { field, options } from "../parts.js";
import { t } from "../words.js";
import { ANY_COLUMNS } from "./columns.js";

const OFFERED = {
  encoding: ["utf-8", "utf-16", "windows-1252", "windows-1250", "iso-8859-2"],
  delimiter: [",", ";", "\t", "|"],
  quoting: ["csv", "none"],
  header_rows: [...Array(41).keys()],
  label_sep: [";", ",", "|", "space", "\n", "none"],
};
/** A change of these gives other columns. */
const LAYOUT = ["format", "sheet", "encoding", "delimiter", "header_rows"];
const MARKS = new Map([
  [",", "comma"],
  [";", "semicolon"],
  ["|", "bar"],
  ["\t", "tab"],
  ["tab", "tab"],
  [" ", "space"],
  ["space", "space"],
  ["\n", "line"],
]);
const MEANINGS = {
  header_rows: { 0: "noHeader" },
  quoting: { csv: "quoted", none: "unquoted" },
  label_sep: { none: "whole" },
};

/** An option's value, in words. */
function said(key, value) {
  if (Array.isArray(value)) {
    return value.map((each) => said(key, each)).join(" + ") || t("value.none");
  }
  const word = MEANINGS[key]?.[value] ?? MARKS.get(value) ?? (value === "none" && "none");
  return word && key !== "sheet" ? t(`value.${word}`) : String(value);
}

export function menu(id, name, pairs, value, choose) {
  const made = h(`select#${id}`, { onchange: () => choose(made.value) }, options(pairs));
  made.value = value;
  return field(name, made);
}

/** A control for each part of the record that this kind of file has. */
export function settings({ sheets, header, reading: taken, choices }, kind, given, change) {
  const asked = choices.flatMap(Object.keys);
  const hasLabels = kind === "examples" || given.label_columns?.length > 0;
  const isUnread = !header.length && !sheets.length && !taken.format;
  const applies = {
    sheet: sheets.length > 0,
    encoding: "encoding" in taken || isUnread,
    delimiter: "delimiter" in taken || taken.format === "lines" || isUnread,
    quoting: "delimiter" in taken,
    header_rows: "header_rows" in taken || sheets.length > 0 || isUnread,
    label_sep: hasLabels,
  };
  const setting = (key) => {
    const own = given[key] ?? "";
    const value = own === "" && taken[key] !== undefined && taken[key] !== null;
    const guess = value ? t("upload.guessed", { value: said(key, taken[key]) }) : t("upload.guess");
    const values = [...new Set([...(OFFERED[key] ?? sheets), own])].filter((each) => each !== "");
    const pairs = [["", guess], ...values.map((each) => [each, said(key, each)])];
    const choose = (chosen) =>
      change(withColumns({ [key]: values.find((each) => String(each) === chosen) ?? null }));
    return menu(key, t(`reading.${key}`), pairs, own, choose);
  };
  const keys = Object.keys(applies).filter(
    (key) => applies[key] || asked.includes(key) || (given[key] ?? null) !== null,
  );
  return [keys.map(setting), hasLabels && missingWords(given.missing ?? taken.missing, change)];
}

const withColumns = (chosen) =>
  LAYOUT.some((key) => key in chosen) ? { ...ANY_COLUMNS, ...chosen } : chosen;

function missingWords(words, change) {
  const onchange = () => {
    const typed = input.value.split(/[,;]/).map((word) => word.trim());
    change({ missing: typed.some(Boolean) ? typed.filter(Boolean) : ["none"] });
  };
  const value = (words ?? []).filter((word) => word !== "none").join(", ");
  const input = h("input#missing", { value, placeholder: t("value.none"), onchange });
  return field(t("reading.missing"), input);
}

/** What must be answered or mended before the file can be added; null if nothing. */
export function questionOf({ problem, choices, sheets }, columns, given, change) {
  const parts = (choice) =>
    Object.entries(choice).flatMap(([key, value]) => {
      if (key === "labels_columns") {
        return Object.entries(value).map(([role, of]) => [role, columns.nameOf(role), of]);
      }
      const role = key.match(/^(\w+)_columns?$/)?.[1];
      return [[role ?? key, role ? columns.nameOf(role) : t(`reading.${key}`), value]];
    });
  const isOpen = ([, , value]) => [value].flat().includes(null);
  const open = choices.flatMap(parts).filter(isOpen);
  // A workbook has no lines to read.
  const applies = ({ format }) => format !== "lines" || !sheets.length;
  const ready = choices.filter((choice) => applies(choice) && !parts(choice).some(isOpen));
  const wants = (role) => columns.lacks(role) || open.some(([key]) => key === role);
  const names = [...new Set(open.map(([, name]) => name))].join(", ");
  const heading = [
    choices.some((choice) => "sheet" in choice) && sheets.length > 1 && t("upload.chooseSheet"),
    ready.length > 1 && t("upload.choose"),
    wants("text") && t("upload.chooseText"),
    columns.kind === "examples" && wants("label") && t("upload.chooseLabels"),
    columns.kind === "labels" && wants("label") && t("upload.chooseCodes"),
  ].find(Boolean);
  if (!problem && !heading) return null;
  const button = (choice, at) => {
    const codes = choice.labels_columns && { ...given.labels_columns, ...choice.labels_columns };
    const chosen = codes ? { ...choice, labels_columns: codes } : choice;
    const onclick = () => change(withColumns(chosen));
    const words = parts(choice).map(([key, name, value]) => `${name}: ${said(key, value)}`);
    return h(`button#choice-${at}`, { onclick }, words.join("; "));
  };
  const inMenus = names && (ready.length > 0 || !heading);
  return h(
    `div.notice.${choices.length || heading ? "caution" : "fault"}#unreadable`,
    { role: "alert" },
    heading && h("b.question", heading),
    problem && h("div", problem),
    (ready.length > 0 || inMenus || null) &&
      h("div.buttons", ready.map(button), inMenus ? t("upload.chooseInMenus", { names }) : null),
  );
}
