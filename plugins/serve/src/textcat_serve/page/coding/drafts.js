// Ticks that are not saved yet. They outlast a skip, another screen and a reload.

import { inTab } from "../storage.js";

const MOST = 200;

const all = () => inTab.get("drafts") ?? [];
const without = (key) => all().filter(([other]) => other !== key);

export const draftOf = (key) => all().find(([other]) => other === key)?.[1];

export const keepDraft = (key, chosen) =>
  inTab.set("drafts", [...without(key), [key, chosen]].slice(-MOST));

export const dropDraft = (key) => inTab.set("drafts", without(key));
