// A ruling is any number of spans. A value is a sorted list of each one's start, end and class.
// Offsets count code points, so a text is an array of them.
function editorFor(page) {
  const overlap = ([start, end], [from, to]) => start < to && from < end;
  const removal = page.addButton("Remove", "Del", remove);
  let characters, words, holder, parts;
  // The selection runs from the word `anchor` to the word `head`. If it began as a span, that is `held`.
  let selection;
  // Whether the pointer may select part of a word.
  let isExact = false;

  const ends = ({ anchor, head } = selection) => [Math.min(anchor[0], head[0]), Math.max(anchor[1], head[1])];
  const wordsOf = ([start, end]) => characters.slice(start, end).join("");
  const isSelected = (part) => Boolean(selection) && overlap(part.ends, ends());

  // Drawing

  // The stretches in which the same spans are open, as in `passages.py`, with an element for each word and gap.
  function draw(spans) {
    const edges = new Set([0, ...spans.flatMap(([start, end]) => [start, end])]);
    const cuts = [...new Set([...edges, ...words.flat(), characters.length])].sort((a, b) => a - b);
    const stretches = [];
    parts = cuts.slice(1).map((end, n) => {
      if (edges.has(cuts[n])) stretches.push(stretchAt(cuts[n], spans));
      const part = element("span", { ends: [cuts[n], end], textContent: wordsOf([cuts[n], end]) });
      return stretches.at(-1).appendChild(part);
    });
    holder.replaceChildren(...stretches);
  }

  function stretchAt(at, spans) {
    const open = innermostFirst(spans, at);
    if (!open.length) return element("span");
    const mark = element("mark", { className: `c${open[0][2] % page.settings.colours}` });
    const next = Math.min(...spans.flatMap(([start, end]) => [start, end]).filter((cut) => cut > at));
    const ending = open.filter(([, end]) => end === next).map(([, , k]) => page.classes[k]);
    if (ending.length) mark.dataset.ends = ending.join(" ");
    return mark;
  }

  function innermostFirst(spans, at) {
    return spans.filter((span) => overlap(span, [at, at + 1])).sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
  }

  // Selecting

  function select(chosen) {
    selection = chosen;
    for (const part of parts) part.classList.toggle("selected", isSelected(part));
    removal.disabled = !removable().length;
    if (selection?.isByKey) partAt(selection.head[0]).scrollIntoView({ block: "nearest" });
    if (selection) showVotesOn(ends());
  }

  // Where the votes scroll by themselves, beside the text.
  function showVotesOn([, end]) {
    const passage = [...document.querySelectorAll(".passage")].find(({ dataset }) => end <= dataset.end);
    if (passage) passage.parentElement.scrollTop += passage.getBoundingClientRect().top - passage.parentElement.getBoundingClientRect().top;
  }

  const partAt = (at) => parts.find((part) => part.ends[1] > at) ?? parts.at(-1);

  // The words that these characters touch. With `isCut`, only as far as the characters go.
  function covering([start, end], isCut) {
    const touched = words.filter((word) => overlap(word, [start, end]));
    const cut = ([from, to]) => (isCut ? [Math.max(from, start), Math.min(to, end)] : [from, to]);
    return touched.length ? { anchor: cut(touched[0]), head: cut(touched.at(-1)) } : undefined;
  }

  const holding = (span) => ({ anchor: span, head: span, ...covering(span, true), held: span });

  // Take over what was dragged, and tell whether anything was.
  function readBrowsersSelection() {
    const range = getSelection().isCollapsed ? undefined : getSelection().getRangeAt(0);
    if (!holder?.isConnected || !range?.intersectsNode(holder)) return false;
    const offset = (node, position) => {
      const before = document.createRange();
      before.setStart(holder, 0);
      before.setEnd(node, position);
      return [...before.toString()].length;
    };
    select(covering([offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)], isExact));
    return true;
  }

  // Clicks on one place go through its spans, then its word, then nothing. A second word that is
  // tapped, or clicked with Shift, ends the selection.
  function click(part, event) {
    const word = covering(part.ends);
    const isTapped = event.pointerType !== "mouse" && selection && !selection.held && !isSelected(part);
    if (selection && word && (event.shiftKey || isTapped)) return select({ ...selection, head: word.head });
    const turns = [...innermostFirst(page.value, part.ends[0]).map(holding), word];
    select(turns[turns.findIndex((turn) => isSame(turn, selection)) + 1]);
  }

  function moveHead(next, isExtended) {
    const head = selection ? (next(selection.head) ?? selection.head) : words[0];
    select({ ...(isExtended && selection ? selection : { anchor: head }), head, isByKey: true });
  }

  // The nearest word on the line below or above.
  function acrossLines(head, direction) {
    const boxOf = (word) => partAt(word[0]).getBoundingClientRect();
    const ahead = direction > 0 ? words.filter(([start]) => start >= head[1]) : words.filter(([, end]) => end <= head[0]).reverse();
    const from = boxOf(head);
    const line = [];
    for (const word of ahead) {
      const box = boxOf(word);
      if (Math.abs(box.top - from.top) < from.height / 2) continue;
      if (line.length && Math.abs(box.top - line[0].box.top) > from.height / 2) break;
      line.push({ word, box });
    }
    return line.sort((a, b) => Math.abs(a.box.left - from.left) - Math.abs(b.box.left - from.left))[0]?.word;
  }

  function stepThroughSpans(step) {
    const spans = step > 0 ? page.value : page.value.toReversed();
    const place = spans.findIndex((span) => isSame(span, selection?.held));
    const isAhead = (span) => !selection || step * (span[0] - ends()[0]) >= 0;
    const span = (place < 0 ? spans.find(isAhead) : spans[place + 1]) ?? spans[0];
    if (span) select({ ...holding(span), isByKey: true });
  }

  // Changing

  function removable() {
    if (!selection) return [];
    return page.value.filter((span) => (selection.held ? isSame(span, selection.held) : overlap(span, ends())));
  }

  // Someone who uses the keys goes on from the last word.
  function change(spans) {
    const last = selection.isByKey && covering(ends())?.head;
    getSelection().removeAllRanges();
    page.draft(spans.toSorted((a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]));
    select(last ? { anchor: last, head: last, isByKey: true } : undefined);
  }

  function remove() {
    const gone = removable();
    if (gone.length) change(page.value.filter((span) => !gone.includes(span)));
  }

  // A new span replaces the one that it was made from, and any with the same ends. It replaces
  // those of its class that it touches too, unless the annotators let such spans nest.
  function mark(k) {
    readBrowsersSelection();
    if (!selection) return page.say(words.length ? "Select words first: drag over them, or tap the first and the last." : "Without its text, an item cannot be marked here.", "problem");
    const own = ends();
    const gives = (span) => isSame(span, selection.held) || isSame(span.slice(0, 2), own) || (span[2] === k && !page.settings.mayNest && overlap(span, own));
    change([...page.value.filter((span) => !gives(span)), [...own, k]]);
  }

  document.addEventListener("selectionchange", readBrowsersSelection);
  addEventListener("mousedown", (event) => {
    if (!holder?.contains(event.target)) return;
    isExact = event.altKey;
    if (event.shiftKey) event.preventDefault();
  });
  addEventListener("pointerup", (event) => {
    if (!readBrowsersSelection()) event.target.ends && click(event.target, event);
    else if (event.pointerType === "mouse" && !isExact) getSelection().removeAllRanges();
  });
  addEventListener("copy", (event) => {
    if (!selection || !getSelection().isCollapsed) return;
    event.clipboardData.setData("text/plain", wordsOf(ends()));
    event.preventDefault();
  });

  return {
    empty: [],
    open(row) {
      [characters, words] = [[...page.settings.texts[row]], page.settings.words[row]];
      holder = element("p", { className: "text", dir: "auto" });
      const lack = element("p", { className: "muted", textContent: "This item has no text, so its spans can be changed only in the sheet. To mark them here, give the texts as items (--items)." });
      find("#canvas").append(words.length ? holder : lack);
    },
    show(spans) {
      draw(spans);
      select(undefined);
    },
    press: mark,
    write: (spans) => spans.map(([start, end, k]) => `${page.classes[k]} ${start}-${end}`).join("; "),
    problem() {
      const isCursor = selection?.isByKey && isSame(selection.anchor, selection.head);
      if (selection && !selection.held && !isCursor) return "The selected words have no class. Choose one, or press Esc.";
    },
    describe: (spans) => plural(spans.length, "span"),
    commandFor({ key, shiftKey }) {
      if (!words.length) return undefined;
      const after = (head) => words.find(([start]) => start >= head[1]);
      const before = (head) => words.findLast(([, end]) => end <= head[0]);
      const [left, right] = holder.matches(":dir(rtl)") ? [after, before] : [before, after];
      const moves = { ArrowDown: (head) => acrossLines(head, 1), ArrowUp: (head) => acrossLines(head, -1), ArrowLeft: left, ArrowRight: right };
      if (key in moves) return (selection || shiftKey || key === "ArrowDown") && (() => moveHead(moves[key], shiftKey));
      const release = selection && (() => select(undefined));
      return { ".": () => stepThroughSpans(1), ",": () => stepThroughSpans(-1), Delete: remove, Backspace: remove, Escape: release }[key];
    },
  };
}
