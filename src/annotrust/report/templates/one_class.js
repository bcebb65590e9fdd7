// A ruling is one class, so a press on a class rules. A value is the name of a class.
const editorFor = (page) => ({
  show: (name, isOwn) => page.keypad.show((k) => isOwn && page.classes[k] === name),
  press: (k) => page.rule(page.classes[k]),
  write: (name) => name,
});
