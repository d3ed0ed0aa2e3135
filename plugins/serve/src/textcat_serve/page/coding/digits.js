// A digit is a suggestion's number, but it may also be the start of a code.

const CODE_GAP_MS = 1000;

/**
 * One digit ticks at once. If more of a code follows it within a second, the tick is taken back and
 * both go to the search. Any other key in between, such as Space, keeps two numbers apart.
 */
export class Digits {
  pending = null;

  constructor(picker) {
    this.picker = picker;
  }

  /** Forget the last digit; gives it if it was typed just now. */
  end() {
    const { pending } = this;
    this.pending = null;
    return pending && Date.now() - pending.time < CODE_GAP_MS ? pending : null;
  }

  tick(digit) {
    const { choices } = this.picker;
    if (!choices.items.length || digit > choices.items.length)
      return this.picker.startSearch(digit);
    if (choices.items.some(({ label }) => /\d/.test(label))) {
      this.pending = { digit, ticked: choices.ticked, at: choices.at, time: Date.now() };
    }
    if (digit === "0") choices.setTicks([]);
    else choices.press(digit - 1);
  }

  spell({ digit, ticked, at }, character) {
    this.picker.choices.setTicks(ticked, at);
    this.picker.startSearch(digit + character);
  }
}
