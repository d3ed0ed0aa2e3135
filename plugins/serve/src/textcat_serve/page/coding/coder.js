// A document beside its labels: the screen on which all coding is done.

import { fill, h } from "../dom.js";
import { model } from "../model.js";
import { badge, codesOf, key, named } from "../parts.js";
import { act, display, speak, tell } from "../shell.js";
import { percent, t } from "../words.js";
import { draftOf, dropDraft, keepDraft } from "./drafts.js";
import { hints, listen } from "./keys.js";
import { marked, telling } from "./marks.js";
import { Picker } from "./picker.js";

/** Nobody has read a document sooner than this, so a save before then is a key pressed twice. */
const READING_MS = 500;
const LONG_TEXT = 400;
const SPOKEN_CHARACTERS = 1000;

const BUTTONS = {
  previous: () => [key("←"), t("coder.previous")],
  skip: () => [t("coder.skip"), key("→")],
  undo: () => [t("coder.undo"), key("Ctrl Z")],
};

/**
 * A document has `text`, `suggestions` and `labels`, each label with its title. It may have
 * `heading`, `draft` (a key for its unsaved ticks), `reason`, `because`, `confidence`, `fallback`,
 * `badges`, `notice`, `remark`, `details`, `footer` and `buttons`. One that `isLocked` is only to
 * be read. One whose first ticks are no answer has a `caution`, which a save from habit shows.
 */
export class Coder {
  document = null;
  commands = {};
  words = new Map();
  quotes = new Map();

  constructor(action) {
    this.picker = new Picker({
      onTick: (chosen) => this.ticked(chosen),
      onSave: () => this.save(),
      onPoint: () => this.markWords(),
      onPropose: () => act(() => this.propose()),
      action,
    });
    this.top = h("div.top");
    this.notice = h("div.notice.caution#notice", { role: "status" });
    this.text = h("div.scrolls#text", { dir: "auto", tabindex: 0, role: "group" });
    this.text.ariaLabel = t("coder.text");
    this.because = h("p.quiet#because");
    this.quote = h("p.quiet#quote", { dir: "auto" });
    this.about = h("div#about");
    this.buttons = h("div.actions");
    this.body = h("div.body");
    const parts = [this.top, this.notice, this.body, this.buttons];
    const card = h("section.card#document", { "aria-labelledby": "heading" }, parts);
    this.element = h("div#work", card, this.picker.element);
    listen(this);
  }

  /**
   * `commands` has `save(labels)`, and any of `previous`, `skip`, `undo`, `leave`, `propose(title)`
   * and `keys`, which gives further keys their actions.
   */
  show(doc, commands) {
    const buttons = Object.entries(BUTTONS).map(
      ([name, content]) =>
        commands[name] && h(`button#${name}`, { onclick: () => act(commands[name]) }, content()),
    );
    const body = [this.text, this.because, this.quote, this.about, doc.footer];
    this.frame(body, [buttons, doc.buttons]);
    fill(this.about, this.reasonOf(doc), doc.details);
    this.offer(doc, commands);
    display(this.element, doc.isLocked ? [] : hints());
    this.text.classList.toggle("long", doc.text.length > LONG_TEXT);
    this.picker.back();
    this.picker.choices.move(0);
    for (const each of [this.text, window]) each.scrollTo(0, 0);
    const reason = doc.reason ? t(`reason.${doc.reason}`) : "";
    speak(`${doc.text.slice(0, SPOKEN_CHARACTERS)} — ${reason}`);
  }

  /** The left-hand card. */
  frame(body, buttons) {
    fill(this.body, body);
    fill(this.buttons, buttons);
  }

  /** What stands above the text. */
  head(doc) {
    const heading = doc.heading ?? t("coder.text");
    fill(this.top, h("h2#heading", { title: heading }, heading), badgesOf(doc));
    this.warn(doc.notice ?? "");
  }

  /** The right-hand card, and the state of the document. */
  offer(doc, commands) {
    this.head(doc);
    Object.assign(this, { document: doc, commands, shownAt: Date.now(), words: new Map() });
    this.isUntouched = doc.caution && !draftOf(doc.draft);
    this.quotes.clear();
    this.picker.canPropose = Boolean(commands.propose);
    if (doc.isLocked) this.picker.lock(doc.labels);
    else
      this.picker.offer(doc.suggestions, draftOf(doc.draft) ?? doc.labels, t("coder.noSuggestion"));
    this.explain(doc.suggestions);
  }

  clear(remark) {
    this.head({});
    Object.assign(this, { document: null, commands: {} });
    this.picker.clear(remark);
  }

  warn(notice) {
    this.notice.textContent = notice;
  }

  reasonOf({ reason, remark, because, fallback }) {
    const use = h(
      "button#fallback",
      { onclick: () => this.takeFallback() },
      t("coder.use"),
      key("="),
    );
    const sure = fallback && t("coder.fallback", { confidence: percent(fallback.confidence ?? 0) });
    return [
      reason && h("p.quiet#reason", t(`why.${reason}`)),
      remark,
      because && h("p.quiet#ruling", because),
      fallback && h("div.fallback", h("span.lines", h("span.quiet", sure), named(fallback)), use),
    ];
  }

  takeFallback() {
    if (this.document.fallback) this.picker.take(this.document.fallback, true);
  }

  explain(suggestions) {
    for (const { label, words, quote, title } of suggestions) {
      this.words.set(label, telling(words ?? [], model.lang));
      this.quotes.set(label, quote !== title && quote);
    }
    this.markWords();
  }

  markWords() {
    const label = this.picker.choices.pointed?.label;
    const words = this.words.get(label) ?? [];
    fill(this.text, marked(this.document?.text ?? "", words));
    const quote = this.quotes.get(label);
    fill(this.because, words.length > 0 && t("coder.because", { label, words: words.join(", ") }));
    fill(this.quote, quote && t("notes.quote", { text: quote }));
  }

  ticked(chosen) {
    this.isUntouched = false;
    if (this.notice.textContent === this.document?.caution) this.warn("");
    if (this.document?.draft) keepDraft(this.document.draft, chosen);
  }

  /** A digit is a suggestion's number, never the start of a code, and 0 is for none. */
  pressNumber(digit) {
    const { choices } = this.picker;
    if (digit === "0") choices.setTicks([]);
    else if (digit <= choices.items.length) choices.press(digit - 1);
    else tell(t("coder.noNumber", { digit }));
  }

  /** Saves the match that is pointed at, alone. */
  async saveMatch() {
    const { search, choices } = this.picker;
    await search.settled;
    if (!search.pointed) return;
    this.picker.take(search.pointed, true);
    await this.commands.save(choices.chosen);
  }

  /** Asks for a code that the list lacks, named at first by what was searched for. */
  async propose() {
    if (await this.commands.propose(this.picker.search.input.value.trim())) this.picker.back();
  }

  turnPage(step) {
    this.text.scrollBy(0, 0.8 * step * this.text.clientHeight);
  }

  /** The ticked labels, or else `only` that one. */
  save(only) {
    if (Date.now() - this.shownAt < READING_MS) return;
    if (only) this.picker.take(only, true);
    const { chosen } = this.picker.choices;
    if (!this.isUntouched) return act(() => this.commands.save(chosen));
    Object.assign(this, { isUntouched: false, shownAt: Date.now() });
    this.warn(this.document.caution);
  }

  /** Says "saved" only once `request` has succeeded; until then the ticks are kept. */
  async saving(chosen, request) {
    const labels = chosen.map(({ label }) => label);
    const { draft } = this.document;
    tell("");
    const answer = await request(labels).catch((error) => {
      error.message = t("coder.notSaved", { cause: error.message });
      throw error;
    });
    dropDraft(draft);
    tell(t("coder.saved", { labels: codesOf(labels) }));
    return answer;
  }
}

function badgesOf({ reason, confidence, badges }) {
  // Of an unfamiliar text, the confidence means little.
  const isKnown = typeof confidence === "number" && reason !== "unfamiliar";
  const sure = isKnown && t("coder.confidence", { confidence: percent(confidence) });
  return [
    badges,
    reason && badge(t(`reason.${reason}`), reason === "spot-check" ? "model" : "caution"),
    sure && h("span.badge.plain#confidence", { title: t("coder.confidenceMeans") }, sure),
  ];
}

/** The model's answer. Where it has none and should have, Enter takes its best guess. */
export const firstTicks = ({ labels, suggestions, reason }) =>
  !labels.length && reason === "no-label" ? suggestions.slice(0, 1) : labels;
