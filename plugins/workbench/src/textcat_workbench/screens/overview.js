// The first screen: what to do next, the progress, and the files.

import { get } from "../api.js";
import { fill, h, isStale } from "../dom.js";
import { number, t } from "../words.js";
import { checksCard } from "./checks.js";
import { batchesCard, trainingCard } from "./files.js";
import { LiveScreen } from "./live.js";
import { isLead } from "./person.js";
import { SOURCES, problemNotice, shareCoded, sourceBar } from "./progress.js";
import { project } from "./state.js";
import { themesCard } from "./themes/screen.js";

export class Overview extends LiveScreen {
  title = t("overview.title");
  element = h("div.page#overview");

  constructor(upload) {
    super();
    this.upload = upload;
  }

  async draw() {
    const { files } = await get("project/files");
    if (!isStale(this.element, [files, { ...project, job: project.job?.kind }])) return;
    const add = (kind) => this.upload && this.upload.button(kind);
    const canLearn = project.ready || files.some(({ kind }) => kind !== "batch");
    const hasStarted = canLearn && project.rows.total > 0;
    fill(
      this.element,
      problemNotice(),
      isLead() && project.proposals > 0 && proposalsNotice(),
      themesCard(),
      hasStarted && h("div.pair", progressCard(), checksCard(project, files)),
      !hasStarted && (isLead() ? steps(canLearn) : waiting()),
      canLearn
        ? [batchesCard(files, add), trainingCard(files, add)]
        : [trainingCard(files, add), batchesCard(files, add)],
    );
  }
}

const proposalsNotice = () =>
  h(
    "a.notice.caution#to-proposals",
    { href: "#codes/proposals" },
    t("overview.proposals", { n: project.proposals }),
  );

const waiting = () =>
  h("section.card.padded#steps", h("h2", t("step.waiting")), h("p.quiet", t("step.waitingHow")));

function progressCard() {
  const { rows, sources, no_code: noCode, queue, coders } = project;
  const count = (source) =>
    h(
      `a.count#count-${source}`,
      { href: `#rows/${source}` },
      h("b.figure", number(sources[source])),
      h("span", h(`span.dot.${source}`), t(`source.${source}`)),
    );
  const coded = t("overview.coded", { share: shareCoded(project), n: rows.total });
  const review = h(
    "a.button.primary#to-review",
    { href: "#review" },
    t("overview.review", { n: queue }),
  );
  return h(
    "section.card.padded#progress",
    h("div.line", h("h2", coded), queue > 0 && review),
    sourceBar(sources),
    h("div.counts", SOURCES.map(count)),
    noCode > 0 &&
      h("a.quiet#count-no-code", { href: "#rows/no-code" }, t("overview.noCode", { n: noCode })),
    coders.length > 0 && h("p.quiet", t("overview.coders", { names: coders.join(", ") })),
  );
}

function steps(canLearn) {
  const done = { teach: canLearn, add: project.rows.total > 0, review: false };
  const step = ([name, isDone]) =>
    h(
      isDone ? "li.done" : "li",
      h("b", t(`step.${name}`), isDone && h("span.unseen", ` (${t("step.done")})`)),
      h("span.quiet", t(`step.${name}How`)),
    );
  return h(
    "section.card.padded#steps",
    h("h2", t("step.heading")),
    h("ol", Object.entries(done).map(step)),
  );
}
