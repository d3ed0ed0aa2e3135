// How far the rows have come, and what is going on in the background.

import { fill, h, isStale } from "../dom.js";
import { badge, sized } from "../parts.js";
import { percent, t } from "../words.js";
import { project } from "./state.js";

export const SOURCES = ["person", "model", "open"];

/** The figures beside it say the same, so screen readers pass over it. */
export const sourceBar = (counts, total) =>
  h(
    "span.bar",
    ["person", "model"].map((source) => sized(`span.${source}`, counts[source] / (total || 1))),
  );

/** Rounded down, so that 100% means that no row is open. */
export const shareCoded = (counts, total) =>
  percent(Math.floor((100 * (total - counts.open)) / (total || 1)) / 100);

export function showSummary(parent) {
  const { rows, queue, job, problem, isOffline } = project;
  if (!isStale(parent, [rows, queue, job, problem, isOffline])) return;
  const done = job?.kind === "scoring" && job.total > 0 && ` ${percent(job.done / job.total)}`;
  fill(
    parent,
    isOffline && badge(t("summary.offline"), "fault"),
    job && h("span.badge.model#job", h("span.spinner"), t(`job.${job.kind}`), done),
    problem && !job && h("a.badge.fault", { href: "#overview" }, t("summary.problem")),
    rows.total > 0 && [
      h("span#count", t("summary.queue", { n: queue })),
      sourceBar(rows, rows.total),
    ],
  );
}

export const problemNotice = () =>
  project.problem && h("p.notice.fault#job-problem", t("job.failed", { cause: project.problem }));
