// A ruling is a text, which is typed. A value is that text, and "" says that there are no words.
function editorFor(page) {
  const { field, none } = page;
  let isBeingTyped = false;

  field.addEventListener("input", () => {
    isBeingTyped = true;
    page.draft(field.value);
    isBeingTyped = false;
  });
  addEventListener("click", ({ target }) => {
    const answer = target.closest("[data-value]");
    if (answer && getSelection().isCollapsed) page.draft(answer.dataset.value === none ? "" : answer.dataset.value);
  });

  return {
    empty: "",
    show(text) {
      if (!isBeingTyped) field.value = text;
    },
    write: (text) => text.trim(),
    describe: (text) => (text ? `“${text}”` : none),
  };
}
