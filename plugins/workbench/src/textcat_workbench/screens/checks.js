// How right the model's accepted rows have turned out, against what it promised.

import { h } from "../dom.js";
import { badge, sized } from "../parts.js";
import { percent, t } from "../words.js";
import { isLead } from "./person.js";

/** The open batches together. */
export function checksCard(project, files) {
  const { checked, right, low, high, target, missed } = project.checks;
  const card = (...content) => h("section.card.padded#checks", content);
  const heading = h("h2", t("checks.heading"));
  if (!checked) return card(heading, h("p.quiet", whyNone(project, files)));
  const range = sized("span.range", high - low);
  range.style.left = `${100 * low}%`;
  return card(
    h("div.line", heading, verdict(project.checks)),
    h("p", h("b.figure", percent(right / checked)), " ", t("checks.right", { right, n: checked })),
    h("div.scale", range, target && sized("span.target", target)),
    h(
      "p.quiet",
      t("checks.range", { low: percent(low), high: percent(high) }),
      target && ` ${t("checks.target", { target: percent(target) })}`,
    ),
    missed && h("p", t("checks.seeBatch")),
  );
}

export function checksOfBatch({ checks, closed_at: closedAt }) {
  const { drawn, checked, right, missed } = checks;
  if (!drawn) return h("span.quiet", "–");
  const n = drawn - checked;
  const counts = [
    checked > 0 && t("checks.rightOf", { right, n: checked }),
    n > 0 && !missed && (closedAt ? t("checks.neverMade", { n }) : t("checks.waiting", { n })),
  ];
  const remark = h("span.remark", counts.filter(Boolean).join(", "));
  return h("span.lines", checked ? verdict(checks) : badge(t("checks.unchecked")), remark);
}

/** What has happened to the rows of a batch whose checks have failed. */
export function missedNotice({ id, open, closed_at: closedAt, checks: { model, target } }) {
  const said = [
    t("checks.missedMeans", { model: String(model), target: percent(target) }),
    !open && t("checks.recoded"),
    open > 0 && !closedAt && (isLead() ? t("checks.advice") : t("checks.adviceForCoder")),
  ];
  return h(`p.notice.${open ? "fault" : "plain"}#missed-${id}`, said.filter(Boolean).join(" "));
}

function verdict({ low, target, missed }) {
  if (missed) return badge(t("checks.missed"), "fault");
  return target && (low >= target ? badge(t("checks.met"), "good") : badge(t("checks.undecided")));
}

function whyNone({ checks: { target, drawn }, job }, files) {
  const open = files.filter((file) => file.kind === "batch" && !file.closed_at);
  if (!open.length) return t("checks.allClosed");
  if (target && drawn) return t("checks.none", { target: percent(target) });
  if (job) return t("checks.wait");
  if (open.some((file) => file.model)) return t("checks.noneDrawn");
  return [t("checks.nothingAccepted"), isLead() && ` ${t("checks.askForLess")}`];
}
