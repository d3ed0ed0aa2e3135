// The proposed themes under their groups, and then what was set apart.

import { h } from "../../dom.js";
import { sized } from "../../parts.js";
import { act } from "../../shell.js";
import { number, t } from "../../words.js";
import { newTitle } from "./dialogs.js";

/** Its `nodes`, and the ids and reasons of its `entries` in their order. */
export function outline(draft, { canEdit, choose, change }) {
  const entries = [];
  const largest = Math.max(1, ...draft.themes.map(({ size }) => size));
  const tick = (id, themes, name) => {
    const n = themes.filter(({ kept }) => kept).length;
    const ids = themes.map((theme) => theme.id);
    const onclick = (event) => {
      event.preventDefault(); // it shows what the server has
      act(() => change("keep", { ids, kept: n < themes.length }));
    };
    const state = { checked: n === themes.length, disabled: !canEdit, onclick };
    const label = t("themes.keep", { title: name });
    const box = h(`input#keep-${id}`, { type: "checkbox", "aria-label": label, ...state });
    box.indeterminate = n > 0 && n < themes.length;
    return box;
  };
  const entry = (id, title, size, box) => {
    entries.push(id);
    const onkeydown = (event) => {
      const next = entries[entries.indexOf(id) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
      if (next === undefined) return;
      event.preventDefault();
      document.getElementById(`theme-${next}`).focus();
      choose(next);
    };
    const button = h(
      `button#theme-${id}`,
      { onclick: () => choose(id), onkeydown },
      h("span.title", { dir: "auto" }, title),
      h("span.bar", sized("span.model", Math.min(1, size / largest))),
      h("span.size", number(size)),
    );
    return h("li", box ?? h("span.no-box"), button);
  };
  const ofTheme = (theme) => {
    const made = entry(theme.id, theme.title, theme.size, tick(theme.id, [theme], theme.title));
    made.classList.toggle("dropped", draft.first && !theme.kept);
    return made;
  };
  const section = ({ id, title, label }, themes, isFixed = Boolean(label)) => {
    const rename = async () => {
      const given = await newTitle(t("themes.renameGroup"), title);
      if (given) await change("rename", { id, title: given });
    };
    const onclick = () => act(rename);
    const renaming = { "aria-label": `${t("themes.rename")}: ${title}`, onclick };
    return (
      themes.length > 0 && [
        h(
          "div.group",
          tick(id, themes, title),
          h("h3", { dir: "auto" }, title),
          canEdit && !isFixed && h(`button.small.bare#rename-${id}`, renaming, t("themes.rename")),
        ),
        h("ul", themes.map(ofTheme)),
      ]
    );
  };
  const loose = draft.themes.filter(({ group }) => group === null);
  const [offered, ungrouped] = [true, false].map((is) => loose.filter((x) => !!x.reason === is));
  const inGroup = ({ id }) => draft.themes.filter(({ group }) => group === id);
  const title = ungrouped.length + offered.length < draft.themes.length && t("themes.noGroup");
  const apart = Object.entries(draft.apart);
  const nodes = [
    draft.groups.map((group) => section(group, inGroup(group))),
    section({ id: "loose", title: title || t("themes.title") }, ungrouped, true),
    section({ id: "offered", title: t("themes.nonAnswers") }, offered, true),
    apart.length > 0 && h("div.group", h("span.no-box"), h("h3", t("themes.apart"))),
    h(
      "ul",
      apart.map(([reason, size]) => entry(reason, t(`apart.${reason}`), size)),
    ),
  ];
  return { entries, nodes };
}
