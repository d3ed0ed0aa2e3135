// Keeps the document on show for this person, for as long as they are at work.

import { post } from "../api.js";
import { isBusy } from "../shell.js";
import { inSession } from "./person.js";
import { project } from "./state.js";

const RENEWALS_PER_LEASE = 3;

export class Lease {
  /** A session holds one document, so a late renewal would let go of the next: await this first. */
  settled = Promise.resolve();

  /** `current()` is the document to keep, if any; `onRenew` gets it as it now stands. */
  constructor(current, onRenew) {
    Object.assign(this, { current, onRenew, activeAt: Date.now() });
    for (const kind of ["keydown", "pointerdown", "pointermove", "wheel"]) {
      addEventListener(kind, () => (this.activeAt = Date.now()), { passive: true });
    }
    setInterval(() => this.renew(), (1000 * project.lease_seconds) / RENEWALS_PER_LEASE);
  }

  renew() {
    const doc = this.current();
    const isAway = Date.now() - this.activeAt > 1000 * project.lease_seconds;
    if (!doc || isAway || isBusy() || this.isRenewing) return;
    this.isRenewing = true;
    this.settled = post(`project/documents/${doc.id}/open`, { ...inSession(), blind: doc.blind })
      .then(({ document }) => doc === this.current() && this.onRenew(document))
      .catch(() => {}) // a save that finds the lease gone is still safe
      .finally(() => (this.isRenewing = false));
  }
}
