// The screens of the workbench, and what its header shows. This folder is served as screens/ of
// textcat-serve's page, whose modules `../` names.

import { $, fill, h, isStale } from "../dom.js";
import { act, speak } from "../shell.js";
import { t } from "../words.js";
import { Agreement } from "./agreement.js";
import { Codes } from "./codes/screen.js";
import { Log } from "./log.js";
import { Models, retrain } from "./models.js";
import { Overview } from "./overview.js";
import { People } from "./people.js";
import { isLead, personButtons, signIn } from "./person.js";
import { showSummary } from "./progress.js";
import { Results } from "./results.js";
import { Review } from "./review.js";
import { Rows } from "./rows.js";
import { project, refresh, watch } from "./state.js";
import { Themes, lacksCodes } from "./themes/screen.js";
import { Upload } from "./upload.js";

const WORTH_RETRAINING = 50;

export async function start() {
  await signIn();
  const [summary, offer] = [h("span.line"), h("span")];
  fill($("summary"), offer, summary, personButtons());
  watch(() => showSummary(summary));
  if (isLead()) watch(() => offerTraining(offer));
  watch(endOfJobs());
  await refresh();
  const upload = isLead() && new Upload();
  if (upload && lacksCodes() && !location.hash) history.replaceState(null, "", "#themes");
  return {
    overview: new Overview(upload),
    review: new Review(),
    rows: new Rows(),
    codes: new Codes(upload),
    themes: new Themes(upload),
    ...(isLead() && { results: new Results(), agreement: new Agreement() }),
    ...(isLead() && { models: new Models(), people: new People(), upload }),
    history: new Log(),
  };
}

/** A watcher that tells a screen reader what the others see when the spinner goes. */
function endOfJobs() {
  let before = null;
  return () => {
    if (before && !project.job) speak(t("job.over"));
    before = project.job;
  };
}

function offerTraining(parent) {
  const isDue = project.new_decisions >= WORTH_RETRAINING && project.queue > 0 && !project.job;
  const attributes = { title: t("models.retrainMeans"), onclick: () => act(() => retrain()) };
  if (isStale(parent, isDue))
    fill(parent, isDue && h("button.small", attributes, t("models.retrain")));
}
