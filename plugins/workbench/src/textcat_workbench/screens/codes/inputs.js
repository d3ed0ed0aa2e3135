// The controls that name a code.

import { get } from "../../api.js";
import { fill, h, latest } from "../../dom.js";
import { options } from "../../parts.js";
import { t } from "../../words.js";

const OFFERED = 12;

/** The codes in a box that takes several. */
export const codesIn = (text) =>
  text
    .split(";")
    .map((each) => each.trim())
    .filter(Boolean);

/** A datalist, whose `offer(text)` lists the codes that match the last of those typed. */
export function codeOffers(id, find = matches) {
  const list = h(`datalist#${id}`);
  const read = latest(find);
  list.offer = async (text) => {
    const start = text.slice(0, text.lastIndexOf(";") + 1);
    const found = await read(text.slice(start.length).trim()).catch(() => []);
    if (found) fill(list, options(found.map(({ label, title }) => [start + label, title])));
  };
  return list;
}

export const matches = async (q) => (q ? (await get("codes", { q, limit: OFFERED })).codes : []);

/** A box for one code. The title stands under it, so that a slip of the finger shows. */
export function codeField(id, name, { value, required = true, mayBeNew = false }) {
  const offers = codeOffers(`${id}-offers`);
  const title = h("span.path");
  const lookUp = latest((label) => get("codes", { label }));
  const describe = async () => {
    const label = input.value.trim();
    title.textContent = "";
    const found = label && (await lookUp(label).catch(() => null));
    if (!found || label !== input.value.trim()) return;
    title.textContent = found.codes[0]?.title ?? (mayBeNew ? t("code.isNew") : t("code.isUnknown"));
  };
  const oninput = () => Promise.all([offers.offer(input.value), describe()]);
  const attributes = { value, required, list: offers.id, autocomplete: "off", oninput };
  const input = h(`input#${id}`, attributes);
  describe();
  const element = h("div.field", h("label.field", h("span", name), input), title, offers);
  return { element, read: () => input.value.trim() };
}

/** Rows of a form that `row(n)` makes: `least` at first, and one more at each click. */
export function growing(least, row, more) {
  const rows = Array.from({ length: least }, (_, n) => row(n));
  const list = h(
    "div.rows",
    rows.map(({ element }) => element),
  );
  const onclick = () => {
    rows.push(row(rows.length));
    list.append(rows.at(-1).element);
    list.lastChild.querySelector("input").focus();
  };
  const button = h("button.small#change-more", { type: "button", onclick }, more);
  return { element: [list, button], read: () => rows.map((each) => each.read()) };
}
