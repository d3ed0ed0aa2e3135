// The walk through a `--review` file.

import { get, post } from "../api.js";
import { $, fill, h } from "../dom.js";
import { badge, emptyScreen, sized } from "../parts.js";
import { act, display } from "../shell.js";
import { t } from "../words.js";
import { documentOf, predict } from "./suggest.js";

export class Queue {
  title = t("review.title");
  current = null;
  total = 0;
  /** Positions, for going back. */
  visited = [];

  constructor(coder) {
    this.coder = coder;
  }

  enter() {
    return this.next(this.current ? this.current.position - 1 : 0);
  }

  async next(after) {
    const { total, done, next } = await get("review", { after });
    const from = this.current?.position;
    this.total = total;
    const bar = h("span.bar", sized("span.person", done / (total || 1)));
    fill($("standing"), h("span#count", t("serve.done", { done, total })), bar);
    if (next) await this.open(next);
    else this.finish();
    if (from && from !== next) this.visited.push(from);
  }

  async open(position) {
    const found = await get(`review/${position}`);
    const { id, text, confidence, reason, fallback, confirmed } = found;
    // A document that the model cannot take must not bar the way to the rest of the queue.
    const record = await predict(text).catch(({ message }) => ({
      suggestions: [],
      labels: [],
      message,
    }));
    const asFiled = { ...record, status: "review", confidence, reason, fallback };
    const doc = await documentOf(text, asFiled, confirmed);
    this.current = found;
    this.coder.show(
      {
        ...doc,
        heading: t("serve.document", { position, total: this.total }),
        badges: [!/^text-[0-9a-f]{16}$/.test(id) && badge(id), doc.badges],
        draft: JSON.stringify([position, id, text.slice(0, 100), confirmed]),
        whenEmpty: record.message,
      },
      { save: (chosen) => this.save(chosen), previous: () => this.back(), skip: () => this.skip() },
    );
  }

  finish() {
    this.current = null;
    const back = h(
      "button#look-back",
      { onclick: () => act(() => this.back()) },
      t("review.lookBack"),
    );
    display(
      emptyScreen(
        true,
        t("review.finished"),
        h("p.quiet", t("serve.finished")),
        this.total > 0 && back,
      ),
    );
    $("screen").focus();
  }

  async save(chosen) {
    const { id, text, position } = this.current;
    await this.coder.saving(chosen, (labels) => post("feedback", { id, text, labels }));
    await this.next(position);
  }

  /** To the document seen before this one; after a restart, to the one before it in the queue. */
  async back() {
    const position = this.visited.at(-1) ?? (this.current ? this.current.position - 1 : this.total);
    if (position) await this.open(position);
    this.visited.pop();
  }

  /** From a confirmed document, on through the confirmed ones too, as one came back. */
  async skip() {
    const { position, confirmed } = this.current;
    if (!confirmed || position === this.total) return this.next(position);
    await this.open(position + 1);
    this.visited.push(position);
  }
}
