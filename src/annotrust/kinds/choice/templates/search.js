// The search of all items. Each is an array in the order of `Item` in items.py.

// The same as the macro `content` in entries.html.
function content([id, label, standing, texts, fields, votes]) {
  const paragraph = (className, ...children) => element("p", { className }, ...children);
  const bold = (text) => element("b", {}, text);
  const link = (href) => element("a", { href, target: "_blank", rel: "noreferrer" }, href);
  const unit = (n, k) => (k ? "" : n === 1 ? " vote" : " votes");
  const tally = votes.map(([name, n], k) => `${count(n)}${unit(n, k)} for “${name}”`);
  return element(
    "div",
    {},
    paragraph("about", "Item ", bold(id), " is ", bold(`“${label}”`), " ", element("span", { className: "tag" }, standing.replace("%", "% confidence"))),
    ...texts.map((text) => paragraph("text", text)),
    ...fields.map(([name, value, kind]) => paragraph("field", `${name}: `, kind === "text" ? value : link(value))),
    element(
      "details",
      {},
      element("summary", {}, tally.join(", ") || "No votes"),
      ...votes.map(([name, , names]) => element("p", {}, `“${name}”: ${names}`)),
    ),
  );
}

const wordsOf = ([id, , , texts, fields]) => [id, ...texts, ...fields.map((field) => field[1])];

function enhanceSearch(section) {
  const STEP = 5;
  const [input, holder, pager] = ["input", "ol", ".pager"].map((part) => section.querySelector(part));
  const items = JSON.parse(section.querySelector("script").textContent);
  const words = new Map(items.map((item) => [item, fold(wordsOf(item).join(" "))]));
  const explained = new Map([...document.querySelectorAll("[data-item]")].reverse().map((row) => [row.dataset.item, row]));
  let limit = STEP;

  function entry(item) {
    const sides = explained.get(item[0])?.querySelectorAll(".side") ?? [];
    return element("li", { className: "panel" }, content(item), ...[...sides].map((side) => side.cloneNode(true)));
  }

  function show() {
    const query = fold(input.value);
    const found = query ? searched(items, query, ([id]) => fold(id), (item) => words.get(item)) : [];
    holder.replaceChildren(...found.slice(0, limit).map(entry));
    showCounts(pager, holder.children.length, found.length);
    pager.hidden = !query;
  }

  input.addEventListener("input", () => {
    limit = STEP;
    show();
  });
  pager.querySelector("button").addEventListener("click", () => {
    limit *= 3;
    show();
  });
}

enhanceSearch(document.getElementById("search"));
for (const part of document.querySelectorAll("[data-scripted]")) part.hidden = false;
