// What the review pages share. Each page defines `progress` and `showItem`, and then calls `start`.
const find = (selector) => document.querySelector(selector);
const buttons = [...find("#classes").children];

function act(action) {
  action();
  find("#unsaved").hidden = progress.save();
  show();
}

function show() {
  const { rulings, isAtEnd, at } = progress;
  const nRuled = rulings.filter(Boolean).length;
  find("#count").textContent = `${nRuled} of ${rulings.length} ruled`;
  find("progress").value = nRuled;
  find("#item").hidden = isAtEnd;
  find("#end").hidden = !isAtEnd;
  find("#end h2").textContent = nRuled < rulings.length ? `That was the last item. You skipped ${rulings.length - nRuled}.` : "Every item is ruled.";
  find("#back").disabled = at === 0;
  find("main").scrollTop = 0;
  showItem({ rulings, isAtEnd, at });
}

const back = () => act(() => progress.back());
const forward = () => act(() => progress.forward());

function downloadSheet() {
  const href = URL.createObjectURL(new Blob([progress.toCsv()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: progress.sheet.download }).click();
}

function start() {
  // The same sheet may be open in another tab.
  addEventListener("storage", (event) => {
    if (event.key !== progress.key) return;
    progress.load();
    show();
  });
  document.title = find("h1").textContent = progress.sheet.title;
  find("#end pre").append(progress.sheet.download);
  act(() => {});
}
