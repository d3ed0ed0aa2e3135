// How right the model's accepted rows have turned out, against what it promised.

import { h } from "../dom.js";
import { badge, sized } from "../parts.js";
import { percent, t } from "../words.js";

export function checksCard(project) {
  const { checked, right, low, high, target } = project.checks;
  const heading = h("h2", t("checks.heading"));
  if (!checked) return h("section.card.padded#checks", heading, h("p.quiet", whyNone(project)));
  const range = sized("span.range", high - low);
  range.style.left = `${100 * low}%`;
  return h(
    "section.card.padded#checks",
    h("div.line", heading, target && verdict(low, high, target)),
    h("p", h("b.figure", percent(right / checked)), " ", t("checks.right", { right, n: checked })),
    h("div.scale", range, target && sized("span.target", target)),
    h(
      "p.quiet",
      t("checks.range", { low: percent(low), high: percent(high) }),
      target && ` ${t("checks.target", { target: percent(target) })}`,
    ),
    high < target && h("p", t("checks.advice")),
  );
}

function verdict(low, high, target) {
  if (high < target) return badge(t("checks.missed"), "fault");
  return low >= target ? badge(t("checks.met"), "good") : badge(t("checks.undecided"));
}

function whyNone({ checks: { target }, rows, job }) {
  if (target && rows.model) return t("checks.none", { target: percent(target) });
  return job ? t("checks.wait") : t("checks.nothingAccepted");
}
