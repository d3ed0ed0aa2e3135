// Where a document comes from, what has been done to it, and the other rows that have its text.

import { h } from "../dom.js";
import { codesOf, named, table } from "../parts.js";
import { t, when } from "../words.js";

const eventOf = ({ action, labels, who }) =>
  t(`event.${action}`, { who, labels: codesOf(labels ?? []) });

export const lastChange = ({ history: [last], reused_from: reused }) => {
  if (reused) return `${reuseOf(reused)}.`;
  return last ? `${eventOf(last)} (${when(last.at)}).` : "";
};

/** As a spreadsheet program numbers it, which groups no digits. */
export const rowName = ({ line, file }) => t("review.row", { row: String(line), file });

const reuseOf = ({ action, who }) =>
  action === "import" ? t("review.reusedFile") : t("review.reused", { who });

/** Where its labels come from, and those that it can no longer have. */
export function remarksOn({ reused_from: from, lost, source }) {
  const link = from?.document && h("a", { href: `#review/${from.document}` }, rowName(from));
  return [
    source === "same-text" &&
      from &&
      h("p#reused", reuseOf(from), ": ", link || t("review.removedRow")),
    lost.length > 0 && h("p#lost", h("span.quiet", t("review.lost")), lost.map(named)),
  ];
}

/** The two answers that a lead is to settle; `take` ticks one of them. */
export const codingsOf = ({ codings }, take) =>
  h(
    "div#codings",
    codings.map(({ who, labels }) =>
      h(
        "button.small",
        { title: t("settling.take", { who }), onclick: () => take(labels) },
        h("b", who),
        codesOf(labels.map(({ label }) => label)),
      ),
    ),
  );

const commentOf = ({ who, at, text, refers }) =>
  h(
    "li",
    h("span", h("b", refers ? t("comment.referredBy", { who }) : who), " ", text),
    h("time.quiet", { datetime: at }, when(at)),
  );

export function detailsOf(doc) {
  const { first_row: row, history, others, rows, comments } = doc;
  const cells = row.cells.map(([name, cell]) => h("div", h("dt", name), h("dd", cell)));
  const events = history.map((event) =>
    h(
      "li",
      h("span", eventOf(event)),
      " ",
      h("time.quiet", { datetime: event.at }, when(event.at)),
    ),
  );
  if (![cells, events, others, comments].some((list) => list.length)) return null;
  const alike = { n: rows - 1, shown: others.length };
  return h(
    "div.scrolls#details",
    { tabindex: 0, role: "group", "aria-label": t("history.details") },
    comments.length > 0 && [
      h("h3", t("comment.heading")),
      h("ul#comments", comments.map(commentOf)),
    ],
    events.length > 0 &&
      doc.task !== "dispute" && [h("h3", t("history.heading")), h("ul#history", events)],
    cells.length > 0 && [h("h3", t("history.cells")), h("dl#cells", cells)],
    others.length > 0 && [
      h("h3", alike.n > alike.shown ? t("others.some", alike) : t("others.all", alike)),
      h("div#others", tableOf(others, row)),
    ],
  );
}

/** Only the columns in which a row differs from this one, since those can tell them apart. */
function tableOf(others, own) {
  const [mine, ...theirs] = [own, ...others].map(({ cells }) => new Map(cells));
  const names = [...new Set(theirs.flatMap((cells) => [...cells.keys()]))].filter((name) =>
    theirs.some((cells) => cells.get(name) !== mine.get(name)),
  );
  const isCoded = others.some(({ source }) => !["open", "model"].includes(source));
  const line = (other, at) => {
    const link = { href: `#review/${other.document}`, title: rowName(other) };
    const place = other.file === own.file ? other.line : `${other.line} · ${other.file}`;
    const codes = other.source !== "open" && codesOf(other.labels.map(({ label }) => label));
    const cell = (text) => h("td", { title: text }, text);
    return h(
      "tr",
      h("td", h("a", link, String(place))),
      isCoded && h("td.codes", { title: codes }, codes),
      names.map((name) => cell(theirs[at].get(name))),
    );
  };
  return table([t("rows.row"), ...(isCoded ? [t("rows.labels")] : []), ...names], others.map(line));
}
