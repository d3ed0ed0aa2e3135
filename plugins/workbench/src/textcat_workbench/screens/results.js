// The counts of a batch or of all, what they rest on, and drawing more checks.
// The address holds the question, as in #results/file=2&by=date:year.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, emptyScreen, field, options } from "../parts.js";
import { act, display, inTurn, tell } from "../shell.js";
import { inTab } from "../storage.js";
import { number, percent, t } from "../words.js";
import { downloadButtons, downloadTable } from "./downloads.js";
import { signed } from "./person.js";
import { points, sharesTable } from "./shares.js";
import { project, refresh } from "./state.js";

const USUAL_MARGIN = 0.02;
const FIRST_DRAW = 300;

export class Results {
  title = t("results.title");
  menus = {
    file: h("select#results-file"),
    by: h("select#results-by"),
    weight_column: h("select#results-weight"),
    since: h("select#results-since"),
  };
  population = h("input#results-population", { type: "checkbox" });
  margin = USUAL_MARGIN;
  standing = h("div#standing");
  sheet = h("div.sheet#shares", { tabindex: 0, role: "group", "aria-label": this.title });
  actions = h("div.actions");

  constructor() {
    const { file, by, weight_column: weight, since } = this.menus;
    const onchange = () => inTurn(() => this.show(new URLSearchParams(this.question())));
    const survey = { title: t("results.populationMeans") };
    this.fields = h(
      "div.fields",
      { onchange },
      field(t("results.file"), file),
      field(t("results.by"), by),
      field(t("results.weight"), weight),
      field(t("results.since"), since),
      h("label.switch", survey, this.population, t("results.population")),
    );
    this.element = h("section.card#results", this.fields, this.standing, this.sheet, this.actions);
  }

  question() {
    const chosen = Object.entries(this.menus).map(([name, menu]) => [name, menu.value]);
    if (this.population.checked) chosen.push(["population", "true"]);
    return Object.fromEntries(chosen.filter(([, value]) => value));
  }

  async enter(address = inTab.get("results") ?? "") {
    await refresh();
    if (!project.rows.total || !project.labels) {
      return display(emptyScreen(false, this.title, h("p.quiet", t("results.none"))));
    }
    this.batches = (await get("project/files")).files.filter(({ kind }) => kind === "batch");
    await this.show(new URLSearchParams(address));
  }

  /** The menus stay after a refusal, such as of a column with too many values. */
  async show(asked) {
    const drifted = await this.offer(asked);
    const address = String(new URLSearchParams(this.question()));
    history.replaceState(null, "", `#results/${address}`);
    inTab.set("results", address);
    try {
      this.found = await get("project/counts", this.question());
      fill(this.standing, standing(this.found, drifted));
      fill(this.sheet, sharesTable(this.found, this.question()));
      this.drawActions();
    } catch (error) {
      fill(this.standing, h("p.notice.fault", { role: "alert" }, error.message));
      for (const part of [this.sheet, this.actions]) fill(part);
    }
    display(this.element);
  }

  /** Fills the menus with what fits the batch, and gives the batches that have drifted. */
  async offer(asked) {
    const { file, by, weight_column: weight, since } = this.menus;
    const put = (menu, name, pairs) => {
      fill(menu, options(pairs));
      menu.value = asked.get(name) ?? "";
      if (menu.selectedIndex < 0) menu.selectedIndex = 0;
      menu.disabled = pairs.length < 2;
    };
    const none = ["", t("results.nothing")];
    const batches = this.batches.map(({ id, name }) => [String(id), name]);
    put(file, "file", batches.length > 1 ? [["", t("files.all")], ...batches] : batches);
    const offered = await get("project/counts/choices", { file: file.value });
    const periods = offered.periods.map((value) => {
      const [, name, period] = value.match(/(.*):(\w+)/s);
      return [value, t(`period.${period}`, { name })];
    });
    const plain = (names) => names.map((name) => [name, name]);
    const hasBatches = !file.value && !offered.columns.includes("batch");
    const byBatch = hasBatches ? [["batch", t("results.file")]] : [];
    put(by, "by", [none, ...byBatch, ...periods, ...plain(offered.columns)]);
    put(weight, "weight_column", [none, ...plain(offered.numbers)]);
    put(since, "since", [none, ...batches.filter(([id]) => file.value && id !== file.value)]);
    this.population.checked = asked.has("population");
    return offered.drifted;
  }

  drawActions() {
    const { file } = this.question();
    const query = () => this.question();
    const report = () => downloadTable("counts/export", { ...query(), format: "html" });
    const statement = {
      disabled: !file,
      onclick: () => act(() => downloadTable(`files/${file}/statement`)),
    };
    const isOpen = ({ id, closed_at: closedAt }) => !closedAt && (!file || id === Number(file));
    fill(
      this.actions,
      this.found.margin > 0 && this.batches.some(isOpen) && this.planner(),
      h(
        "span.buttons#results-downloads",
        downloadButtons("counts", this.found.name, "counts/export", query),
        h("button.small#download-report", { onclick: () => act(report) }, t("results.report")),
        h(
          "span",
          { title: t("results.statementMeans") },
          h("button.small#download-statement", statement, t("results.statement")),
        ),
      ),
    );
  }

  planner() {
    const { needed, margin: now, overall } = this.found;
    const named = ({ margin }) => [margin, t("results.points", { points: number(100 * margin) })];
    const onchange = () => {
      this.margin = Number(menu.value);
      this.drawActions();
    };
    const menu = h("select#margin", { onchange }, options(needed.map(named)));
    menu.value = this.margin;
    const { rows } = needed.find(({ margin }) => margin === this.margin);
    const wanted = h("label.line", h("span.quiet", t("results.wanted")), menu);
    if (!rows) {
      const met = now <= this.margin ? t("results.reached") : t("results.coming");
      return h("div.line#plan", wanted, h("span#needed", rows === 0 ? met : t("results.beyond")));
    }
    const isGuess = !overall.corrected && rows > FIRST_DRAW;
    const limits = { type: "number", min: 1, max: 100_000, required: true };
    const value = isGuess ? FIRST_DRAW : Math.min(rows, limits.max);
    const size = h("input#draw-rows", { ...limits, value, "aria-label": t("results.howMany") });
    const onsubmit = (event) => {
      event.preventDefault();
      act(() => this.drawRows(size.valueAsNumber));
    };
    const says = isGuess ? t("results.needsAtMost", { n: rows }) : t("results.needs", { n: rows });
    const button = h("button.small.primary#draw", t("results.draw"));
    return h("form.line#plan", { onsubmit }, wanted, h("span#needed", says), size, button);
  }

  async drawRows(rows) {
    const { file } = this.question();
    const body = { ...signed(), rows, file: Number(file) || null };
    const { drawn } = await post("project/counts/draw", body);
    await this.enter();
    tell(t("results.drawn", { n: drawn }));
  }
}

function standing({ overall, groups, notes, margin }, drifted) {
  const bare = groups.filter(({ corrected }) => !corrected).length;
  const said = Object.entries(notes).map(([name, n]) => [
    ` ${t(`caution.${name}`, { n })}`,
    name === "waiting" && [" ", h("a#to-checks", { href: "#review" }, t("results.toQueue"))],
  ]);
  const known = overall.known > 0 && ` ${t("results.known", overall)}`;
  const warn = (words) => h("p.notice.caution", words);
  return [
    h("p", verdict(overall, margin), " ", h("span.quiet", t("results.basis", overall), known, said)),
    !overall.corrected && warn(t("results.uncorrectedMeans", { n: overall.unchecked })),
    overall.corrected && bare > 0 && warn(t("results.bareGroups", { n: bare })),
    drifted.map(({ name, share, usual }) =>
      warn(t("results.drifted", { name, share: percent(share), usual: percent(usual) })),
    ),
  ];
}

function verdict({ corrected }, margin) {
  if (!corrected) return badge(t("results.uncorrected"), "caution");
  if (!margin) return badge(t("results.exact"), "good");
  const widest = points(Math.max(margin, 0.001));
  return margin < 1 && badge(t("results.within", { points: widest }), "good");
}
