const find = (selector) => document.querySelector(selector);
const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

// The buttons of the classes, with their keys or else with the field in which to look for one.
class Keypad {
  constructor(onPress) {
    this.onPress = onPress;
    this.buttons = [...find("#classes").children];
    this.search = find("#ruling [role=searchbox]");
    this.search?.addEventListener("input", () => this.narrow());
    this.buttons.forEach((button, k) => {
      // A double click would rule on an item that nobody has read.
      button.addEventListener("click", (event) => event.detail < 2 && this.press(k));
    });
  }

  get isTyping() {
    return Boolean(this.search?.value || this.marked);
  }

  press(k) {
    this.clear();
    this.onPress(k);
  }

  choose() {
    this.press(this.buttons.indexOf(this.marked));
  }

  show(isPressed) {
    this.buttons.forEach((button, k) => button.setAttribute("aria-pressed", isPressed(k)));
  }

  clear() {
    if (!this.search) return;
    this.search.value = "";
    this.narrow();
  }

  // Leave the classes that contain what was typed, and mark the best match for Enter.
  narrow() {
    const typed = fold(this.search.value);
    const name = (button) => fold(button.lastChild.textContent);
    for (const button of this.buttons) button.hidden = !name(button).includes(typed);
    const tests = [(b) => name(b) === typed, (b) => name(b).startsWith(typed), (b) => !b.hidden];
    this.mark(typed ? tests.map((test) => this.buttons.find(test)).find(Boolean) : undefined);
  }

  mark(chosen) {
    this.marked = chosen;
    for (const button of this.buttons) button.classList.toggle("marked", button === chosen);
    chosen?.scrollIntoView({ block: "nearest" });
  }

  moveMark(step) {
    const shown = this.buttons.filter((button) => !button.hidden);
    this.mark(shown[Math.max(shown.indexOf(this.marked) + step, 0) % shown.length]);
  }

  commandFor(key) {
    if (!this.search) {
      const k = this.buttons.findIndex((button) => button.dataset.key === key);
      return k >= 0 && (() => this.press(k));
    }
    return { arrowdown: () => this.moveMark(1), arrowup: () => this.moveMark(-1), escape: () => this.clear() }[key];
  }
}
