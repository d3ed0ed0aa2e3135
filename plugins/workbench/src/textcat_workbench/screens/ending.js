// What the Review screen shows when it has no document for this person.

import { h } from "../dom.js";
import { emptyScreen, key } from "../parts.js";
import { act } from "../shell.js";
import { t } from "../words.js";
import { download } from "./files.js";
import { isLead } from "./person.js";
import { project } from "./state.js";
import { lacksCodes, themesLink } from "./themes/screen.js";

/** `held` is how many texts other people have open. */
export function endingOf(held) {
  const { rows, ready, job, problem, checks, tasks } = project;
  if (job) return { heading: t("review.wait"), remark: t("review.waitRemark") };
  if (problem && rows.open) return { heading: t("summary.problem"), remark: problem };
  if (isLead() && lacksCodes()) {
    return { heading: t("review.notYet"), remark: t("themes.offer"), next: themesLink };
  }
  if (!ready || !rows.total) {
    const remark = isLead() ? t("review.notYetRemark") : t("step.waitingHow");
    return { heading: t("review.notYet"), remark };
  }
  if (held) return { heading: t("review.noneFree"), remark: t("review.held", { n: held }) };
  const n = tasks.reduce((sum, task) => sum + (task.kind === "second" ? 0 : task.rows), 0);
  if (n) return { heading: t("review.noneFree"), remark: t("review.withLead", { n }) };
  const doubt = [
    checks.missed && t("ending.missed"),
    rows.open > 0 && t("ending.open", { n: rows.open }),
    checks.drawn > checks.checked && t("ending.unchecked"),
  ].find(Boolean);
  if (doubt) return { heading: t("review.finished"), remark: doubt };
  return { heading: t("review.finished"), remark: t("review.finishedRemark"), isDone: true };
}

/** `back`, if given, shows the document before. */
export function endScreen({ isDone, heading, remark, next }, back) {
  const button = (id, content, action) => h(id, { onclick: () => act(action) }, content);
  const buttons = [
    back && button("button#look-back", [key("←"), t("review.lookBack")], back),
    isDone
      ? button("button.primary#download", t("review.download"), () => download(null, "xlsx"))
      : h("a.button", { href: "#overview" }, t("overview.title")),
    next?.(),
  ];
  return emptyScreen(isDone, heading, h("p.quiet", remark), h("div.buttons", buttons));
}
