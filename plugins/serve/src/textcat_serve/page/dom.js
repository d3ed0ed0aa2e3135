// Data reaches the page only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export const number = (n) => n.toLocaleString("en");

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Without case or accents. */
export const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The pieces of `text`, with the words that `isMarked` picks inside <mark>. */
export function marked(text, isMarked) {
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const { 0: word, index } of text.matchAll(/[\p{L}\p{M}\p{N}_]+/gu)) {
    if (!isMarked(fold(word))) continue;
    pieces.append(text.slice(done, index), element("mark", "", word));
    done = index + word.length;
  }
  pieces.append(text.slice(done));
  return pieces;
}
