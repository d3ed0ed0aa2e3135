// Which rows a decision is for: all that have the text, or each row on its own.

import { draftOf, keepDraft } from "../coding/drafts.js";
import { h } from "../dom.js";
import { key } from "../parts.js";
import { speak } from "../shell.js";
import { t } from "../words.js";

export const SCOPE_KEY = "-";

/** The scope that Enter saves with, followed by the others that the key leads to. */
function scopesOf(doc, isPicked) {
  const { can_share: canShare, decided_scope: decided, reused_from: reused, reason } = doc;
  if (!canShare) return [decided === "row" ? "row" : "alone"];
  // A reused decision is changed for all on the row where it was made.
  if (reused && !reason) return ["alone", "row"];
  const own = doc.source === "person" && decided;
  if (own === "row") return ["row", "text"];
  return (isPicked && !doc.task) || own === "alone" ? ["alone", "text", "row"] : ["text", "row"];
}

export class Scope {
  /** `draft` is the key that an unsaved choice is kept under. */
  constructor(doc, isPicked, draft, onClick) {
    this.scopes = scopesOf(doc, isPicked);
    this.draft = draft;
    this.value = this.scopes.includes(draftOf(draft)) ? draftOf(draft) : this.scopes[0];
    const nameOf = (scope) =>
      scope === "text" && doc.rows > 1 ? t("scope.all", { n: doc.rows }) : t(`scope.${scope}`);
    const choice = (scope) => {
      const onchange = () => {
        this.choose(scope);
        onClick();
      };
      const radio = { type: "radio", name: "scope", value: scope, checked: scope === this.value };
      const means = { title: t(`scopeMeans.${scope}`) };
      return h("label", means, h("input", { ...radio, onchange }), nameOf(scope));
    };
    const group = { role: "radiogroup", "aria-label": t("scope.name") };
    this.element =
      this.scopes.length > 1
        ? h(
            "div#scope",
            { ...group, "aria-keyshortcuts": SCOPE_KEY },
            key("−"),
            this.scopes.map(choice),
          )
        : h("div.quiet#scope", t("scope.barred"));
  }

  get isChanged() {
    return this.value !== this.scopes[0];
  }

  choose(scope) {
    keepDraft(this.draft, (this.value = scope));
    this.element.querySelector(`[value=${scope}]`).checked = true;
    speak(t(`scopeMeans.${scope}`));
  }

  turn() {
    const { scopes } = this;
    if (scopes.length > 1) this.choose(scopes[(scopes.indexOf(this.value) + 1) % scopes.length]);
  }
}
