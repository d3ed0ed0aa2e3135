// The project's progress, kept fresh while other people and the background job change it.

import { get } from "../api.js";
import { latest } from "../dom.js";
import { readModel } from "../model.js";
import { isLead, name } from "./person.js";

const BUSY_MS = 1000;
const IDLE_MS = 5000;

export const project = {};

const watchers = [];
const read = latest(() => get("project"));
let timer;

/** `watcher` is called after each look at the project. It may fail: the next look tries again. */
export const watch = (watcher) => watchers.push(watcher);

export async function refresh() {
  try {
    const now = await read();
    if (!now) return;
    // A job may be over between two looks, but a training always starts the count of decisions anew.
    const hasChanged = project.job?.kind !== now.job?.kind || project.ready !== now.ready;
    if (hasChanged || now.new_decisions < project.new_decisions) await readModel();
    Object.assign(project, now, { queue: now.queue + ownTasks(now), isOffline: false });
  } catch (error) {
    project.isOffline = true;
    throw error;
  } finally {
    clearTimeout(timer);
    timer = setTimeout(lookAgain, project.job ? BUSY_MS : IDLE_MS);
    if (project.rows) await Promise.allSettled(watchers.map(async (watcher) => watcher()));
  }
}

/** How many rows wait for this person as a second coder, or as a lead. */
const ownTasks = ({ tasks }) =>
  tasks
    .filter(({ kind, not_for: notFor }) => notFor !== name() && (kind === "second" || isLead()))
    .reduce((sum, { rows }) => sum + rows, 0);

function lookAgain() {
  if (document.hidden) document.addEventListener("visibilitychange", lookAgain, { once: true });
  else refreshQuietly();
}

/** The header shows that the server is away; only what a person asked for earns a complaint. */
export const refreshQuietly = () => refresh().catch(() => {});
