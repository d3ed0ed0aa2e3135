// The queue: a document, a decision, and on to the next.

import { post } from "../api.js";
import { NUMBERED } from "../coding/choices.js";
import { Coder } from "../coding/coder.js";
import { dropDraft, keepDraft } from "../coding/drafts.js";
import { isUndo } from "../coding/keys.js";
import { $, h } from "../dom.js";
import { model } from "../model.js";
import { codesOf, key } from "../parts.js";
import { act, display, go, isBusy, isOnShow, speak, tell } from "../shell.js";
import { inTab } from "../storage.js";
import { t } from "../words.js";
import { lastChange } from "./details.js";
import { draftKey, shown } from "./document.js";
import { endScreen, endingOf } from "./ending.js";
import { Lease } from "./lease.js";
import { inSession, name, signed } from "./person.js";
import { commentOn, missingCode, whoseStands } from "./questions.js";
import { SCOPE_KEY, Scope } from "./scope.js";
import { project, refreshQuietly, watch } from "./state.js";

const MOST_VISITED = 200;
const COMMENT_KEY = "?";

const scopeKey = (doc) => `scope ${draftKey(doc)}`;
const codes = (labels) => labels.map(({ label }) => label);

export class Review {
  title = t("review.title");
  coder = new Coder();
  current = null;
  /** Whether the document was picked from a list, which is then the place to return to. */
  isPicked = false;

  constructor() {
    this.lease = new Lease(
      () => isOnShow(this) && this.current,
      (now) => this.warn(now),
    );
    watch(() => this.lookAgain());
    document.addEventListener("keydown", (event) => this.onKeyWhenFinished(event));
    addEventListener("hashchange", ({ oldURL }) => {
      const from = new URL(oldURL).hash.slice(1);
      if (!from.startsWith("review/")) inTab.set("pickedFrom", from);
    });
  }

  /** The ids of the documents seen before this one. */
  get visited() {
    return inTab.get("visited") ?? [];
  }

  set visited(ids) {
    inTab.set("visited", ids.slice(-MOST_VISITED));
  }

  enter(id) {
    this.isPicked = /^\d+$/.test(id);
    this.current = this.ending = null;
    return this.isPicked ? this.open(id) : this.next();
  }

  async call(path, body) {
    await this.lease.settled;
    return post(`project/${path}`, { ...inSession(), ...body });
  }

  async change(action, { id, version }, body) {
    const { document } = await this.call(`documents/${id}/${action}`, { version, ...body });
    refreshQuietly();
    return document;
  }

  async open(id) {
    this.show((await this.call(`documents/${id}/open`, { blind: !this.isPicked })).document);
  }

  async next(skip) {
    const from = this.current?.id;
    const { document, held } = await this.call("next", { skip });
    if (from && from !== document?.id) this.visited = [...this.visited, from];
    if (document) this.show(document);
    else this.finish(held);
  }

  leave() {
    return go(inTab.get("pickedFrom") || "rows");
  }

  onward() {
    return this.isPicked ? this.leave() : this.next();
  }

  show(doc) {
    const { coder, isPicked } = this;
    this.current = doc;
    this.ending = null;
    this.scope = new Scope(doc, isPicked, scopeKey(doc), () => coder.picker.back());
    const button = (id, action, ...content) =>
      h(`button#${id}`, { onclick: () => act(action) }, content);
    const moves = isPicked
      ? { leave: () => this.leave() }
      : { previous: () => this.back(), skip: () => this.skip() };
    const changes = {
      save: (chosen) => this.saveOrAsk(chosen),
      undo: (!isPicked || doc.can_undo) && (() => this.undo()),
      propose: (searched) => this.propose(searched),
      keys: { [SCOPE_KEY]: () => this.scope.turn(), [COMMENT_KEY]: () => this.comment() },
    };
    const canReopen = isPicked && !doc.closed && doc.source !== "open" && !doc.blind;
    const buttons = [
      isPicked && button("leave", moves.leave, t("review.leave"), key("Esc")),
      canReopen && button("reopen", () => this.reopen(), t("rows.reopen")),
      !doc.closed && button("comment", () => this.comment(), t("comment.name"), key(COMMENT_KEY)),
    ];
    const footer = !doc.closed && doc.task !== "second" && this.scope.element;
    const take = (labels) => {
      coder.picker.back();
      coder.picker.choices.setTicks(codes(labels));
    };
    coder.show({ ...shown(doc, take), buttons, footer }, { ...moves, ...(!doc.closed && changes) });
    this.warn(doc);
    this.explain(doc);
  }

  /** The version on show stays as it is, so that saving over a change is a conflict. */
  warn(now) {
    const held = now.held_by ? t("review.heldBy", { who: now.held_by }) : "";
    if (now.closed) this.coder.warn(t("review.closed", now.first_row));
    else this.coder.warn(now.version === this.current.version ? held : lastChange(now));
  }

  /** The words behind the suggestions come after the document, which does not wait for them. */
  async explain(doc) {
    if (!model.can_explain || doc.blind || !doc.suggestions.length) return;
    const own = Object.fromEntries(model.fields.map((name) => [name, doc.fields[name] ?? null]));
    const request = { texts: [doc.text], fields: [own], top: NUMBERED, explain: true };
    const answer = await post("predict", request).catch(() => null);
    if (answer && doc === this.current) this.coder.explain(answer.predictions[0].suggestions);
  }

  /** A colleague's decision stays theirs, unless it is changed and that is confirmed. */
  async saveOrAsk(chosen) {
    const doc = this.current;
    const isReused = doc.source === "same-text" && !doc.reason && !this.isPicked;
    const who = isReused ? doc.reused_from.who : doc.decided_by;
    if (!who || who === name() || doc.task) return this.save(chosen);
    const isSame = JSON.stringify(codes(chosen)) === JSON.stringify(codes(doc.labels));
    const answer =
      isSame && !this.scope.isChanged
        ? "theirs"
        : await whoseStands(t("review.takeOver", { who }), doc, chosen);
    if (answer === "mine") return this.save(chosen);
    if (!answer) return;
    this.dropDrafts();
    tell(t("review.stands", { who }));
    await this.onward();
  }

  async save(chosen, doc = this.current) {
    const scope = this.scope.value;
    let saved;
    try {
      saved = await this.coder.saving(chosen, (labels) =>
        this.change("decide", doc, { labels, scope }),
      );
    } catch (error) {
      if (!error.answer?.document) throw error;
      return this.settle(error.answer.document, chosen);
    }
    this.dropDrafts();
    this.current = saved;
    const labels = codesOf(codes(chosen));
    if (scope === "text" && !doc.blind && saved.decided_scope === "alone")
      tell(t("review.savedAlone", { labels }));
    await this.onward();
  }

  dropDrafts() {
    for (const keyOf of [draftKey, scopeKey]) dropDraft(keyOf(this.current));
  }

  async settle(theirs, mine) {
    // Someone was first with a row that is coded twice, which makes this the second answer.
    if (theirs.task === "second" && this.current.blind) return this.save(mine, theirs);
    const answer = await whoseStands(t("conflict.heading"), theirs, mine);
    if (answer === "mine") return this.save(mine, theirs);
    this.dropDrafts();
    return answer === "theirs" ? this.onward() : this.show(theirs);
  }

  async propose(searched) {
    const title = await missingCode(searched);
    if (!title) return false;
    await post("project/proposals", { ...signed(), title, document: this.current.id });
    tell(t("proposing.sent", { title }));
    return true;
  }

  async comment() {
    const said = await commentOn();
    if (!said) return;
    await post(`project/documents/${this.current.id}/comment`, { ...signed(), ...said });
    tell(said.refer ? t("comment.referred") : t("comment.saved"));
    if (!said.refer) return this.open(this.current.id);
    await refreshQuietly();
    await this.onward();
  }

  async reopen() {
    this.show(await this.changeOrShow("reopen", this.current));
    tell(t("rows.reopened", { row: String(this.current.first_row.line) }));
  }

  /** A document that has changed meanwhile is shown as it now stands. */
  changeOrShow(action, doc) {
    return this.change(action, doc).catch((error) => {
      if (error.answer?.document) this.show(error.answer.document);
      throw error;
    });
  }

  async skip() {
    const { id, source, task } = this.current;
    await this.next(source === "person" && !task ? undefined : id);
    if (this.current?.id === id) tell(t("review.onlyOne"));
  }

  async back() {
    const id = this.visited.at(-1);
    if (!id) return tell(t("review.noneBefore"));
    this.visited = this.visited.slice(0, -1); // first, since its file may have been removed
    await this.open(id);
  }

  /** One's own change of the document on show, or else one's latest of all. */
  async undo() {
    const { current } = this;
    const isOwn = current?.can_undo && (this.isPicked || current.source === "person");
    const doc = isOwn ? current : (await this.call("last")).document;
    if (!doc) return tell(t("review.nothingToUndo"));
    const now = await this.changeOrShow("undo", doc);
    this.visited = this.visited.filter((id) => id !== doc.id);
    const wasDecided = doc.reason !== "reopened";
    // A slip is mostly one tick among several, so the ticks come back with the document.
    if (wasDecided && (now.source !== "person" || now.task)) {
      keepDraft(draftKey(now), doc.labels);
      keepDraft(scopeKey(now), doc.decided_scope);
    }
    this.show(now);
    const labels = codesOf(codes(doc.labels));
    tell(wasDecided ? t("review.undone", { labels }) : t("review.reopeningUndone"));
  }

  /** With nothing in hand: a job or someone's lease may have ended meanwhile. */
  lookAgain() {
    if (!isOnShow(this) || !this.ending || project.isOffline || isBusy()) return;
    if (project.queue) act(() => this.next());
    else this.finish(0);
  }

  finish(held) {
    const ending = endingOf(held);
    this.current = null;
    if (JSON.stringify(ending) === this.ending) return;
    this.ending = JSON.stringify(ending);
    display(endScreen(ending, this.visited.length > 0 && (() => this.back())));
    $("screen").focus();
    speak(ending.heading);
  }

  onKeyWhenFinished(event) {
    const { key, altKey, repeat, target } = event;
    if (!isOnShow(this) || this.current || repeat || altKey || target.closest("dialog, select"))
      return;
    if (key === "ArrowLeft") act(() => this.back());
    if (isUndo(event)) act(() => this.undo());
  }
}
