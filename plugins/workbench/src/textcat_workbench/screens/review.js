// The queue: a document, a decision, and on to the next.

import { post } from "../api.js";
import { NUMBERED } from "../coding/choices.js";
import { Coder, firstTicks } from "../coding/coder.js";
import { dropDraft, keepDraft } from "../coding/drafts.js";
import { isUndo } from "../coding/keys.js";
import { $, h } from "../dom.js";
import { model } from "../model.js";
import { badge, codesOf, emptyScreen, key } from "../parts.js";
import { act, display, go, isBusy, isOnShow, speak, tell } from "../shell.js";
import { t } from "../words.js";
import { download } from "./files.js";
import { detailsOf, lastChange, settleConflict } from "./details.js";
import { Lease } from "./lease.js";
import { inSession, name } from "./person.js";
import { project, refreshQuietly, watch } from "./state.js";

const draftKey = ({ id, version, text }) => JSON.stringify([id, version, text.slice(0, 100)]);

export class Review {
  title = t("review.title");
  coder = new Coder();
  current = null;
  /** The ids of the documents seen before this one. */
  visited = [];
  /** This tab's decisions, as they stood once saved. */
  saved = [];
  /** Whether the document was picked from the rows, which is then the place to return to. */
  isPicked = false;

  constructor() {
    this.lease = new Lease(
      () => isOnShow(this) && this.current,
      (now) => this.warn(now),
    );
    watch(() => this.lookAgain());
    document.addEventListener("keydown", (event) => this.onKeyWhenFinished(event));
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
    this.show((await this.call(`documents/${id}/open`)).document);
  }

  async next(skip) {
    const from = this.current?.id;
    const { document, held } = await this.call("next", { skip });
    if (from && from !== document?.id) this.visited.push(from);
    if (document) this.show(document);
    else this.finish(held);
  }

  onward() {
    return this.isPicked ? go("rows") : this.next();
  }

  show(doc) {
    const { first_row: row, source, rows } = doc;
    this.current = doc;
    this.ending = null;
    const undo = () => this.undo();
    const moves = this.isPicked
      ? { leave: () => go("rows"), undo: doc.can_undo && undo }
      : { previous: () => this.back(), skip: () => this.skip(), undo };
    this.coder.show(
      {
        ...doc,
        labels: firstTicks(doc),
        ...(source === "person" && { confidence: null, fallback: null }),
        heading: row ? t("review.row", row) : t("coder.text"),
        draft: draftKey(doc),
        badges: [
          rows > 1 &&
            h(
              "span.badge.plain#equal",
              { title: t("review.equalMeans") },
              t("review.equal", { n: rows }),
            ),
          source !== "open" &&
            !doc.reason &&
            badge(t(`source.${doc.basis ?? source}`), source === "person" ? "good" : "model"),
        ],
        details: detailsOf(doc),
        buttons:
          this.isPicked &&
          h("button#leave", { onclick: () => act(moves.leave) }, t("review.toRows"), key("Esc")),
      },
      { save: (chosen) => this.save(chosen), ...moves },
    );
    this.warn(doc);
    this.explain(doc);
  }

  /** The version on show stays as it is, so that saving over a change is a conflict. */
  warn(now) {
    const held = now.held_by ? t("review.heldBy", { who: now.held_by }) : "";
    this.coder.warn(now.version === this.current.version ? held : lastChange(now));
  }

  /** The words behind the suggestions come after the document, which does not wait for them. */
  async explain(doc) {
    if (!model.can_explain || !doc.suggestions.length) return;
    const own = Object.fromEntries(model.fields.map((name) => [name, doc.fields[name] ?? null]));
    const request = { texts: [doc.text], fields: [own], top: NUMBERED, explain: true };
    const answer = await post("predict", request).catch(() => null);
    if (answer && doc === this.current) this.coder.explain(answer.predictions[0].suggestions);
  }

  async save(chosen, doc = this.current) {
    try {
      this.current = await this.coder.saving(chosen, (labels) =>
        this.change("decide", doc, { labels }),
      );
    } catch (error) {
      if (!error.answer?.document) throw error;
      return this.settle(error.answer.document, chosen);
    }
    this.saved.push(this.current);
    await this.onward();
  }

  async settle(theirs, mine) {
    const answer = await settleConflict(theirs, mine);
    if (answer === "mine") return this.save(mine, theirs);
    dropDraft(draftKey(this.current));
    return answer === "theirs" ? this.onward() : this.show(theirs);
  }

  async skip() {
    const { id, source } = this.current;
    await this.next(source === "person" ? undefined : id);
    if (this.current?.id === id) tell(t("review.onlyOne"));
  }

  async back() {
    if (!this.visited.length) return tell(t("review.noneBefore"));
    await this.open(this.visited.at(-1));
    this.visited.pop();
  }

  /** Of a document picked from the rows, anyone's last change; in the queue, only one's own. */
  async undo() {
    const isOwn = this.isPicked || this.current?.decided_by === name();
    const doc = isOwn ? this.current : this.saved.at(-1);
    if (!doc) return tell(t("review.nothingToUndo"));
    const forget = () => (this.saved = this.saved.filter(({ id }) => id !== doc.id));
    const now = await this.change("undo", doc).catch((error) => {
      if (error.answer?.document) {
        forget();
        this.show(error.answer.document);
      }
      throw error;
    });
    forget();
    if (this.visited.at(-1) === doc.id) this.visited.pop();
    // A slip is mostly one tick among several, so the ticks come back with the document.
    if (doc.source === "person" && now.source !== "person") keepDraft(draftKey(now), doc.labels);
    this.show(now);
    const labels = codesOf(doc.labels.map(({ label }) => label));
    tell(doc.source === "person" ? t("review.undone", { labels }) : t("review.reopeningUndone"));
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
    const button = (id, content, action) => h(id, { onclick: () => act(action) }, content);
    const buttons = [
      this.visited.length > 0 &&
        button("button#look-back", [key("←"), t("review.lookBack")], () => this.back()),
      ending.isDone
        ? button("button.primary#download", t("review.download"), () => download(null, "xlsx"))
        : h("a.button", { href: "#overview" }, t("overview.title")),
    ];
    display(
      emptyScreen(
        ending.isDone,
        ending.heading,
        h("p.quiet", ending.remark),
        h("div.buttons", buttons),
      ),
    );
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

function endingOf(held) {
  const { rows, ready, job, problem } = project;
  if (job) return { heading: t("review.wait"), remark: t("review.waitRemark") };
  if (problem && rows.open) return { heading: t("summary.problem"), remark: problem };
  if (!ready || !rows.total)
    return { heading: t("review.notYet"), remark: t("review.notYetRemark") };
  if (held) return { heading: t("review.noneFree"), remark: t("review.held", { n: held }) };
  return { heading: t("review.finished"), remark: t("review.finishedRemark"), isDone: true };
}
