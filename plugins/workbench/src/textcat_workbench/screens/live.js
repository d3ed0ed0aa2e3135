// A screen that is drawn again whenever the project has been looked at.

import { display, isOnShow } from "../shell.js";
import { refresh, watch } from "./state.js";

/** A subclass has an `element`, and a `draw()` that fills it. */
export class LiveScreen {
  constructor() {
    watch(() => isOnShow(this) && this.draw());
  }

  async enter() {
    await refresh();
    await this.draw();
    display(this.element);
  }
}
