// Small pieces that several screens use.

import { h } from "./dom.js";
import { t } from "./words.js";

export const key = (name) => h("kbd", { "aria-hidden": "true" }, name);

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const named = ({ label, title }) =>
  h("span.named", h("b.code", label), " ", h("span.title", title));

/** The first `most` of the labels, each drawn by `draw`, and how many are left. */
export const someOf = (labels, most, draw) => [
  labels.slice(0, most).map(draw),
  labels.length > most && h("span.quiet", t("label.more", { n: labels.length - most })),
];

export const labelList = (labels, most = Infinity) =>
  labels.length ? someOf(labels, most, named) : h("span.quiet", t("label.none"));

export const codesOf = (labels) => labels.join(", ") || t("label.none");

export const field = (name, control) => h("label.field", h("span", name), control);

export const options = (pairs) => pairs.map(([value, name]) => h("option", { value }, name));

/** An element that is `share` of its parent's width. */
export function sized(selector, share) {
  const made = h(selector);
  made.style.width = `${100 * share}%`;
  return made;
}

export const table = (columns, rows) =>
  h(
    "table",
    h(
      "thead",
      h(
        "tr",
        columns.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h("tbody", rows),
  );

export const emptyScreen = (isDone, heading, ...rest) =>
  h(
    "section.card#finished",
    isDone && h("img", { src: "icon.svg", alt: "", width: 56, height: 56 }),
    h("h2", heading),
    rest,
  );
