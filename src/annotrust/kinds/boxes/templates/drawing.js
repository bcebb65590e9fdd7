// A ruling is any number of boxes. A value is a sorted list of each one's x, y, width, height and class.
function editorFor(page) {
  // In pixels of the screen: how near a corner takes hold of it, and how far a click may slip.
  const [GRIP, SLACK] = [14, 4];
  const removal = page.addButton("Remove", "Del", remove);
  page.addButton("Add", "+", add);
  let stage, svg, layer, selected, drag;
  // The annotators' boxes, which a sampled row hides, and the class of the next box that is drawn.
  let offered = [];
  let current = 0;

  const has = (box) => page.value.some((own) => isSame(own, box));
  const whole = () => [stage.width / stage.scale[0], stage.height / stage.scale[1]];
  const contains = ([x, y, width, height], [across, down]) => x <= across && across <= x + width && y <= down && down <= y + height;
  const corners = ([x, y, width, height]) => [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
  const inOrder = (boxes) => boxes.toSorted((a, b) => a.map((number, n) => number - b[n]).find(Boolean) ?? 0);
  const zoom = () => svg.getScreenCTM().a || 1;

  function iou(a, b) {
    const [wide, high] = [0, 1].map((n) => Math.max(Math.min(a[n] + a[n + 2], b[n] + b[n + 2]) - Math.max(a[n], b[n]), 0));
    return (wide * high) / (a[2] * a[3] + b[2] * b[3] - wide * high);
  }

  // The place among `offered` of the box that this one stands for, or -1.
  function numberOf(box) {
    const overlaps = offered.map((other) => iou(box, other));
    return overlaps.indexOf(Math.max(0.5, ...overlaps));
  }

  function untaken() {
    const taken = new Set(page.value.map(numberOf));
    return offered.filter((_, n) => !taken.has(n));
  }

  // Drawing

  function shape(tag, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
    return made;
  }

  function figure(box, look) {
    const [x, y, width, height] = box.slice(0, 4).map((number, n) => number * stage.scale[n % 2]);
    const [group, pixel] = [shape("g", { class: `c${box[4] % page.settings.colours}` }), 1 / zoom()];
    const isSelected = isSame(box, drag?.box ?? selected);
    const title = `${numberOf(box) + 1 || ""} ${page.classes.length > 1 || numberOf(box) < 0 ? page.classes[box[4]] : ""}`;
    group.append(shape("rect", { x, y, width, height, class: `${look}${isSelected ? " selected" : ""}` }));
    group.append(shape("text", { x: x + 4 * pixel, y: y + 14 * pixel, "font-size": 12 * pixel }, title.trim()));
    if (isSelected && look === "own") group.append(...corners([x, y, width, height]).map(([cx, cy]) => shape("circle", { cx, cy, r: 5 * pixel })));
    return group;
  }

  function draw() {
    const boxes = drag?.box ? [...page.value.filter((box) => !isSame(box, drag.old)), drag.box] : page.value;
    layer.replaceChildren(...untaken().map((box) => figure(box, "offered")), ...boxes.map((box) => figure(box, "own")));
    removal.disabled = !has(selected);
    document.querySelectorAll(".candidates tr").forEach((row, n) => row.classList.toggle("selected", Boolean(selected) && n === numberOf(selected)));
  }

  function setStage(own) {
    stage = own;
    svg.setAttribute("viewBox", `0 0 ${stage.width} ${stage.height}`);
  }

  // Only the browser can tell the size of a picture on the web.
  function load(picture) {
    const own = svg;
    const image = element("img", { src: picture });
    image.onerror = () => own.after(element("p", { className: "muted", textContent: "The picture did not load." }));
    image.onload = () => {
      const [width, height] = [image.naturalWidth, image.naturalHeight];
      if (own !== svg || !stage.is_guessed) return;
      setStage({ ...stage, width, height, scale: page.settings.inFractions ? [width, height] : [1, 1] });
      draw();
    };
    return shape("image", { href: picture, width: "100%", height: "100%", preserveAspectRatio: "none" });
  }

  // Changing

  function select(box) {
    selected = box;
    draw();
  }

  function replace(old, box) {
    const rounded = box && box.map((number, n) => (number === old?.[n] ? number : Number(number.toFixed(page.settings.inFractions ? 4 : 1))));
    selected = rounded;
    page.draft(inOrder([...page.value.filter((own) => !isSame(own, old) && !isSame(own, rounded)), ...(box ? [rounded] : [])]));
  }

  function remove() {
    if (has(selected)) replace(selected, undefined);
  }

  // A new box lies in the middle, or beside those that do already.
  function add() {
    const [width, height] = whole().map((side) => side / 5);
    let box = [2 * width, 2 * height, width, height, current];
    while (page.value.some((own) => iou(own, box) > 0.99)) box = box.with(0, box[0] + width / 10);
    replace(undefined, box);
  }

  const moved = (box, by) => box.map((number, n) => (n < 2 ? Math.max(Math.min(number + by[n], Math.max(whole()[n] - box[n + 2], number)), Math.min(number, 0)) : number));

  function nudge(direction, isResized) {
    const by = direction.map((sign, n) => (sign * whole()[n]) / 200);
    const resized = selected.map((number, n) => (by[n - 2] && number + by[n - 2] > Math.abs(by[n - 2]) / 2 ? number + by[n - 2] : number));
    replace(selected, isResized ? resized : moved(selected, by));
  }

  function step(direction) {
    const boxes = inOrder([...page.value, ...untaken()]);
    const place = boxes.findIndex((box) => isSame(box, selected));
    select(boxes.at(((place < 0 && direction < 0 ? 0 : place) + direction) % (boxes.length || 1)));
  }

  // The pointer

  function pointAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [x, y].map((number, n) => Math.min(Math.max(number / stage.scale[n], 0), whole()[n]));
  }

  const distance = (a, b) => zoom() * Math.hypot(...a.map((number, n) => (number - b[n]) * stage.scale[n]));

  // A drag resizes or moves the selected box if it starts on that, and draws a new one otherwise.
  function startDrag(event) {
    const from = pointAt(event);
    const own = has(selected) ? corners(selected) : [];
    const reach = own.length && Math.min(GRIP, distance(own[0], own[2]) / 4);
    const corner = own.findIndex((point) => distance(point, from) < reach);
    if (corner >= 0) drag = { from, old: selected, anchor: own[(corner + 2) % 4] };
    else drag = own.length && contains(selected, from) ? { from, old: selected } : { from, anchor: from };
    svg.setPointerCapture(event.pointerId);
  }

  function continueDrag(event) {
    const to = drag && pointAt(event);
    if (!drag || (!drag.box && distance(drag.from, to) < SLACK)) return;
    const { from, old, anchor } = drag;
    if (anchor) drag.box = [...to.map((number, n) => Math.min(number, anchor[n])), ...to.map((number, n) => Math.abs(number - anchor[n])), old?.[4] ?? current];
    else drag.box = moved(old, to.map((number, n) => number - from[n]));
    draw();
  }

  // Clicks on one place go through its boxes from the smallest, and then select nothing.
  function endDrag() {
    const { from, old, box } = drag ?? {};
    drag = undefined;
    if (box) return Math.min(distance([box[2], 0], [0, 0]), distance([0, box[3]], [0, 0])) > 2 ? replace(old, box) : draw();
    const under = from ? [...page.value, ...untaken()].filter((own) => contains(own, from)).sort((a, b) => a[2] * a[3] - b[2] * b[3]) : [];
    select(under[under.findIndex((own) => isSame(own, selected)) + 1]);
  }

  addEventListener("resize", () => svg?.isConnected && draw());

  return {
    empty: [],
    open(row) {
      const own = page.settings.rows[row];
      [selected, drag, offered] = [undefined, undefined, find("#item .opinions") ? own.offered : []];
      [svg, layer] = [shape("svg", { class: "stage", role: "img", "aria-label": "The picture and its boxes" }), shape("g", {})];
      setStage(own);
      svg.append(shape("rect", { class: "blank", width: "100%", height: "100%" }), ...(own.picture ? [load(own.picture)] : []), layer);
      Object.assign(svg, { onpointerdown: startDrag, onpointermove: continueDrag, onpointerup: endDrag });
      find("#canvas").append(svg);
      if (!own.picture) svg.after(element("p", { className: "muted", textContent: "Its picture was not found. To have it here, aggregate with --images FOLDER." }));
    },
    show() {
      select([...page.value, ...untaken()].find((box) => isSame(box, selected)));
    },
    press(k) {
      current = k;
      if (selected) replace(selected, selected.with(4, k));
      else page.say(`The next box that you draw is ${page.classes[k]}.`);
    },
    write: (boxes) => boxes.map((box) => `${page.classes[box[4]]} ${box.slice(0, 4).join(",")}`).join("; "),
    describe: (boxes) => `${boxes.length} ${boxes.length === 1 ? "box" : "boxes"}`,
    commandFor({ key, shiftKey }) {
      const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
      if (direction) return selected && (() => nudge(direction, shiftKey));
      const release = selected && (() => select(undefined));
      return { ".": () => step(1), ",": () => step(-1), "+": add, Delete: remove, Backspace: remove, Escape: release }[key];
    },
  };
}
