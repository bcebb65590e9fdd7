const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

// All that a reviewer did, as a list of steps, so that any number can be undone. A step has a
// `row`, and says that it `did` "rule", "skip" or "draft". The first and the last have a `value`.
class Steps {
  // Earlier edits of a row are merged into the next, or long texts would fill the browser's store.
  static SINGLY_UNDONE = 50;

  constructor(id, rows) {
    // Browsers give all local files one store, so the key has a hash of the whole sheet.
    this.key = `annotrust review steps ${id}`;
    this.rows = rows;
    this.replay([]);
    this.at = this.nextOpen(-1);
    this.load();
  }

  load() {
    try {
      // A local file that asks Chromium for its store too soon gets an empty one, which is never
      // saved. Reading the cookies waits until the browser knows of the page.
      void document.cookie;
      const { steps, at } = JSON.parse(localStorage.getItem(this.key));
      this.replay(steps);
      this.at = at;
    } catch {
      // Nothing is stored, or storage is blocked. The first save finds that, and the page says so.
    }
  }

  save() {
    try {
      localStorage.setItem(this.key, JSON.stringify({ steps: this.steps, at: this.at }));
      return true;
    } catch {
      return false;
    }
  }

  // Each row's ruling and draft follow from the steps. Both are null where there is none.
  replay(steps) {
    this.steps = steps;
    this.rulings = this.rows.map((row) => row.ruling);
    this.drafts = this.rows.map(() => null);
    for (const { row, did, value } of steps) {
      if (did === "rule") this.rulings[row] = value;
      if (did !== "skip") this.drafts[row] = did === "draft" ? value : null;
    }
  }

  add(did, value) {
    const steps = [...this.steps, { row: this.at, did, value }];
    const isMerged = (step, n) => step.did === "draft" && steps[n + 1].did === "draft" && steps[n + 1].row === step.row;
    this.replay(steps.filter((step, n) => n >= steps.length - Steps.SINGLY_UNDONE || !isMerged(step, n)));
  }

  get isAtEnd() {
    return this.at === this.rows.length;
  }

  isOpen(row) {
    return this.rulings[row] === null || this.drafts[row] !== null;
  }

  // The first row after this one that has no ruling or has a draft, or else the end.
  nextOpen(after) {
    const found = this.rows.findIndex((_, row) => row > after && this.isOpen(row));
    return found < 0 ? this.rows.length : found;
  }

  rule(value) {
    this.add("rule", value);
    this.at = this.nextOpen(this.at);
  }

  forward() {
    if (this.isAtEnd) this.at = this.nextOpen(-1);
    else if (this.rulings[this.at] !== null) this.at += 1;
    else {
      this.add("skip");
      this.at = this.nextOpen(this.at);
    }
  }

  back() {
    this.at = Math.max(this.at - 1, 0);
  }

  undo() {
    this.at = this.steps.at(-1)?.row ?? this.at;
    this.replay(this.steps.slice(0, -1));
  }
}
