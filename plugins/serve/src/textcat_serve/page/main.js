// The flow of work: a document, its suggestions, saving, and on to the next.

import { call } from "./api.js";
import { $, count, fold, marked, number, percent } from "./dom.js";
import { NUMBERED, Picker } from "./picker.js";
import { Table } from "./table.js";

const MOST_SUGGESTIONS = 100;

let model, picker;
let reviewing = false;
let current = null; // the document whose labels are on show
let total = 0;
let busy = false;
const visited = []; // positions in the queue, for going back

/** One action at a time, so that a key pressed twice cannot save a document nobody has seen. */
async function act(action) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    await action();
    $("problem").hidden = true;
  } catch (error) {
    $("problem").textContent = error.message;
    $("problem").hidden = false;
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

function layOut(view) {
  reviewing = view === "review" || view === "finished";
  document.body.dataset.view = view;
  $("work").hidden = view === "finished";
  $("finished").hidden = view !== "finished";
  $("review-mode").ariaPressed = reviewing;
  $("paste-mode").ariaPressed = !reviewing;
  $("confidence").hidden = $("confirmed").hidden = true;
  $("heading").textContent = "Text";
  $("id").textContent = "";
}

/** The record for a text, with enough suggestions to cover all of its labels. */
async function predict(text, top = NUMBERED) {
  const request = { texts: [text], top, explain: model.can_explain };
  const [record] = (await call("predict", request)).predictions;
  const wanted = Math.min(record.labels.length + 2, MOST_SUGGESTIONS);
  return wanted > top ? predict(text, wanted) : record;
}

async function present(view, doc) {
  // A document that the model cannot take must not bar the way to the rest of the queue.
  const record = await predict(doc.text).catch((error) => {
    if (view !== "review") throw error;
    return { suggestions: [], labels: [], failure: error.message };
  });
  current = doc;
  layOut(view);
  const confidence = doc.confidence ?? record.confidence;
  if (confidence !== undefined) {
    $("confidence").textContent = `Confidence ${percent(confidence)}`;
    $("confidence").classList.toggle("good", !reviewing && record.status === "accept");
    $("confidence").hidden = false;
  }
  $("confirmed").hidden = !doc.confirmed;
  const why = record.failure ?? "The model has no suggestion for this text.";
  const whenEmpty = `${why} Type to search the labels.`;
  picker.show(record.suggestions, doc.confirmed ?? record.labels, whenEmpty);
  $("text").scrollTop = 0;
}

/** A document saved without labels teaches that none applies, so the button says so. */
function nameSaveButton(labels) {
  const saving = current && !labels.length ? "Save with no label" : "Save";
  $("save-name").textContent = model.feedback ? saving : "Copy the labels";
}

function showText(words) {
  const reasons = new Set(words.map(fold));
  $("text").replaceChildren(marked(current?.text ?? "", (word) => reasons.has(word)));
}

async function open(position) {
  const doc = await call(`review/${position}`);
  await present("review", doc);
  $("heading").textContent = `Document ${number(position)} of ${number(total)}`;
  $("id").textContent = /^text-[0-9a-f]{16}$/.test(doc.id) ? "" : doc.id;
}

async function openNext(after = 0) {
  const progress = await call(`review?after=${after}`);
  total = $("bar").max = progress.total;
  $("bar").value = progress.done;
  $("count").textContent = `${number(progress.done)} of ${number(total)} reviewed`;
  $("progress").hidden = $("look-back").hidden = !total;
  const from = reviewing && current?.position;
  if (progress.next) await open(progress.next);
  else {
    current = null;
    layOut("finished");
  }
  if (from && from !== progress.next) visited.push(from);
}

/** To the document seen before this one; after a restart, to the one before it in the queue. */
async function back() {
  const position = visited.at(-1) ?? (current ? current.position - 1 : total);
  if (position) await open(position);
  visited.pop();
}

/** From a confirmed document, on through the confirmed ones too, as one came back. */
async function skip() {
  if (!current.confirmed || current.position === total) return openNext(current.position);
  const from = current.position;
  await open(from + 1);
  visited.push(from);
}

function edit() {
  current = null;
  layOut("typing");
  picker.clear();
  $("input").focus();
}

async function suggest() {
  const text = $("input").value.replace(/\p{Surrogate}/gu, "\ufffd");
  if (text.trim()) await present("pasted", { text });
}

async function save() {
  if (!model.feedback) return copy();
  const { labels } = picker;
  $("status").textContent = "";
  await call("feedback", { id: current.id, text: current.text, labels }).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  $("status").textContent = `Saved: ${labels.join(", ") || "no label"}`;
  if (reviewing) return openNext(current.position);
  $("input").value = "";
  edit();
}

async function copy() {
  if (!navigator.clipboard) throw new Error("Browsers allow copying only on localhost or HTTPS.");
  await navigator.clipboard.writeText(picker.labels.join(";"));
  $("status").textContent = `Copied: ${picker.labels.join(", ") || "no label"}`;
  edit();
  $("input").select();
}

/** What a key does where it was pressed; nothing when it is the browser's to handle. */
function commandFor({ key, code, target, shiftKey, repeat }) {
  const once = (action) => () => repeat || act(action);
  if (target === $("input")) return key === "Enter" && !shiftKey && once(suggest);
  if (target.matches("button") && (key === "Enter" || key === " ")) return null;
  if (!current) return key === "ArrowLeft" && reviewing && once(back);
  if (key === "ArrowDown") return () => picker.move(1);
  if (key === "ArrowUp") return () => picker.move(-1);
  if (target === $("search") || picker.isSearching) {
    if (key === "Escape") return () => picker.endSearch();
    return key === "Enter" && (() => (picker.isSearching ? picker.pick() : picker.endSearch()));
  }
  if (key === "Enter") return once(save);
  if (key === "Escape") return !reviewing && edit;
  if (key === "ArrowLeft") return reviewing && once(back);
  if (key === "ArrowRight") return reviewing && once(skip);
  if (key === " ") return !target.matches("input") && (() => picker.toggle());
  if (key === "/") return () => $("search").focus();
  // By the key's place too: a Czech or French keyboard has letters where the digits are.
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1];
  if (digit) return () => (digit === "0" ? picker.untickAll() : picker.toggle(digit - 1));
  if (key.length === 1 || key === "Dead") $("search").focus(); // and the letter lands there
  return null;
}

function onKey(event) {
  if ($("sign-in").open || event.isComposing || event.altKey) return;
  if ((event.ctrlKey || event.metaKey) && event.key !== "Enter") return;
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  if (!busy) command();
}

function onPaste({ target }) {
  const { value, selectionStart, selectionEnd } = $("input");
  const replacesAll = selectionEnd - selectionStart === value.length;
  if (target === $("input") && replacesAll) setTimeout(() => act(suggest));
}

async function start() {
  model = await call("model");
  picker = new Picker(new Table((await call("labels")).labels), showText, nameSaveButton);
  document.title = `${model.name} · textcat`;
  $("model").textContent = `${model.name} · ${count(model.labels, "label")}`;
  $("modes").hidden = !model.review;
  const buttons = {
    suggest, save, skip, edit,
    previous: back, "look-back": back, "review-mode": openNext, "paste-mode": edit,
  };
  for (const [id, action] of Object.entries(buttons)) $(id).onclick = () => act(action);
  document.addEventListener("keydown", onKey);
  document.addEventListener("paste", onPaste);
  await (model.review ? openNext() : edit());
}

act(start);
