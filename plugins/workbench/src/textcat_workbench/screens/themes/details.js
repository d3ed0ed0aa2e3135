// One theme with its key phrases, its examples and its edits; or the rows that were set apart.

import { get } from "../../api.js";
import { fill, h, isStale, latest } from "../../dom.js";
import { badge } from "../../parts.js";
import { act } from "../../shell.js";
import { number, percent, t } from "../../words.js";
import { mergeOf, moveOf, newTitle } from "./dialogs.js";

export class Details {
  element = h("div#theme-details");
  read = latest((query) => get("project/themes/texts", query));

  /** `change(path, body)` makes an edit. */
  constructor(change) {
    this.change = change;
  }

  async show(draft, chosen, canEdit) {
    this.draft = draft;
    const theme = draft.themes.find(({ id }) => id === chosen);
    if (!isStale(this.element, [theme ?? [chosen, draft.apart[chosen]], canEdit])) return;
    const size = theme?.size ?? draft.apart[chosen];
    const texts = h("div#theme-texts");
    const list = async () => {
      const found = await this.read(theme ? { id: chosen } : { reason: chosen });
      if (found) fill(texts, listed(found));
    };
    const all = h("button.small#theme-all", { onclick: () => act(list) }, t("themes.readAll"));
    const reason = theme ? theme.reason : chosen;
    fill(texts, theme && all);
    fill(
      this.element,
      h(
        "div.about",
        { tabindex: 0, role: "group", "aria-labelledby": "theme-heading" },
        h("h2#theme-heading", { dir: "auto" }, theme?.title ?? t(`apart.${chosen}`)),
        h("p.quiet", `${t("themes.rows", { n: size })} · ${percent(size / draft.rows, 1)}`),
        reason && h("p#apart-means", t(`apartMeans.${reason}`)),
        theme && described(theme),
        texts,
      ),
      theme && canEdit && h("div.actions", this.edits(theme)),
    );
    if (!theme) await list();
  }

  edits(theme) {
    const { id, kept } = theme;
    const button = (name, words, path, ask) => {
      const edit = async () => {
        const body = await ask();
        if (body) await this.change(path, body);
      };
      return h(`button#theme-${name}`, { onclick: () => act(edit) }, words);
    };
    const renamed = async () => {
      const title = await newTitle(t("themes.renameTheme"), theme.title);
      return title && { id, title };
    };
    const keeping = kept ? t("themes.drop") : t("themes.take");
    return [
      button("rename", t("themes.rename"), "rename", renamed),
      button("merge", t("code.merge"), "merge", () => mergeOf(theme, this.draft)),
      !theme.reason && button("split", t("code.split"), "split", () => ({ id })),
      button("move", t("themes.move"), "move", () => moveOf(theme, this.draft)),
      button("keep", keeping, "keep", () => ({ ids: [id], kept: !kept })),
    ];
  }
}

const described = ({ phrases, examples }) => [
  phrases.length > 0 && [
    h("h3", t("themes.phrases")),
    h(
      "p#theme-phrases",
      phrases.map((phrase) => badge(phrase, "model")),
    ),
  ],
  h("h3", t("themes.examples")),
  h(
    "ul#theme-examples",
    examples.map((quote) => h("li", { dir: "auto" }, quote)),
  ),
];

const listed = ({ texts, total }) => [
  h("h3", t("themes.texts", { shown: texts.length, total })),
  h(
    "ul",
    texts.map(({ text, rows }) =>
      h(
        "li",
        { dir: "auto" },
        text.trim() || h("span.quiet", t("apart.blank")),
        rows > 1 && h("span.quiet", ` × ${number(rows)}`),
      ),
    ),
  ),
];
