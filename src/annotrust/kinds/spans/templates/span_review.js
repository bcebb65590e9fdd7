const { sheet, classes, texts } = JSON.parse(find("#job").textContent);
const progress = new Progress(sheet);
const [items, purposes, suggestions, votes, reasons] = ["item", "purpose", "suggestion", "votes", "reasons"].map((name) => progress.column(name));
const N_COLOURS = 6;

// The item on show. Offsets count code points, so its text is an array of them.
let characters = [];
let spans = [];

// A cell's first class may be guarded against being taken for a formula.
const classOf = (name) => Math.max(classes.indexOf(name), sheet.classes.indexOf(name));
const parse = (cell) =>
  [...cell.matchAll(/(.+?) (\d+)-(\d+)(?: "[^"]*")?(?:; |$)/g)].map(([, name, start, end]) => ({ label: classOf(name), start: +start, end: +end }));
const write = () => spans.map(({ label, start, end }, k) => `${(k ? classes : sheet.classes)[label]} ${start}-${end}`).join("; ") || "(none)";
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function showItem({ rulings, isAtEnd, at }) {
  find("#classes").hidden = find("#finish").hidden = isAtEnd;
  if (isAtEnd) return;
  const isSample = purposes[at] === "sample";
  const isBlind = isSample && !rulings[at];
  find("#name").textContent = `${at + 1} of ${rulings.length} · Item ${items[at]}`;
  Object.assign(find("#purpose"), { textContent: isSample ? "random sample" : "in doubt", className: `tag ${isSample ? "plain" : "warn"}` });
  find(".blind").hidden = !isBlind;
  find(".opinions").hidden = isBlind;
  find(".opinions dd").textContent = isBlind ? "" : [votes[at], reasons[at]].join("\n").trim();
  characters = [...texts[at]];
  spans = isBlind ? [] : parse(rulings[at] || suggestions[at]);
  draw();
}

function draw() {
  spans.sort((a, b) => a.start - b.start || b.end - a.end);
  const cuts = [...new Set([0, characters.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  find("#marked").replaceChildren(...cuts.slice(1).map((end, k) => piece(cuts[k], end)));
  find("#spans").replaceChildren(...spans.map(remover));
  // A button that kept the focus would take the next Enter for a click.
  find("main").focus({ preventScroll: true });
}

function piece(start, end) {
  const textContent = characters.slice(start, end).join("");
  const open = spans.filter((span) => span.start <= start && start < span.end).reverse();
  if (!open.length) return textContent;
  const mark = element("mark", { textContent, className: `c${open[0].label % N_COLOURS}` });
  const ending = open.filter((span) => span.end === end).map((span) => classes[span.label]);
  if (ending.length) mark.dataset.ends = ending.join(" ");
  return mark;
}

function remover(span) {
  const words = characters.slice(span.start, Math.min(span.end, span.start + 40)).join("");
  const onclick = () => {
    spans = spans.filter((other) => other !== span);
    draw();
  };
  return element("button", { type: "button", className: `c${span.label % N_COLOURS}`, textContent: `${classes[span.label]}: ${words} ×`, onclick });
}

// Mark the selected words. A span with the same ends only changes its class.
function mark(label) {
  const selection = getSelection();
  if (!selection.rangeCount) return;
  const selected = selection.getRangeAt(0);
  const offset = (node, position) => {
    const before = document.createRange();
    before.setStart(find("#marked"), 0);
    before.setEnd(node, position);
    return Math.min([...before.toString()].length, characters.length);
  };
  let [start, end] = [offset(selected.startContainer, selected.startOffset), offset(selected.endContainer, selected.endOffset)];
  while (start < end && !characters[start].trim()) start += 1;
  while (start < end && !characters[end - 1].trim()) end -= 1;
  if (start === end) return;
  spans = [...spans.filter((span) => span.start !== start || span.end !== end), { label, start, end }];
  selection.removeAllRanges();
  draw();
}

const finish = () => (progress.isAtEnd ? downloadSheet() : act(() => progress.rule(write())));

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && key.startsWith("arrow"))) return;
  if (key === "enter" && event.target.matches("button")) return;
  const label = buttons.findIndex((button) => button.dataset.key === key);
  const command = label < 0 ? { enter: finish, arrowleft: back, arrowright: forward }[key] : () => mark(label);
  if (!command) return;
  event.preventDefault();
  if (!event.repeat) command();
});
buttons.forEach((button, label) => {
  // Pressing the button must not clear the selection.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => mark(label));
});
for (const [id, command] of Object.entries({ back, skip: forward, finish, download: downloadSheet })) {
  find(`#${id}`).addEventListener("click", (event) => event.detail < 2 && command());
}
start();
