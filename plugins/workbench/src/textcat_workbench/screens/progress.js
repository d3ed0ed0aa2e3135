// How far the rows have come, and what is going on in the background.

import { fill, h, isStale } from "../dom.js";
import { badge, sized } from "../parts.js";
import { percent, t } from "../words.js";
import { project } from "./state.js";

export const SOURCES = ["person", "file", "same-text", "model", "open"];

const totalOf = (sources) => SOURCES.reduce((sum, source) => sum + sources[source], 0);

/** The figures beside it say the same, so screen readers pass over it. */
export const sourceBar = (sources) =>
  h(
    "span.bar",
    SOURCES.slice(0, -1).map((source) =>
      sized(`span.${source}`, sources[source] / (totalOf(sources) || 1)),
    ),
  );

/** Of a batch or the project. Rounded down, so that 100% means that every row has a code. */
export function shareCoded({ sources, no_code: noCode }) {
  const total = totalOf(sources);
  return percent(Math.floor((100 * (total - sources.open - noCode)) / (total || 1)) / 100);
}

export function showSummary(parent) {
  const { labels, rows, sources, queue, job, problem, isOffline } = project;
  if (!isStale(parent, [labels, sources, queue, job, problem, isOffline])) return;
  const done = job?.kind === "scoring" && job.total > 0 && ` ${percent(job.done / job.total)}`;
  fill(
    parent,
    isOffline && badge(t("summary.offline"), "fault"),
    job && h("span.badge.model#job", h("span.spinner"), t(`job.${job.kind}`), done),
    problem && !job && h("a.badge.fault", { href: "#overview" }, t("summary.problem")),
    rows.total > 0 &&
      labels > 0 && [h("span#count", t("summary.queue", { n: queue })), sourceBar(sources)],
  );
}

export const problemNotice = () =>
  project.problem && h("p.notice.fault#job-problem", t("job.failed", { cause: project.problem }));
