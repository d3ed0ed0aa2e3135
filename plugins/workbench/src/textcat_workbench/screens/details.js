// Where a document comes from, what has been done to it, and two answers that collide.

import { choose } from "../dialogs.js";
import { h } from "../dom.js";
import { codesOf, labelList } from "../parts.js";
import { t, when } from "../words.js";

const eventOf = ({ action, labels, who }) =>
  t(`event.${action}`, { who, labels: codesOf(labels ?? []) });

export function detailsOf({ first_row: row, history }) {
  const cells = row?.cells.map(([name, cell]) => h("div", h("dt", name), h("dd", cell))) ?? [];
  const events = history.map((event) =>
    h(
      "li",
      h("span", eventOf(event)),
      " ",
      h("time.quiet", { datetime: event.at }, when(event.at)),
    ),
  );
  if (!cells.length && !events.length) return null;
  return h(
    "div.scrolls#details",
    { tabindex: 0, role: "group", "aria-label": t("history.details") },
    events.length > 0 && [h("h3", t("history.heading")), h("ul#history", events)],
    cells.length > 0 && [h("h3", t("history.cells")), h("dl#cells", cells)],
  );
}

export const lastChange = ({ history: [last] }) =>
  last ? `${eventOf(last)} (${when(last.at)}).` : "";

/** Gives "mine", "theirs", or "" to look at the document as it now stands. */
export function settleConflict(theirs, mine) {
  const side = (heading, labels) => h("div.lines", h("h3", heading), labelList(labels));
  const stands = theirs.source === "open" ? [] : theirs.labels;
  const content = h(
    "div#conflict",
    h("p", lastChange(theirs), " ", t("conflict.remark")),
    h("div.sides", side(t("conflict.theirs"), stands), side(t("conflict.mine"), mine)),
  );
  const choices = { mine: t("conflict.replace"), theirs: t("conflict.keep") };
  return choose(t("conflict.heading"), content, choices);
}
