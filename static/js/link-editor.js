// Draws a taxonomy's classes and links, and turns a stroke through classes into a link or a scale.

const form = document.getElementById("link-editor");
const board = form.querySelector(".board");
const svg = board.querySelector("svg");
const classes = [...board.querySelectorAll("button")];
const named = (name) => classes.find((button) => button.value === name);
const links = JSON.parse(document.getElementById("links").textContent).map((link) => link.map(named));

let chosen = [];
let stroke = null;

// Classes run down the left side and up the right, so that consecutive ones are drawn side by side.
const rows = Math.ceil(classes.length / 2);
classes.forEach((button, i) => {
  button.style.gridArea = i < rows ? `${i + 1} / 1` : `${2 * rows - i} / 2`;
});

// Return the middle of a class's inner edge, and the direction from there to the board's centre.
function port(button) {
  const left = classes.indexOf(button) < rows;
  return {
    x: button.offsetLeft + (left ? button.offsetWidth : 0),
    y: button.offsetTop + button.offsetHeight / 2,
    inward: left ? 1 : -1,
  };
}

function curve(a, b, className = "") {
  const reach = Math.min(20 + Math.abs(a.y - b.y) / 3, board.clientWidth / 5);
  const bend = ({ x, y, inward }) => `${x + inward * reach} ${y}`;
  const path = document.createElementNS(svg.namespaceURI, "path");
  path.setAttribute("d", `M ${a.x} ${a.y} C ${bend(a)} ${bend(b)} ${b.x} ${b.y}`);
  path.setAttribute("class", className);
  return path;
}

function draw() {
  const points = [...chosen.map(port), ...(stroke?.pointer ? [stroke.pointer] : [])];
  svg.replaceChildren(
    ...links.map((link) => curve(...link.map(port))),
    ...points.slice(1).map((point, i) => curve(points[i], point, "chosen")),
  );
}

function choose(buttons) {
  chosen = buttons;
  for (const button of classes) {
    button.ariaPressed = chosen.includes(button);
    button.dataset.step = chosen.indexOf(button) + 1;
  }
  form.querySelector("output").value = chosen.map((button) => button.value).join(" ↔ ");
  document.getElementById("link-chosen").disabled = chosen.length < 2;
  draw();
}

const classAt = ({ clientX, clientY }) => {
  const element = document.elementFromPoint(clientX, clientY);
  return classes.includes(element) && !element.disabled ? element : null;
};

board.addEventListener("click", ({ target }) => {
  if (!classes.includes(target)) return;
  choose(chosen.includes(target) ? chosen.filter((other) => other !== target) : [...chosen, target]);
});

board.addEventListener("pointerdown", (event) => {
  if (event.button === 0 && classAt(event)) stroke = { start: classAt(event) };
});

document.addEventListener("pointermove", (event) => {
  if (!stroke) return;
  const over = classAt(event);
  if (!stroke.pointer && over === stroke.start) return; // Still a click.
  let steps = stroke.pointer ? chosen : [stroke.start];
  if (over && over === steps.at(-2)) steps = steps.slice(0, -1); // Going back takes a step back.
  else if (over && !steps.includes(over)) steps = [...steps, over];
  const { left, top } = board.getBoundingClientRect();
  stroke.pointer = { x: event.clientX - left, y: event.clientY - top, inward: 0 };
  choose(steps);
});

for (const type of ["pointerup", "pointercancel"]) {
  document.addEventListener(type, () => {
    const finished = type === "pointerup" && stroke?.pointer && chosen.length > 1;
    stroke = null;
    draw();
    if (finished) form.requestSubmit();
  });
}

form.addEventListener("reset", () => choose([]));
form.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  formData.set("action", chosen.length === 2 ? "link" : "scale");
  for (const button of chosen) formData.append("classes", button.value);
});

new ResizeObserver(draw).observe(board);
