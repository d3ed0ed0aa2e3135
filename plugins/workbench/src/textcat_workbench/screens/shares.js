// The table of the Results screen: a line for each code, which opens to its texts.

import { h } from "../dom.js";
import { badge, named, sized } from "../parts.js";
import { number, percent, t } from "../words.js";

/** A share in percentage points, with one decimal. */
export const points = (share) => percent(share, 1).replace(/\s?%/, "");

const signedPoints = (change) =>
  (Math.abs(change) < 0.0005 ? "" : change > 0 ? "+" : "−") + points(Math.abs(change));

function interval({ low, high }) {
  if (low === null) return "";
  return low === high ? t("results.exact") : `${points(low)}–${percent(high, 1)}`;
}

const rowsAt = ({ weight }, share) => number(Math.round(share * weight));

const rowsBetween = (part, { low, high }) =>
  low === high ? "" : `${rowsAt(part, low)}–${rowsAt(part, high)}`;

export function sharesTable(found, question) {
  const { overall, groups, changes, unlisted } = found;
  const moves = new Map(changes.map((each) => [JSON.stringify([each.group, each.label]), each]));
  const moveOf = (part, { label }) => moves.get(JSON.stringify([part.group, label]));
  const layout = groups.length ? crossed(found, moveOf) : plain(found, question, moveOf);
  const width = layout.columns.length + 1;
  const lines = overall.counts.map((count, at) => {
    const opened = h("tr.opened", { hidden: true });
    const onclick = () => {
      if (!opened.firstChild) {
        const more = [layout.opened?.(at), examples(count, overall, question)];
        opened.append(h("td", { colspan: width }, h("div", more)));
      }
      button.ariaExpanded = !(opened.hidden = !opened.hidden);
    };
    const button = h("button.bare", { "aria-expanded": "false", onclick }, named(shown(count)));
    button.style.marginLeft = `${16 * (count.level - 1)}px`;
    const name = h("th", { scope: "row" }, button);
    return [h("tr", { "data-label": count.label }, name, layout.cells(at)), opened];
  });
  const heading = h("tr", h("th", { scope: "col" }, t("results.code")), layout.columns);
  const rest = unlisted > 0 && ` ${t("results.unlisted", { n: unlisted })}`;
  return [
    h(groups.length ? "table.crossed" : "table", h("thead", heading), h("tbody", lines)),
    h("p.quiet.legend", t("results.legend"), rest),
  ];
}

const shown = ({ label, title }) => ({ label, title: title === label ? "" : title });

const column = (...words) => h("th.n", { scope: "col" }, words);

function plain({ overall, changes }, question, moveOf) {
  const scale = scaleOf(overall.counts);
  const columns = [
    h("td"),
    column(t("results.share")),
    column(overall.corrected && t("results.interval")),
    column(question.weight_column ? t("results.weighted") : t("results.rows")),
    column(overall.corrected && t("results.interval")),
    ...(changes.length ? [column(t("results.change"))] : []),
  ];
  const cells = (at) => {
    const count = overall.counts[at];
    return [
      h("td.graph", bar(count, scale)),
      h("td.n", h("b", percent(count.share, 1))),
      h("td.n.quiet", interval(count)),
      h("td.n", rowsAt(overall, count.share)),
      h("td.n.quiet", rowsBetween(overall, count)),
      changes.length > 0 && h("td.n", moved(moveOf(overall, count))),
    ];
  };
  return { columns, cells };
}

function crossed({ overall, groups }, moveOf) {
  const parts = [overall, ...groups];
  const nameOf = ({ group }) => (group === null ? t("results.all") : group || t("results.blank"));
  const columns = parts.map((part) =>
    column(h("b", nameOf(part)), h("small", t("results.groupBasis", part))),
  );
  const cells = (at) =>
    parts.map((part) => {
      const count = part.counts[at];
      const range = h("small", interval(count) || t("results.uncorrected"));
      return h("td.n", h("b", percent(count.share, 1)), range, moved(moveOf(part, count)));
    });
  const opened = (at) => {
    const scale = scaleOf(groups.map((part) => part.counts[at]));
    const line = (part) => [
      h("span", nameOf(part)),
      bar(part.counts[at], scale),
      h("span.n", percent(part.counts[at].share, 1)),
      h("span.n", rowsAt(part, part.counts[at].share)),
      h("span.quiet", rowsBetween(part, part.counts[at])),
    ];
    return h("div.groups", groups.map(line));
  };
  return { columns, cells, opened };
}

const scaleOf = (counts) => Math.max(0.01, ...counts.map(({ share, high }) => high ?? share));

function bar({ share, low, high }, scale) {
  const whisker = low !== null && high > low && sized("span.whisker", (high - low) / scale);
  if (whisker) whisker.style.left = `${(100 * low) / scale}%`;
  const filled = sized(low === null ? "span.share.guess" : "span.share", share / scale);
  return h("span.plot", { "aria-hidden": "true" }, filled, whisker);
}

/** It stands out where its interval leaves out zero. */
function moved(move) {
  if (!move) return null;
  const { change, low, high } = move;
  const ends = low !== null && { low: signedPoints(low), high: signedPoints(high) };
  const isClear = ends && (low > 0 || high < 0);
  return h(
    "span.move",
    badge(signedPoints(change), isClear ? "model" : "plain"),
    h("span.quiet", ends ? t("results.to", ends) : t("results.uncorrected")),
  );
}

function examples(count, { sampled }, { file = "" }) {
  const tag = (source) => badge(t(`source.${source}`), source === "model" ? "model" : "good");
  const texts = Object.entries(count.examples).flatMap(([source, own]) =>
    own.map((text) => h("li", tag(source), text)),
  );
  const alone = { share: percent(count.model_share, 1), n: count.in_sample, sampled };
  const href = `#rows/${new URLSearchParams({ label: count.label, file })}`;
  return [
    h("ul", texts),
    h(
      "p.quiet",
      sampled > 0 && `${t("results.alone", alone)} `,
      h("a", { href }, t("results.allRows")),
    ),
  ];
}
