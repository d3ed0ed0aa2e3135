// What the Themes screen asks. Each gives the body of its request, or null.

import { choose, dialog } from "../../dialogs.js";
import { h } from "../../dom.js";
import { field, options } from "../../parts.js";
import { number, t } from "../../words.js";
import { languageName, shortName } from "./starting.js";

const LONGEST_TITLE = 200;
const MOST_THEMES = 2000;
const STEP = 1.5;

async function ask(heading, fields, verb, read) {
  const answer = await dialog(heading, (close) => {
    const onsubmit = (event) => {
      event.preventDefault();
      close("yes");
    };
    const cancel = h("button", { type: "button", onclick: () => close("") }, t("dialog.cancel"));
    const buttons = h("div.buttons", cancel, h("button.primary#theme-go", verb));
    return [h("form#theme-form", { onsubmit }, fields, buttons)];
  });
  return answer ? read() : null;
}

function titleBox(value) {
  const limits = { required: true, pattern: ".*\\S.*", maxlength: LONGEST_TITLE };
  const onfocus = () => input.select();
  const input = h("input#theme-title", { ...limits, value, autocomplete: "off", onfocus });
  return input;
}

/** The title alone. */
export function newTitle(heading, title) {
  const input = titleBox(title);
  const read = () => input.value.trim() !== title && input.value.trim();
  return ask(heading, field(t("themes.name"), input), t("themes.rename"), read);
}

/** The themes of its own group are listed first. */
export function mergeOf(theme, { themes }) {
  const isNear = ({ group }) => Number(group === theme.group);
  const others = themes.filter(({ id }) => id !== theme.id).sort((a, b) => isNear(b) - isNear(a));
  const boxes = others.map(({ id }) => h(`input#merge-${id}`, { type: "checkbox" }));
  const row = ({ title, size }, at) =>
    h("label.switch", boxes[at], h("span", title), h("span.quiet", number(size)));
  const title = titleBox(theme.title);
  const fields = [
    field(t("themes.mergedName"), title),
    h("fieldset", h("legend.quiet", t("themes.mergeWith")), others.map(row)),
  ];
  return ask(t("themes.merging", { title: theme.title }), fields, t("code.merge"), () => ({
    ids: others.filter((_, at) => boxes[at].checked).map(({ id }) => id),
    into: theme.id,
    title: title.value,
  }));
}

export function moveOf(theme, { groups, themes }) {
  const inUse = groups.filter(({ id, label }) => label || themes.some(({ group }) => group === id));
  const places = inUse.map(({ id, title }) => [id, title]);
  const title = titleBox("");
  const naming = field(t("themes.name"), title);
  const onchange = () => (naming.hidden = title.disabled = menu.value !== "new");
  const choices = options([...places, ["", t("themes.noGroup")], ["new", t("themes.newGroup")]]);
  const menu = h("select#theme-group", { onchange }, choices);
  menu.value = theme.group ?? "";
  onchange();
  const read = () =>
    title.disabled ? { group: Number(menu.value) || null } : { title: title.value };
  const fields = [field(t("themes.group"), menu), naming];
  const heading = t("themes.moving", { title: theme.title });
  return ask(heading, fields, t("themes.move"), () => ({ id: theme.id, ...read() }));
}

/** `n` themes were found, perhaps with the encoder `used`. */
export function howToFind(n, used, { encoder, download_mb: size }) {
  const limits = { type: "number", min: 2, max: MOST_THEMES, placeholder: t("themes.automatic") };
  const count = h("input#theme-count", limits);
  const offer = (id, words, to) => {
    const onclick = () => (count.value = Math.min(MOST_THEMES, Math.max(2, to)));
    return h(`button#${id}`, { type: "button", onclick }, words);
  };
  const box = h("input#theme-encoder", { type: "checkbox", checked: Boolean(used) && !size });
  const name = encoder && shortName(encoder);
  const using = size ? t("themes.withDownload", { name, size }) : t("themes.withEncoder", { name });
  const fields = [
    h("p.quiet", t("themes.againMeans")),
    h(
      "div.line",
      field(t("themes.howMany"), count),
      offer("themes-fewer", t("themes.fewer"), Math.floor(n / STEP)),
      offer("themes-more", t("themes.more"), Math.ceil(n * STEP)),
    ),
    encoder && h("label.switch", box, using),
  ];
  const read = () => ({ themes: Number(count.value) || null, encoder: box.checked });
  return ask(t("themes.again"), fields, t("themes.find"), read);
}

/** `lang` is the language that the project is to get, if any. */
export async function confirmAdoption(n, isFirst, lang) {
  const said = [
    t("themes.adoptMeans"),
    !isFirst && t("themes.adoptLater"),
    lang && t("themes.adoptLanguage", { language: languageName(lang) }),
    t("themes.adoptUndo"),
  ];
  const content = h(
    "div#adopting",
    said.filter(Boolean).map((sentence) => h("p", sentence)),
  );
  const choices = { no: t("dialog.cancel"), adopt: t("themes.adopt", { n }) };
  return (await choose(t("themes.adopt", { n }), content, choices)) === "adopt";
}
