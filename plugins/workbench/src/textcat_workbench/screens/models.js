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
    const isPassedOver = models.length > 0 && !models[0].in_use && !job;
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
      isPassedOver && h("p.notice.caution", t("models.passedOver")),
      models.length > 0 &&
        h(
          "section.card.padded",
          table(columns, models.map(row)),
          h("p.quiet", t("models.figuresMean")),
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

function row({ id, origin, created_by: who, created_at: at, documents, accepts, figures, in_use }) {
  const name = `${t("models.number", { id })} · ${t(`origin.${origin}`)}`;
  const button = h(
    `button.small#use-${id}`,
    { onclick: () => act(() => use(id)) },
    t("models.useThis", { id }),
  );
  return h(
    "tr",
    h("th", { scope: "row" }, h("span.lines", name, h("span.path", `${who}, ${when(at)}`))),
    h("td", number(documents)),
    h("td", accepts === null ? "–" : percent(accepts)),
    ["first", "f1"].map((figure) => h("td", figures ? change(figures, figure) : "–")),
    h("td", figures ? number(figures.documents) : "–"),
    h("td", in_use ? badge(t("models.inUse"), "good") : button),
  );
}

/** In colour only where so few documents can show a difference. */
function change(figures, name) {
  const [before, after] = [figures.before[name], figures.after[name]];
  const isClear = Math.abs(after - before) > 0.5 / Math.sqrt(figures.documents);
  const tone = after < before ? "b.worse" : "b.better";
  return [h("span.quiet", percent(before, 1), " → "), h(isClear ? tone : "b", percent(after, 1))];
}
