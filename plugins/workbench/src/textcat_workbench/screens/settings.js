// The menus that say how the next model is trained.

import { h } from "../dom.js";
import { field, options } from "../parts.js";
import { language, percent, t } from "../words.js";

const TEXT_LANGUAGES = "ca cs da de en es fi fr hu it nl pl pt ro ru sk sl sv tr uk".split(" ");
const TARGETS = [0.7, 0.8, 0.85, 0.9, 0.95, 0.98];

export class Settings {
  /** What a person has chosen and not yet trained with. It outlasts a redrawing. */
  changed = {};

  draw(kept) {
    this.chosen = { ...kept, ...this.changed };
    const { lang, accept } = this.chosen;
    const tongues = including(TEXT_LANGUAGES, lang)
      .map((code) => [code, nameOf(code)])
      .sort(([, a], [, b]) => a.localeCompare(b, language));
    const targets = including(TARGETS, accept)
      .sort()
      .map((share) => [share, percent(share, Number.isInteger(100 * share) ? 0 : 1)]);
    const answers = ["set", "top"].map((answer) => [answer, t(`settings.${answer}`)]);
    return h(
      "div.fields#settings",
      this.menu("lang", [[null, t("settings.otherLanguage")], ...tongues]),
      this.menu("accept", targets),
      this.menu("accept_on", answers),
      this.menu("single", [
        [false, t("settings.several")],
        [true, t("settings.one")],
      ]),
    );
  }

  menu(name, pairs) {
    const onchange = () => (this.chosen[name] = this.changed[name] = pairs[menu.selectedIndex][0]);
    const menu = h(`select#${name}`, { onchange }, options(pairs));
    menu.selectedIndex = pairs.findIndex(([value]) => value === this.chosen[name]);
    return field(t(`settings.${name}`), menu);
  }
}

/** A flag may have named a value that the menu does not offer. */
const including = (values, value) => [...new Set([...values, value ?? values[0]])];

const nameOf = (code) =>
  /^[a-z]{2,3}$/.test(code) ? new Intl.DisplayNames(language, { type: "language" }).of(code) : code;
