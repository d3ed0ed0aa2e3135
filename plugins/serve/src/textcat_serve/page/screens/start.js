// The one screen of `textcat serve`.

import { Paste } from "./paste.js";

export const start = () => ({ text: new Paste() });
