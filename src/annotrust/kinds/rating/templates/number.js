// A ruling is a number, which is typed or else picked from the steps. A value is its text.
function editorFor(page) {
  const { field, settings } = page;
  const [low, high] = [settings.limits[0] ?? -Infinity, settings.limits[1] ?? Infinity];
  // A comma before three digits may separate thousands, so it is not taken for a decimal point.
  const write = (text) => text.trim().replace(/,(?!\d{3}$)/, ".");
  let isBeingTyped = false;
  let questioned;

  // The number pad of a phone has no minus sign.
  if (settings.usual[0] >= 0) field.inputMode = "decimal";
  field.addEventListener("input", () => {
    isBeingTyped = true;
    page.draft(field.value.trim() || null);
    isBeingTyped = false;
  });

  return {
    empty: "",
    open: () => (questioned = undefined),
    show(text, isOwn) {
      page.keypad.show((k) => isOwn && page.classes[k] === write(text));
      if (isBeingTyped) return;
      field.value = isOwn ? text : "";
      // So that typing replaces it.
      field.setSelectionRange(0, field.value.length);
    },
    press: (k) => page.rule(page.classes[k]),
    write,
    problem(text) {
      if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(write(text))) return `“${text}” is not a plain number.`;
      if (!(low <= write(text) && write(text) <= high)) return `${write(text)} is off the scale.`;
      if ((settings.usual[0] <= write(text) && write(text) <= settings.usual[1]) || questioned === text || !field.value) return undefined;
      questioned = text;
      return `${write(text)} is outside ${settings.usual.join(" to ")}. Press Enter again if you mean it.`;
    },
  };
}
