// A text with the model's suggestions, as a document for the coding screen.

import { get, post } from "../api.js";
import { NUMBERED } from "../coding/choices.js";
import { firstTicks } from "../coding/coder.js";
import { model } from "../model.js";
import { badge, codesOf } from "../parts.js";
import { t } from "../words.js";

const MOST_SUGGESTIONS = 100;
const TITLES_AT_ONCE = 100;

/** The record for a text, with enough suggestions to cover all of its labels. */
export async function predict(text, fields, top = NUMBERED) {
  const request = { texts: [text], fields: [fields], top, explain: model.can_explain };
  const [record] = (await post("predict", request)).predictions;
  const wanted = Math.min(record.labels.length + 2, MOST_SUGGESTIONS);
  return wanted > top ? predict(text, fields, wanted) : record;
}

/** What a person has `confirmed` for the text is ticked, and else the model's answer. */
export async function documentOf(text, record, confirmed) {
  const { suggestions, confidence, reason, because, fallback } = record;
  const labels = await titled(confirmed ?? record.labels, suggestions);
  if (confirmed) {
    const notice = t("serve.savedBefore", { labels: codesOf(confirmed) });
    return { text, suggestions, labels, notice, badges: badge(t("serve.confirmed"), "good") };
  }
  const doc = { text, suggestions, labels, confidence, reason, because, fallback };
  const badges = record.status === "accept" && badge(t("serve.accepted"), "model");
  return { ...doc, badges, labels: firstTicks(doc) };
}

async function titled(labels, suggestions) {
  const titles = new Map(suggestions.map(({ label, title }) => [label, title]));
  const unknown = labels.filter((label) => !titles.has(label));
  while (unknown.length) {
    const { codes } = await get("codes", { label: unknown.splice(0, TITLES_AT_ONCE) });
    for (const { label, title } of codes) titles.set(label, title);
  }
  return labels.map((label) => ({ label, title: titles.get(label) }));
}
