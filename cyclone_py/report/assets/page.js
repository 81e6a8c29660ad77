"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const COLOURS = ["#2f81f7", "#e8710a", "#2da44e", "#bf5af2", "#e5534b", "#12a4af"];
const PLOT = { left: 56, right: 16, top: 8, bottom: 20 };
const picture = find("#graph svg");
let steps = [], step = 0, plotted = new Set(), scale = 1;

function add(parent, tag, text = "", attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

function reveal(panel, element, sideways) {
  const outer = panel.getBoundingClientRect(), inner = element.getBoundingClientRect();
  if (inner.top < outer.top + 28 || inner.bottom > outer.bottom - 16) panel.scrollTop += inner.top - outer.top - outer.height / 2;
  if (sideways && (inner.left < outer.left || inner.right > outer.right)) panel.scrollLeft += inner.left - outer.left - outer.width / 2;
}

function zoom(to) {
  scale = Math.min(Math.max(to, 0.02), 4);
  picture.style.width = `${picture.viewBox.baseVal.width * scale}px`;
  picture.style.height = `${picture.viewBox.baseVal.height * scale}px`;
  if (steps.length) reveal(find("#graph"), find(`#n${steps[step].node}`), true);
}

function fittingScale() {
  const panel = find("#picture"), box = picture.viewBox.baseVal;
  return Math.min((panel.clientWidth - 4) / box.width, (panel.clientHeight - 4) / box.height, 1.6);
}

function clear(selector, ...classes) {
  for (const name of classes) document.querySelectorAll(`${selector} .${name}`).forEach((each) => each.classList.remove(name));
}

function choosePath(number) {
  find("#chooser").value = number;
  steps = data.paths[number].steps;
  clear("#graph", "on", "bad");
  const table = find("#values table");
  table.replaceChildren();
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  for (const name of ["step", "via", "node", ...data.variables]) add(head, "th", name);
  steps.forEach((each, i) => {
    const row = add(body, "tr", "", each.alarms.length ? { class: "bad" } : {});
    for (const text of [i, each.via, each.name]) add(row, "td", text);
    each.values.forEach((value, k) => add(row, "td", value, i && value !== steps[i - 1].values[k] ? { class: "changed" } : {}));
    row.onclick = () => show(i);
    find(`#n${each.node}`).classList.add("on", ...(each.alarms.length ? ["bad"] : []));
    find(`#e${each.link}`)?.classList.add("on");
  });
  makeLegend();
  show(0);
}

function makeLegend() {
  const numeric = data.variables.map((_, k) => k).filter((k) => steps.every((each) => each.numbers[k] !== null));
  const varying = numeric.filter((k) => steps.some((each) => each.numbers[k] !== steps[0].numbers[k]));
  plotted = new Set((varying.length ? varying : numeric).slice(0, COLOURS.length));
  find("#plot").hidden = !numeric.length;
  find("#legend").replaceChildren();
  for (const k of numeric) {
    const label = add(find("#legend"), "label", "", { style: `color: ${COLOURS[k % COLOURS.length]}` });
    const box = add(label, "input", "", { type: "checkbox" });
    label.append(data.variables[k]);
    box.checked = plotted.has(k);
    box.onchange = () => { plotted[box.checked ? "add" : "delete"](k); drawPlot(); };
  }
}

function drawPlot() {
  const plot = find("#plot svg"), { width, height } = plot.getBoundingClientRect();
  const numbers = [...plotted].flatMap((k) => steps.map((each) => each.numbers[k]));
  plot.replaceChildren();
  if (!numbers.length) return;
  const low = numbers.reduce((a, b) => Math.min(a, b)), high = numbers.reduce((a, b) => Math.max(a, b));
  const spacing = (width - PLOT.left - PLOT.right) / Math.max(1, steps.length - 1);
  const x = (i) => PLOT.left + i * spacing;
  const y = (value) => PLOT.top + (height - PLOT.top - PLOT.bottom) * (high > low ? (high - value) / (high - low) : 0.5);
  for (const value of new Set([low, high, ...(low < 0 && high > 0 ? [0] : [])])) {
    add(plot, "line", "", { x1: PLOT.left, x2: width - PLOT.right, y1: y(value), y2: y(value) });
    if (value === low || value === high) add(plot, "text", Number(value.toPrecision(5)), { x: PLOT.left - 6, y: y(value) + 4, "text-anchor": "end" });
  }
  for (let i = 0; i < steps.length; i += Math.ceil(40 / spacing)) add(plot, "text", i, { x: x(i), y: height - 5, "text-anchor": "middle" });
  for (const k of plotted) {
    add(plot, "polyline", "", { points: steps.map((each, i) => `${x(i)},${y(each.numbers[k])}`).join(" "), stroke: COLOURS[k % COLOURS.length] });
  }
  add(plot, "line", "", { class: "now", x1: x(step), x2: x(step), y1: 0, y2: height - PLOT.bottom });
  plot.onclick = (event) => show(Math.round((event.offsetX - PLOT.left) / spacing));
}

function show(wanted) {
  step = Math.min(Math.max(wanted, 0), steps.length - 1);
  const current = steps[step], lines = find("#source").children, row = find("#values tbody").children[step];
  clear("main", "now");
  clear("#source", "on", "bad");
  for (const each of [row, find(`#n${current.node}`), find(`#e${current.link}`), lines[current.nodeLine - 1]]) each?.classList.add("now");
  const [first, last] = current.edgeLines ?? [1, 0];
  for (let line = first; line <= last; line++) lines[line - 1].classList.add("on");
  for (const [, line] of current.alarms) lines[line - 1].classList.add("bad");
  find("#alarm").textContent = current.alarms.map(([message]) => message).join("; ");
  find("#position").textContent = `step ${step} of ${steps.length - 1}`;
  find("#back").disabled = step === 0;
  find("#forward").disabled = step === steps.length - 1;
  reveal(find("#source"), lines[(current.alarms[0]?.[1] ?? current.nodeLine) - 1]);
  reveal(find("#values"), row);
  reveal(find("#graph"), find(`#n${current.node}`), true);
  drawPlot();
}

// A click on a node or an edge goes to its next visit.
function visit(event) {
  const id = event.target.closest(".on")?.id;
  const visits = steps.flatMap((each, i) => (id === `n${each.node}` || id === `e${each.link}` ? [i] : []));
  if (visits.length) show(visits.find((i) => i > step) ?? visits[0]);
}

function press(event) {
  const path = Number(find("#chooser").value), count = data.paths.length;
  const action = {
    ArrowLeft: () => show(step - 1),
    ArrowRight: () => show(step + 1),
    Home: () => show(0),
    End: () => show(steps.length),
    ArrowUp: count > 1 && (() => choosePath((path + count - 1) % count)),
    ArrowDown: count > 1 && (() => choosePath((path + 1) % count)),
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

for (const text of data.source) add(find("#source"), "div", text);
for (const part of ["#controls", "#values", "#plot"]) find(part).hidden = !data.paths.length;
find("#zoom-in").onclick = () => zoom(scale * 1.3);
find("#zoom-out").onclick = () => zoom(scale / 1.3);
find("#zoom-fit").onclick = () => zoom(fittingScale());
// A large graph starts at a size that can be read, and follows the current node.
zoom(Math.max(fittingScale(), 0.75));
if (data.paths.length) {
  data.paths.forEach((path, number) => add(find("#chooser"), "option", `${number}: ${path.title}`, { value: number }));
  find("#chooser").hidden = data.paths.length < 2;
  find("#chooser").onchange = (event) => choosePath(Number(event.target.value));
  find("#back").onclick = () => show(step - 1);
  find("#forward").onclick = () => show(step + 1);
  picture.onclick = visit;
  document.onkeydown = press;
  window.onresize = drawPlot;
  choosePath(0);
}
