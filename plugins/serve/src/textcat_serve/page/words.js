// The page's words in the reader's language, and numbers and times as that language writes them.

import { inBrowser } from "./storage.js";

export const LANGUAGES = { en: "English", pt: "Português", cs: "Čeština" };

const baseOf = (tag) => tag.toLowerCase().split("-")[0];
const wanted = [inBrowser.get("language") ?? "", ...navigator.languages].map(baseOf);

export const language = wanted.find((each) => Object.hasOwn(LANGUAGES, each)) ?? "en";

const regional = navigator.languages.find(
  (tag) => /^\w\w-\w\w$/.test(tag) && baseOf(tag) === language,
);
const locale = regional ?? language;
const plurals = new Intl.PluralRules(locale);
const read = async (folder) => (await fetch(`${folder}/${language}.json`)).json();
const words = Object.assign(...(await Promise.all(["words", "screens/words"].map(read))));

/** The phrase with its `{names}` filled in. One with plural forms goes by `values.n`. */
export function t(key, values = {}) {
  const entry = words[key] ?? key;
  // Portuguese counts 0 as singular, but "0 linhas" is what people write.
  const form = values.n ? plurals.select(values.n) : "other";
  const phrase = typeof entry === "string" ? entry : (entry[form] ?? entry.other);
  return phrase.replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? number(values[name]) : values[name],
  );
}

export const number = (n) => n.toLocaleString(locale);

export const score = (n) =>
  n.toLocaleString(locale, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const percent = (share, decimals = 0) =>
  share.toLocaleString(locale, { style: "percent", minimumFractionDigits: decimals });

export const when = (time) =>
  new Date(time).toLocaleString(locale, { dateStyle: "short", timeStyle: "short" });
