// What the Themes screen shows until there is a proposal: the offer, the progress, or a failure.

import { h } from "../../dom.js";
import { emptyScreen, sized } from "../../parts.js";
import { language, percent, t } from "../../words.js";
import { isLead } from "../person.js";
import { project } from "../state.js";

export const shortName = (encoder) => encoder.split("/").at(-1);

export const methodOf = ({ encoder }) =>
  encoder ? t("themes.byEncoder", { name: shortName(encoder) }) : t("themes.byWords");

export function languageName(lang) {
  if (!lang) return t("themes.noLanguage");
  const names = new Intl.DisplayNames(language, { type: "language" });
  return /^[a-z]{2,3}$/i.test(lang) ? names.of(lang) : lang;
}

/** `find(encoder)` starts a search, with the encoder or with words alone. */
export function startPanel({ encoder, download_mb: size }, problem, find, ownList) {
  if (!isLead()) return emptyScreen(false, t("themes.none"), h("p.quiet", t("themes.forCoder")));
  const button = (selector, words, withEncoder) =>
    h(selector, { onclick: () => find(withEncoder) }, words);
  const name = encoder && shortName(encoder);
  const method = size
    ? t("themes.wouldDownload", { name, size })
    : encoder
      ? t("themes.wouldUse", { name })
      : t("themes.noExtra");
  const start = problem ? t("themes.retry") : t("themes.find");
  return emptyScreen(
    false,
    project.labels ? t("themes.findNew") : t("themes.noCodes"),
    h("p", project.labels ? t("themes.offerNew") : t("themes.offer")),
    problem && h("p.notice.fault#themes-problem", problem),
    problem && h("p", t("themes.waysOn")),
    h("p.quiet#themes-method", method),
    h(
      "div.buttons",
      ownList,
      problem && h("a.button", { href: "#overview" }, t("overview.title")),
      problem && h("a.button", { href: "#codes" }, t("code.title")),
      encoder && (size || problem) ? button("button#by-words", t("themes.useWords"), false) : null,
      button("button.primary#find", size ? t("themes.download", { size }) : start, !!encoder),
    ),
  );
}

export function searchingPanel(search, job, stop, ownList) {
  const share = job?.total > 0 && job.done < job.total ? job.done / job.total : null;
  const stage = share === null ? t("themes.working") : t("themes.read", { share: percent(share) });
  return emptyScreen(
    false,
    t("themes.finding"),
    h("p.line#themes-progress", h("span.spinner"), stage),
    share !== null && h("span.bar", sized("span.model", share)),
    h("p.quiet", `${methodOf(search)}. ${t("themes.mayLeave")}`),
    isLead() &&
      h("div.buttons", h("button#themes-stop", { onclick: stop }, t("themes.stop")), ownList),
  );
}
