// A ruling is any number of classes, so a press ticks one. A value is a sorted list of their numbers.
const editorFor = (page) => ({
  empty: [],
  show: (ticks) => page.keypad.show((k) => ticks.includes(k)),
  press(k) {
    const others = page.value.filter((tick) => tick !== k);
    page.draft(page.value.includes(k) ? others : [...others, k].sort((a, b) => a - b));
  },
  // As `Selections.spell` does.
  write(ticks) {
    const names = ticks.map((k) => page.classes[k]);
    return page.classes.some((name) => name.includes("|")) ? JSON.stringify(names) : names.join("|");
  },
});
