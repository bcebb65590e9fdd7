"use strict";

// Every list is complete in the HTML. This adds searching, sorting and paging on top of it.

const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  if (a.dataset.value === undefined) return collator.compare(a.textContent, b.textContent);
  return Number(a.dataset.value) - Number(b.dataset.value);
}

function enhance(list) {
  const holder = list.querySelector("[data-rows]");
  const search = list.querySelector("input");
  const choice = list.querySelector("select");
  const more = list.querySelector(".pager button");
  const status = list.querySelector("output");
  const step = Number(list.dataset.step);
  const rows = [...holder.children];
  let limit = step;

  function matches(row) {
    const query = search.value.trim().toLowerCase();
    if (choice.value && row.dataset.group !== choice.value) return false;
    return !query || row.textContent.toLowerCase().includes(query);
  }

  function show() {
    const found = rows.filter(matches);
    const shown = new Set(found.slice(0, limit));
    for (const row of rows) row.hidden = !shown.has(row);
    const counts = [shown.size, found.length].map((n) => n.toLocaleString("en"));
    status.textContent = found.length ? `Showing ${counts.join(" of ")}` : "Nothing matches";
    status.parentElement.hidden = shown.size === rows.length;
    more.hidden = shown.size === found.length;
  }

  function sortBy(heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const column = heading.cellIndex;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    holder.append(...rows);
    show();
  }

  // A link may lead to a row that a filter or the paging hides.
  function reveal() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target || !target.hidden || !rows.includes(target)) return;
    search.value = choice.value = "";
    limit = Math.max(limit, rows.indexOf(target) + 1);
    show();
    target.scrollIntoView();
  }

  list.addEventListener("input", () => {
    limit = step;
    show();
  });
  more.addEventListener("click", () => {
    limit *= 3;
    show();
  });
  for (const button of list.querySelectorAll("th button")) {
    button.addEventListener("click", () => sortBy(button.parentElement));
  }
  addEventListener("hashchange", reveal);
  search.parentElement.hidden = rows.length < 2;
  show();
  reveal();
}

document.querySelectorAll("[data-step]").forEach(enhance);
