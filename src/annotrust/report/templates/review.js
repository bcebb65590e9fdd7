const sheet = JSON.parse(find("#sheet").textContent);
const progress = new Progress(sheet);
const [items, purposes, suggestions] = ["item", "purpose", "suggestion"].map((name) => progress.column(name));
const questions = document.querySelectorAll("template");
const nameOf = (button) => button.lastChild.textContent;
// Only where the classes are too many to have a key each.
const search = find("#ruling input");

const isSample = () => purposes[progress.at] === "sample";
const isBlind = () => isSample() && !progress.rulings[progress.at];

function showItem({ rulings, isAtEnd, at }) {
  find("#ruling").hidden = find("#skip").hidden = isAtEnd;
  find("#item").replaceChildren(isAtEnd ? "" : question());
  showEnd(rulings);
  showLastStep();
  find("#skip span").textContent = rulings[at] ? "Next" : "Skip";
  ruler.show(rulings[at], isSample() ? "" : suggestions[at]);
  // A button that kept the focus would take the next Enter for a click.
  (search && !isAtEnd && matchMedia("(hover)").matches ? search : find("main")).focus();
  if (search) {
    search.value = "";
    narrow();
  }
}

function question() {
  const content = questions[progress.at].content.cloneNode(true);
  content.querySelector(isBlind() ? ".opinions" : ".blind")?.remove();
  return content;
}

function showEnd(rulings) {
  const open = purposes.filter((_, row) => !rulings[row]);
  const nSampled = open.filter((purpose) => purpose === "sample").length;
  find("#skipped b").textContent = `The random sample lacks ${nSampled} of its rulings.`;
  find("#skipped").hidden = !nSampled;
  find("#resume").hidden = !open.length;
}

function showLastStep() {
  const [row, cell] = progress.steps.at(-1) ?? [];
  const done = cell ? `ruled “${ruler.name(cell)}”` : "skipped";
  find("#undo").disabled = row === undefined;
  find("#last").textContent = row === undefined ? "" : `Item ${items[row]} ${done}`;
}

// Leave the classes that contain what was typed, and mark the best match for Enter.
function narrow() {
  const typed = search.value.trim().toLowerCase();
  const name = (button) => nameOf(button).toLowerCase();
  for (const button of buttons) button.hidden = !name(button).includes(typed);
  const tests = [(b) => name(b) === typed, (b) => name(b).startsWith(typed), (b) => !b.hidden];
  mark(typed ? tests.map((test) => buttons.find(test)).find(Boolean) : undefined);
}

function mark(chosen) {
  for (const button of buttons) button.classList.toggle("marked", button === chosen);
  chosen?.scrollIntoView({ block: "nearest" });
}

function moveMark(step) {
  const shown = buttons.filter((button) => !button.hidden);
  mark(shown[Math.max(shown.indexOf(find(".marked")) + step, 0) % shown.length]);
}

function accept() {
  if (progress.isAtEnd) download();
  else if (search?.value || find(".marked")) find(".marked")?.click();
  else ruler.accept(isSample() ? "" : suggestions[progress.at]);
}

function download() {
  downloadSheet();
  find("main").focus();
}

function togglePlaying() {
  const player = find("#item :is(audio, video)");
  if (player.paused) player.play();
  else player.pause();
}

const undo = () => act(() => progress.undo());

// What a key does, or nothing if it is for the browser to handle.
function commandFor(event) {
  const key = event.key.toLowerCase();
  const isTyping = Boolean(search?.value);
  if (event.ctrlKey || event.metaKey) return key === "z" && !isTyping && undo;
  if (event.altKey || event.isComposing || event.target.matches("audio, video")) return false;
  if (key === "enter" || key === " ") {
    if (event.target.matches("button, a")) return false;
    return key === "enter" ? accept : !isTyping && find("#item :is(audio, video)") && togglePlaying;
  }
  if (key === "arrowleft" || key === "arrowright") return !isTyping && (key === "arrowleft" ? back : forward);
  if (search) {
    if (key.length === 1) search.focus();
    return { arrowdown: () => moveMark(1), arrowup: () => moveMark(-1), escape: show }[key];
  }
  const button = !progress.isAtEnd && buttons.find((button) => button.dataset.key === key);
  return button ? () => button.click() : { u: undo, backspace: undo, s: forward }[key];
}

addEventListener("keydown", (event) => {
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  // A key that is held down, like a double click, would rule on items that nobody has read.
  if (!event.repeat) command();
});
buttons.forEach((button, k) => {
  button.addEventListener("click", (event) => event.detail < 2 && ruler.press(k));
});
for (const [id, command] of Object.entries({ undo, back, download, skip: forward, resume: forward, finish: download })) {
  find(`#${id}`).addEventListener("click", command);
}
find("#done")?.addEventListener("click", (event) => event.detail < 2 && ruler.accept());
search?.addEventListener("input", narrow);
start();
