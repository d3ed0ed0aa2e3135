// The models so far: training another, how each did, and going back to one.

import { get, post } from "../api.js";
import { fill, h, isStale } from "../dom.js";
import { readModel } from "../model.js";
import { badge, table } from "../parts.js";
import { act, speak, tell } from "../shell.js";
import { number, percent, t, when } from "../words.js";
import { LiveScreen } from "./live.js";
import { signed } from "./person.js";
import { problemNotice } from "./progress.js";
import { Settings } from "./settings.js";
import { project, refresh } from "./state.js";

export class Models extends LiveScreen {
  title = t("models.title");
  element = h("div.page#models");
  settings = new Settings();

  async draw() {
    const { models, options } = await get("project/models");
    const { job, new_decisions: n, problem } = project;
    if (!isStale(this.element, [models, options, job?.kind, n, problem])) return;
    const columns = ["model", "documents", "accepts", "first", "f1", "heldOut", "use"].map((name) =>
      t(`models.${name}`),
    );
    const train = async () => {
      await retrain(this.settings.chosen);
      this.settings.changed = {};
    };
    const training = { disabled: job?.kind === "training", onclick: () => act(train) };
    const kinds = new Set(models.flatMap(comparisons).map(({ on }) => on));
    fill(
      this.element,
      problemNotice(),
      h(
        "section.card.padded",
        h(
          "div.line",
          h("h2", t("models.fresh", { n })),
          h("button.primary#retrain", training, t("models.retrain")),
        ),
        h("p.quiet", t("models.retrainMeans")),
        this.settings.draw(options),
      ),
      noticeOf(models, job),
      models.length > 0 &&
        h(
          "section.card.padded",
          table(columns, models.map(row)),
          kinds.size > 0 && h("p.quiet", t("models.figuresMean")),
          [...kinds].map((on) => h("p.quiet", t(`onMeans.${on}`))),
        ),
    );
  }
}

export async function retrain(options) {
  await post("project/models", { ...signed(), options });
  speak(t("models.started"));
  await refresh();
}

async function use(id) {
  await post(`project/models/${id}/use`, signed());
  tell(t("models.nowInUse", { id }));
  await readModel();
  await refresh();
}

function noticeOf(models, job) {
  const notice = (text) => h("p.notice.caution#model-notice", text);
  const { id, in_use: isInUse, set_aside: reason } = models[0] ?? {};
  if (models.some((model) => model.in_use && model.withdrawn))
    return notice(t("models.noneUsable"));
  if (isInUse || !reason || job) return null;
  return notice(`${t("models.passedOver", { id })} ${t(`aside.${reason}`)}`);
}

/** A model of an earlier release was compared on new examples alone. */
const comparisons = ({ figures }) =>
  figures ? [{ on: "new", ...figures }, ...(figures.also ?? [])] : [];

function row(model) {
  const { id, origin, created_by: who, created_at: at, documents, accepts } = model;
  const name = `${t("models.number", { id })} · ${t(`origin.${origin}`)}`;
  const reason = model.withdrawn ? "withdrawn" : !model.in_use && model.set_aside;
  const compared = comparisons(model);
  const lines = (line) => h("td", compared.length ? compared.map((c) => h("div", line(c))) : "–");
  return h(
    `tr#model-${id}`,
    h(
      "th",
      { scope: "row" },
      h(
        "span.lines",
        name,
        h("span.remark", `${who}, ${when(at)}`),
        reason && h("span.remark.aside", t(`aside.${reason}`)),
      ),
    ),
    h("td", number(documents)),
    h("td", accepts === null ? "–" : percent(accepts)),
    ["first", "f1"].map((figure) => lines((figures) => change(figures, figure))),
    lines(({ on, documents: n }) => t(`on.${on}`, { n })),
    h("td", state(model)),
  );
}

function state({ id, in_use: isInUse, withdrawn }) {
  if (withdrawn) return badge(t("models.withdrawn"), "caution");
  if (isInUse) return badge(t("models.inUse"), "good");
  const onclick = () => act(() => use(id));
  return h(`button.small#use-${id}`, { onclick }, t("models.useThis", { id }));
}

/** In colour only where so few documents can show a difference. */
function change(figures, name) {
  const [before, after] = [figures.before[name], figures.after[name]];
  const isClear = Math.abs(after - before) > 0.5 / Math.sqrt(figures.documents);
  const tone = after < before ? "b.worse" : "b.better";
  return [h("span.quiet", percent(before, 1), " → "), h(isClear ? tone : "b", percent(after, 1))];
}
