// What the review pages share. Each page defines `progress` and `showItem`, and then calls `start`.
const find = (selector) => document.querySelector(selector);
const buttons = [...find("#classes").children];

// The download of review-2.html is rulings-2.csv, so that rounds are not confused.
const fileName = `rulings${location.pathname.match(/(-\d+)\.html?$/)?.[1] ?? ""}.csv`;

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
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
}

function start() {
  // The same sheet may be open in another tab.
  addEventListener("storage", (event) => {
    if (event.key !== progress.key) return;
    progress.load();
    show();
  });
  find("#end pre").append(fileName);
  act(() => {});
}
