// The words that speak for a label, marked in the text.

import { h } from "../dom.js";

// A model does weigh these, but they explain nothing to a person.
const FUNCTION_WORDS = {
  en: `a an and are as at be been but by for from had has have if in into is its nor of on onto or
    such than that the their these this those to was were which with without`,
  pt: `a à ao aos as às até bem com como cuja cujo da das de desde do dos e é em entre essa esse
    esta este mas na nas nem no nos num numa o os ou para pela pelas pelo pelos por qual quais que
    são se sem ser seu seus sob sobre sua suas tais também um uma umas uns`,
  cs: `a aby ale ani bez by či dle do i jako je jeho její jejich jsou k ke která které který mezi
    na nad nebo o od po pod podle pro před přes při s se si ta také ten to u v včetně ve z za ze že`,
};

const WORD = /[\p{L}\p{M}\p{N}_]+/gu;

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Without the function words of `lang`; where it is not known, without those of any list. */
export function telling(words, lang) {
  const list = lang ? FUNCTION_WORDS[lang.slice(0, 2)] : Object.values(FUNCTION_WORDS).join(" ");
  const empty = new Set(fold(list ?? "").match(WORD));
  return words.filter((word) => !empty.has(fold(word)));
}

/** The pieces of `text`, with each of `words` inside <mark>, whatever its case and accents. */
export function marked(text, words) {
  const wanted = new Set(words.map(fold));
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const { 0: word, index } of wanted.size ? text.matchAll(WORD) : []) {
    if (!wanted.has(fold(word))) continue;
    pieces.append(text.slice(done, index), h("mark", word));
    done = index + word.length;
  }
  pieces.append(text.slice(done));
  return pieces;
}
