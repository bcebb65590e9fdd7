// The review page. What a ruling is, only the kind's editor knows, and `editorFor(page)` gives it:
//
//   show(value, isOwn)   Draw a value, which is the reviewer's own or else the suggestion.
//   press(k)             A class was chosen. Call `page.rule` or `page.draft` with a value.
//   write(value)         Its cell in the sheet.
//
// An editor that builds a ruling up in drafts also has `empty`, the value to start from. Any may have:
//
//   open(row)            Another row has come on view.
//   describe(value)      A few words for it, if its cell is too long to read.
//   problem(value)       Why this cannot be ruled.
//   commandFor(event)    What a key does, before the page looks at it.
//
// A value is anything that JSON can hold, apart from null.

// In milliseconds. An Enter this soon after a ruling is a slip, since nobody reads so fast.
const SLIP = 300;
// Keys that follow each other this closely are one word or number.
const TYPING = 700;

const job = JSON.parse(find("#job").textContent);
const steps = new Steps(job.id, job.rows);
const templates = document.querySelectorAll("template");
const keypad = new Keypad((k) => (k < job.classes.length ? editor.press(k) : page.rule(editor.empty)));
// Where the ruling is a text, letters and arrows belong to it.
const isWritten = Boolean(find("textarea"));
const isNumeric = Boolean(find("#ruling input")) && !keypad.search;
let onView, clicked;
let ruledAt = -Infinity;
let mistypedAt = -Infinity;
let hasDownloaded = false;

// What an editor may use.
const page = {
  classes: job.classes,
  settings: job.settings,
  keypad,
  field: find("#ruling :is(input, textarea)"),
  none: job.none,
  get value() {
    return steps.drafts[steps.at] ?? steps.rulings[steps.at] ?? job.rows[steps.at].suggestion ?? editor.empty ?? null;
  },
  rule(value) {
    act(() => steps.rule(value));
    ruledAt = Date.now();
  },
  // What is the same as the row's ruling, or as where it starts from, is no draft.
  draft: (value) => act(() => steps.add("draft", isSame(value, steps.rulings[steps.at] ?? start()) ? null : value)),
  say(text, tone = "muted") {
    Object.assign(find("#last"), { textContent: text, className: tone });
  },
  addButton(title, key, command) {
    const button = element("button", { type: "button", className: "own" });
    button.append(`${title} `, element("kbd", { textContent: key }));
    find("#accept").after(button);
    onClick(button, command);
    return button;
  },
};
const editor = editorFor(page);

// A number is typed from scratch, and other drafts change the suggestion.
const start = () => (isNumeric ? null : job.rows[steps.at].suggestion) ?? editor.empty;
const isEmpty = (value) => isSame(value, editor.empty ?? null);
const cellOf = (value) => (value === null ? "" : editor.write(value) || job.none);
const describe = editor.describe ?? ((value) => `“${cellOf(value)}”`);
const isHidden = () => job.rows[steps.at].isSample && steps.rulings[steps.at] === null;
const isOwn = () => steps.drafts[steps.at] !== null || steps.rulings[steps.at] !== null;

function act(action) {
  ruledAt = -Infinity;
  action();
  find("#unsaved").hidden = steps.save();
  show();
}

// Showing

function show() {
  const { rulings, drafts, isAtEnd, at } = steps;
  const [nRuled, nDrafts] = [rulings, drafts].map((values) => values.filter((value) => value !== null).length);
  find("#count").textContent = `${nRuled} of ${rulings.length} ruled${nDrafts ? ` · ${plural(nDrafts, "draft")}` : ""}`;
  find("progress").value = nRuled;
  hasDownloaded &&= nDrafts > 0;
  find("#drafts").hidden = !nDrafts || !(isAtEnd || hasDownloaded);
  find("#drafts b").textContent = `You have left ${plural(nDrafts, "draft")}.`;
  for (const part of document.querySelectorAll("#item, #ruling, #accept, #skip, footer .own")) part.hidden = isAtEnd;
  find("#end").hidden = !isAtEnd;
  find("#back").disabled = at === 0;
  showLastStep();
  if (isAtEnd) showEnd();
  else showItem();
  focus();
}

function showItem() {
  const { rulings, at } = steps;
  const isBlind = isHidden();
  if (!isSame(onView, [at, isBlind])) {
    onView = [at, isBlind];
    const content = templates[at].content.cloneNode(true);
    content.querySelector(isBlind ? ".opinions" : ".blind")?.remove();
    find("#item").replaceChildren(content);
    find("#item").scrollTop = 0;
    keypad.clear();
    editor.open?.(at);
  }
  showAccept();
  find("#skip span").textContent = rulings[at] === null ? "Skip" : "Next";
  editor.show(page.value, isOwn());
}

// The button says what Enter would do.
function showAccept() {
  if (steps.isAtEnd) return;
  const asItIs = () => `${steps.rulings[steps.at] === null ? "Accept" : "Keep"} ${describe(page.value)}`;
  const choice = `Choose ${keypad.marked?.lastChild.textContent ?? "a class"}`;
  find("#accept span").textContent = keypad.isTyping ? choice : isHidden() || steps.drafts[steps.at] !== null ? "Rule" : asItIs();
  find("#accept").disabled = isHidden() && !("empty" in editor) && !keypad.isTyping;
}

function showEnd() {
  const open = job.rows.filter((_, row) => steps.rulings[row] === null);
  const nSampled = open.filter((row) => row.isSample).length;
  onView = undefined;
  find("#item").replaceChildren();
  if (page.field) page.field.value = "";
  keypad.clear();
  find("#end h2").textContent = open.length ? `That was the last ${job.unit}. You skipped ${open.length}.` : `Every ${job.unit} is ruled.`;
  find("#skipped b").textContent = `The random sample lacks ${nSampled} of its rulings.`;
  find("#skipped").hidden = !nSampled;
  find("#resume").hidden = steps.nextOpen(-1) === job.rows.length;
}

function showLastStep() {
  const step = steps.steps.at(-1);
  find("#undo").disabled = !step;
  if (!step) return page.say("");
  const name = job.rows[step.row].name;
  if (step.did === "rule") page.say(`Ruled ${name}: ${describe(step.value)}`);
  else if (step.did === "skip") page.say(`Skipped ${name}${steps.drafts[step.row] === null ? "" : ", and kept its draft"}`);
  else page.say(step.value === null ? "" : `Kept a draft of ${name}`);
}

// A button that kept the focus would take the next Enter for a click. A phone's keyboard would cover the item.
function focus() {
  const isInField = page.field && (matchMedia("(hover)").matches || document.activeElement === page.field);
  (steps.isAtEnd ? find("#end") : isInField ? page.field : find(".content")).focus({ preventScroll: true });
}

// Commands

const back = () => act(() => steps.back());
const forward = () => act(() => steps.forward());
const undo = () => act(() => steps.undo());
const mend = () => act(() => (steps.at = steps.drafts.findIndex((draft) => draft !== null)));

function accept() {
  if (steps.isAtEnd) return download();
  if (keypad.isTyping) return keypad.marked ? keypad.choose() : page.say("No class has those letters. Esc clears them.", "problem");
  const problem = isOwn() || !isEmpty(page.value) ? editor.problem?.(page.value) : nothingEntered();
  if (problem) return page.say(problem, "problem");
  if (Date.now() - ruledAt < SLIP) return page.say(`That Enter came too soon for this ${job.unit}. Press it again.`, "problem");
  if (steps.isOpen(steps.at)) page.rule(page.value);
  else forward();
}

// That there is nothing to find is a ruling like any other, so it must be chosen.
function nothingEntered() {
  return job.none ? `Nothing is entered. If that is right, choose ${job.none}.` : "Enter your ruling first.";
}

function download() {
  const href = URL.createObjectURL(new Blob([toCsv()], { type: "text/csv" }));
  element("a", { href, download: job.download }).click();
  hasDownloaded = true;
  show();
}

function toCsv() {
  const [header, ...rows] = job.table;
  const [isFormula, isHarmless] = job.formula.map((pattern) => new RegExp(pattern));
  const guarded = (cell) => (isFormula.test(cell) && !isHarmless.test(cell) ? `'${cell}` : cell);
  // A ruling that came with the sheet stays as it was written.
  const isNew = (row) => steps.rulings[row] !== job.rows[row].ruling;
  const filled = rows.map((cells, row) => (isNew(row) ? cells.with(header.indexOf("ruling"), guarded(cellOf(steps.rulings[row]))) : cells));
  const drafts = ["draft", ...steps.drafts.map((draft) => guarded(cellOf(draft)))];
  const table = [header, ...filled].map((cells, n) => (drafts.slice(1).some(Boolean) ? [...cells, drafts[n]] : cells));
  // A spreadsheet may also split at a semicolon or tab.
  const quoted = (cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return table.map((cells) => `${cells.map(quoted).join(",")}\n`).join("");
}

function togglePlaying() {
  const player = find("#item :is(audio, video)");
  if (player.paused) player.play();
  else player.pause();
}

// Keys and clicks

// Within what was typed, the arrows move the caret. At its ends they leave the item.
function movesCaret(key) {
  const { selectionStart: start, selectionEnd: end, value } = page.field ?? {};
  return Boolean(value) && (keypad.isTyping || (start === end && (key === "arrowleft" ? start > 0 : end < value.length)));
}

// What a key does, or nothing if it is for the browser to handle.
function commandFor(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) return key === " " ? find("#item :is(audio, video)") && togglePlaying : key === "z" && !keypad.isTyping && undo;
  if (event.altKey || event.isComposing || event.target.matches("audio, video")) return false;
  if ((key === "enter" || key === " ") && event.target.matches("button, a")) return false;
  if (isWritten) return { pageup: back, pagedown: forward, enter: !event.shiftKey && accept, arrowright: steps.isAtEnd && forward }[key];
  if (key === "arrowleft" || key === "arrowright") return !event.shiftKey && !movesCaret(key) && (key === "arrowleft" ? back : forward);
  if (key === " " && !keypad.isTyping) return find("#item :is(audio, video)") && togglePlaying;
  const letters = keypad.search ? {} : { u: undo, s: forward, backspace: !page.field && undo };
  const command = (!steps.isAtEnd && keypad.commandFor(key)) || { ...letters, enter: accept }[key];
  if (!command && key.length === 1 && !steps.isAtEnd) page.field?.focus();
  return command;
}

// Someone who types 3.5 or a class's name where one key rules has not ruled, and the rest is no command.
function isMistyped(event) {
  const isKnown = keypad.commandFor(event.key.toLowerCase()) || commandFor(event) || editor.commandFor?.(event);
  const isStray = event.key.length === 1 && !(isKnown || page.field || event.ctrlKey || event.metaKey);
  if (isStray && event.key !== " " && Date.now() - ruledAt < TYPING) undo();
  else if (Date.now() - mistypedAt >= TYPING) return false;
  mistypedAt = Date.now();
  page.say("Nothing was ruled. Press only the key on a button.", "problem");
  return true;
}

keypad.search?.addEventListener("input", showAccept);
addEventListener("keydown", (event) => {
  if (isMistyped(event)) return event.preventDefault();
  const isForEditor = !(steps.isAtEnd || keypad.isTyping || event.ctrlKey || event.metaKey || event.altKey);
  const own = isForEditor && editor.commandFor?.(event);
  const command = own || commandFor(event);
  if (!command) return;
  event.preventDefault();
  // A key that is held down, like a double click, would rule on items that nobody has read.
  if (own || !event.repeat) command();
  showAccept();
});

// The second click of a double one counts only to go further back. It may have hit a button that moved.
function onClick(button, command) {
  button.addEventListener("click", (event) => {
    const isRepeated = clicked === command && [undo, back].includes(command);
    clicked = command;
    if (event.detail < 2 || isRepeated) command();
    focus();
  });
}

for (const [id, command] of Object.entries({ accept, back, undo, mend, download, skip: forward, resume: forward, finish: download })) {
  onClick(find(`#${id}`), command);
}
// The same sheet may be open in another tab.
addEventListener("storage", (event) => {
  if (event.key !== steps.key) return;
  steps.load();
  show();
});
act(() => {});
