// The screens of `textcat serve`.

import { Coder } from "../coding/coder.js";
import { model } from "../model.js";
import { Paste } from "./paste.js";
import { Queue } from "./queue.js";

export function start() {
  const coder = new Coder();
  return { ...(model.review && { review: new Queue(coder) }), text: new Paste(coder) };
}
