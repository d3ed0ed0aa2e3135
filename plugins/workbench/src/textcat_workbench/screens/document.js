// The server's document as the coding screen takes it.

import { firstTicks } from "../coding/coder.js";
import { h } from "../dom.js";
import { badge } from "../parts.js";
import { t } from "../words.js";
import { codingsOf, detailsOf, remarksOn, rowName } from "./details.js";

export const draftKey = ({ id, version, text }) =>
  JSON.stringify([id, version, text.slice(0, 100)]);

/** `take(labels)` ticks those alone. */
export function shown(doc, take) {
  const { source, reason, rows, lost } = doc;
  const isModels = ["model", "open"].includes(source) && !lost.length && reason !== "empty";
  const task = doc.task !== "second" && doc.task;
  const tone = source === "model" ? "model" : "good";
  const state = source !== "open" && !reason && badge(t(`source.${doc.basis ?? source}`), tone);
  return {
    ...doc,
    labels: reason === "empty" && source === "open" ? [] : firstTicks(doc),
    suggestions: doc.suggestions.map((s) => ({ ...s, tag: s.candidate && t("review.candidate") })),
    ...(!isModels && { confidence: null, fallback: null, because: null }),
    caution: doc.blind && source === "open" && t("review.nothingTicked"),
    ...(task && doc.codings.length > 0 && toSettle(doc)),
    isLocked: doc.closed,
    heading: rowName(doc.first_row),
    draft: draftKey(doc),
    badges: [
      rows > 1 && h("span.badge.plain#equal", t("review.equal", { n: rows })),
      task ? badge(t(`task.${task}`), "caution") : state,
    ],
    remark: [
      task && h("p.quiet#task", t(`taskMeans.${task}`)),
      task && doc.codings.length > 0 && codingsOf(doc, take),
      remarksOn(doc),
    ],
    details: detailsOf(doc),
  };
}

/** The coders' labels come first, each with who gave it. Those that both gave are ticked. */
function toSettle({ codings, suggestions }) {
  const given = new Map(codings.flatMap(({ labels }) => labels.map((each) => [each.label, each])));
  const givers = (label) =>
    codings.filter(({ labels }) => labels.some((each) => each.label === label));
  const tagged = [...given.values()].map((each) => {
    const [first, second] = givers(each.label);
    return { ...each, tag: !second && first.who };
  });
  return {
    caution: t("settling.untouched"),
    labels: tagged.filter(({ tag }) => !tag),
    suggestions: [...tagged, ...suggestions.filter(({ label }) => !given.has(label))],
  };
}
