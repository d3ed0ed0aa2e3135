// What a file's preview has found, so that a wrong separator or header shows before it is added.

import { h } from "../dom.js";
import { named } from "../parts.js";
import { number, t } from "../words.js";

const chip = (each) =>
  h("span.badge.plain", named(each), each.rows > 0 && h("span", `× ${number(each.rows)}`));

export function summaryOf({ rows, labels, levels, some, edition }) {
  const counts = [
    !levels && t("upload.foundRows", { n: rows }),
    labels && t("upload.foundLabels", { n: labels }),
    levels && t("upload.foundLevels", { n: levels }),
  ];
  return h(
    "div#found",
    { role: "status" },
    h("b", counts.filter(Boolean).join(", ")),
    edition ? t("edition.replaces") : [some.map(chip), labels > some.length && "…"],
  );
}

/** The labels that the code list lacks, and what becomes of their rows. */
export const unknownOf = ({ count, labels }, kind) =>
  count > 0 &&
  h(
    "div.notice.caution#unknown",
    h("b", t("upload.unknown", { n: count })),
    ` ${kind === "batch" ? t("upload.unknownQueued") : t("upload.unknownLeftOut")} `,
    h("span.chips", labels.map(chip), count > labels.length && "…"),
  );

export const warningsOf = (warnings) =>
  warnings.length > 0 &&
  h(
    "ul.notice.caution#warnings",
    { tabindex: 0, "aria-label": t("upload.warnings") },
    warnings.map((warning) => h("li", warning)),
  );
