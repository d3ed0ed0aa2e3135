// The Themes screen: codes proposed from the texts, which a lead edits and then adopts.

import { Refusal, get, post } from "../../api.js";
import { fill, h, isStale, latest } from "../../dom.js";
import { act, complain, display, go, isOnShow, tell } from "../../shell.js";
import { t } from "../../words.js";
import { isLead, signed } from "../person.js";
import { project, refresh, watch } from "../state.js";
import { Details } from "./details.js";
import { confirmAdoption, howToFind } from "./dialogs.js";
import { outline } from "./outline.js";
import { languageName, methodOf, searchingPanel, startPanel } from "./starting.js";

const SEARCHING_MS = 700;

export const lacksCodes = () => project.rows.total > 0 && !project.labels;

export function themesLink() {
  const words = project.labels ? t("themes.findNew") : t("themes.find");
  const link = h("a.button#to-themes", { href: "#themes" }, isLead() ? words : t("themes.title"));
  link.classList.toggle("primary", isLead() && !project.labels);
  return project.rows.total > 0 && link;
}

export const themesCard = () =>
  isLead() &&
  lacksCodes() &&
  h(
    "section.card.padded#no-codes",
    h("div.line", h("h2", t("themes.noCodes")), themesLink()),
    h("p.quiet", t("themes.offer")),
  );

export class Themes {
  title = t("themes.title");
  unlisted = true;
  top = h("div.top");
  notice = h("div");
  list = h("div#theme-list", { role: "group", "aria-label": this.title });
  details = new Details((path, body) => this.change(path, body));
  body = h("div#theme-body", this.list, this.details.element);
  actions = h("div.actions");
  element = h("section.card#themes");
  read = latest(() => get("project/themes"));
  /** The id of the theme on show, or the reason of the rows that were set apart. */
  chosen = null;

  constructor(upload) {
    this.upload = upload;
    watch(() => isOnShow(this) && this.load());
  }

  /** A first search starts by itself, unless it would download something. */
  async enter() {
    this.state = this.method = this.chosen = null;
    await refresh();
    const hasOwnList = this.isBringingList && project.labels > 0;
    this.isBringingList = false;
    if (hasOwnList) return location.replace("#overview");
    await this.load();
    display(this.element);
    const isDue = isLead() && lacksCodes() && !this.state.step && !this.wasOffered;
    this.wasOffered ||= isDue;
    if (isDue && !this.method.download_mb) await this.change("find", {});
  }

  async load() {
    const state = await this.read();
    if (state) await this.show(state);
  }

  async change(path, body) {
    try {
      const state = await post(`project/themes/${path}`, this.signed(body));
      await this.show(state);
      tell(state.searching ? "" : t("themes.saved"));
    } catch (error) {
      if (error instanceof Refusal) await this.load();
      throw error;
    }
  }

  signed(body) {
    return { ...signed(), step: this.state.step, ...body };
  }

  async show(state) {
    if (!state.draft && !state.searching) this.method ??= await get("project/themes/method");
    else this.method = null;
    // What a split or an undoing has brought is shown.
    const known = this.state?.draft?.themes.map(({ id }) => id);
    const fresh = known && state.draft?.themes.find(({ id }) => !known.includes(id));
    if (fresh) this.chosen = fresh.id;
    if (this.state?.searching && state.kind === "find") this.chosen = null;
    this.state = state;
    this.draw();
    clearTimeout(this.timer);
    const again = () => isOnShow(this) && this.load().catch(() => {}); // the header tells of that
    if (state.searching) this.timer = setTimeout(again, SEARCHING_MS);
  }

  draw() {
    const { draft, searching, problem, job } = this.state;
    if (!isStale(this.element, [this.state, this.chosen, project.labels])) return;
    const change = (path, body) => act(() => this.change(path, body));
    const ownList = this.upload && !project.labels && this.upload.button("labels");
    if (ownList) ownList.addEventListener("click", () => (this.isBringingList = true));
    if (searching && !(draft && searching.split)) {
      return fill(this.element, searchingPanel(searching, job, () => change("undo"), ownList));
    }
    if (!draft) {
      const find = (encoder) => change("find", { encoder });
      return fill(this.element, startPanel(this.method, problem, find, ownList));
    }
    this.drawTop(ownList);
    fill(
      this.notice,
      searching && h("p.notice.line#splitting", h("span.spinner"), t("themes.splitting")),
      problem && h("p.notice.fault#themes-problem", problem),
      draft.outdated && h("p.notice.caution#outdated", t("themes.outdated")),
    );
    this.drawBody();
    this.drawActions(change);
    if (!this.element.contains(this.body)) {
      fill(this.element, this.top, this.notice, this.body, this.actions);
    }
  }

  drawTop(ownList) {
    const { draft, searching } = this.state;
    const n = draft.themes.filter(({ reason }) => !reason).length;
    const again = async () => {
      const how = await howToFind(n, draft.encoder, await get("project/themes/method"));
      if (how) await this.change("find", how);
    };
    const finding = { disabled: Boolean(searching), onclick: () => act(again) };
    const heading = draft.first ? t("themes.heading", { n }) : t("themes.headingNew", { n });
    const about = [t("themes.rows", { n: draft.rows }), languageName(draft.lang), methodOf(draft)];
    fill(
      this.top,
      h("div.lines", h("h2#themes-heading", heading), h("span.path", about.join(" · "))),
      isLead() && h("button.small#themes-again", finding, t("themes.again")),
      ownList,
    );
  }

  drawBody() {
    const { draft, searching } = this.state;
    const choose = (chosen) => {
      this.chosen = chosen;
      this.draw();
    };
    const change = (path, body) => this.change(path, body);
    const canEdit = isLead() && !searching;
    const { entries, nodes } = outline(draft, { canEdit, choose, change });
    if (!entries.includes(this.chosen)) this.chosen = entries[0];
    const { scrollTop } = this.list;
    fill(this.list, nodes);
    this.list.scrollTop = scrollTop;
    const current = this.list.querySelector(`#theme-${this.chosen}`);
    current?.setAttribute("aria-current", "true");
    if (this.shown !== this.chosen) current?.scrollIntoView({ block: "nearest" });
    this.shown = this.chosen;
    this.details.show(draft, this.chosen, canEdit).catch(complain);
  }

  drawActions(change) {
    const { draft, searching, steps, kind, problem } = this.state;
    if (!isLead()) return fill(this.actions, h("span.quiet", t("themes.forCoder")));
    const n = draft.themes.filter(({ kept }) => kept).length;
    const undo = { disabled: steps < 2, onclick: () => change("undo") };
    const adopt = { disabled: !n || Boolean(searching), onclick: () => act(() => this.adopt(n)) };
    const undoing = steps < 2 || problem ? t("change.undo") : t(`undoTheme.${kind}`);
    fill(
      this.actions,
      h("button#themes-undo", undo, searching ? t("themes.stop") : undoing),
      h("span.quiet", t("themes.proposal")),
      h("button.primary#themes-adopt", adopt, t("themes.adopt", { n })),
    );
  }

  async adopt(n) {
    const { draft } = this.state;
    if (!(await confirmAdoption(n, draft.first, !project.lang && draft.lang))) return;
    await post("project/themes/adopt", this.signed());
    await go(draft.first ? "review" : "codes");
    tell(t("themes.adopted", { n }));
  }
}
