// These lists are complete in the HTML. This adds searching, sorting and paging on top of them.

const collator = new Intl.Collator("en", { numeric: true });
const count = (n) => n.toLocaleString("en");

// Those whose `text` has every word of the query, in any order. Someone who looks for 7 wants it
// ahead of 17 and 70, so an exact `name` comes first, and then the words as they were typed.
function searched(entries, query, name, text) {
  const words = query.split(" ");
  const rank = (entry) => (name(entry) === query ? 0 : name(entry).includes(query) ? 1 : text(entry).includes(query) ? 2 : 3);
  const found = entries.filter((entry) => words.every((word) => text(entry).includes(word)));
  return found.map((entry) => [rank(entry), entry]).sort(([a], [b]) => a - b).map(([, entry]) => entry);
}

function compare(a, b) {
  if (a.dataset.value === undefined) return collator.compare(a.textContent, b.textContent);
  return Number(a.dataset.value) - Number(b.dataset.value);
}

function showCounts(pager, nShown, nFound) {
  const status = pager.querySelector("output");
  const among = status.dataset.held ? ` among the ${status.dataset.held} that this report holds` : "";
  status.textContent = nFound ? `Showing ${count(nShown)} of ${count(nFound)}` : `Nothing matches${among}`;
  pager.querySelector("button").hidden = nShown === nFound;
}

function enhance(list) {
  const holder = list.querySelector("[data-rows]");
  const pager = list.querySelector(".pager");
  const search = list.querySelector("input") ?? { value: "" };
  const choice = list.querySelector("select") ?? { value: "" };
  const step = Number(list.dataset.step);
  const rows = [...holder.children];
  const name = (row) => fold(row.dataset.name ?? "");
  const text = (row) => `${name(row)} ${fold(row.querySelector(".aside")?.textContent ?? "")}`;
  let limit = step;
  // The row that a link led to, which shows however far down the list it is.
  let linked;

  function show() {
    const query = fold(search.value);
    const inGroup = (row) => !choice.value || row.dataset.group.split("\t").includes(choice.value);
    const found = query ? searched(rows.filter(inGroup), query, name, text) : rows.filter(inGroup);
    const shown = found.filter((row, n) => n < limit || row === linked);
    for (const row of rows) row.hidden = true;
    for (const row of shown) row.hidden = false;
    holder.prepend(...shown);
    showCounts(pager, shown.length, found.length);
    pager.hidden = shown.length === rows.length;
  }

  function sortBy(heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const column = heading.cellIndex;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    show();
  }

  function reveal(hash) {
    const target = document.getElementById(hash.slice(1));
    if (!rows.includes(target) || !target.hidden) return;
    search.value = choice.value = "";
    linked = target;
    show();
    target.scrollIntoView();
  }

  list.addEventListener("input", () => {
    [limit, linked] = [step, undefined];
    show();
  });
  pager.querySelector("button").addEventListener("click", () => {
    limit *= 3;
    show();
  });
  for (const button of list.querySelectorAll("th button")) {
    button.addEventListener("click", () => sortBy(button.parentElement));
  }
  // A second click on the same link changes no hash. The controls have autocomplete="off", since
  // Back would otherwise restore their values without an event.
  addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
  addEventListener("hashchange", () => reveal(location.hash));
  list.querySelector(".filters")?.toggleAttribute("hidden", rows.length < 2);
  show();
  reveal(location.hash);
}

document.querySelectorAll("[data-step]").forEach(enhance);
