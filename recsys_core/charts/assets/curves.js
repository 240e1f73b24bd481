// Draws what charts/curves.py describes. Plotly takes 80 ms or more to redraw one such chart, and
// a knob move has two of them and 300 ms in all.
const DASHES = { dash: "7 5", dashdot: "9 3 2 3", dot: "2 3", longdash: "14 4", longdashdot: "14 3 2 3 2 3" };
const LOOKS = { before: { width: 1.9, opacity: 0.62 }, pinned: { width: 1.5, opacity: 1 } };
const STAR = "M0-7L2-2.6 6.7-2.2 3.1 1 4.1 5.7 0 3.3-4.1 5.7-3.1 1-6.7-2.2-2-2.6Z";
const GREY = "#8a919c";
// These are in ems.
const NAME_WIDTH = 9; // before a name wraps, if the plot can spare it
const ROW = 1.12; // of a name
const PANEL_WIDTH = 25; // the least, before panels go on to another row
const PLOT_HEIGHT = 10.5; // the least, before the chart grows
const SHIFTS = [0, -0.9, 0.9, -1.6, 1.6]; // of a name beside its line's end, in the order tried
const NAME_SHARE = 0.26; // of a panel's width
const GAP = 8; // pixels between a line's end and its name

// The chart is at least as high as the element's min-height.
function drawCurves(element, chart) {
  if (!element.chart) {
    element.innerHTML = '<div class="caption"><b></b><small></small></div><svg role="img"></svg><div class="hint" hidden></div>';
    followPointer(element);
    // In the next frame, since a new width can change the height that is being observed.
    const refit = () => requestAnimationFrame(() => roomOf(element) !== element.drawnIn && drawCurves(element, element.chart));
    new ResizeObserver(refit).observe(element);
    addEventListener("resize", refit); // a lower window leaves the element as high as its drawing
  }
  // Zoom is kept for as long as the axes mean the same.
  const meaning = JSON.stringify([chart.title, chart.x, chart.panels.map((panel) => panel.heading)]);
  if (element.meaning !== meaning) element.zoom = {};
  Object.assign(element, { chart, meaning, drawnIn: roomOf(element), plots: [] });
  if (!element.offsetWidth) return; // hidden, or taken off the page
  const [caption, svg] = element.children;
  caption.firstChild.textContent = svg.ariaLabel = chart.title;
  caption.lastChild.textContent = chart.note;
  const { fontSize, fontFamily, minHeight } = getComputedStyle(element);
  const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: `700 ${fontSize} ${fontFamily}` });
  const type = { em: parseFloat(fontSize), widthOf: (text) => ruler.measureText(text).width };
  const rows = Math.ceil(chart.panels.length / Math.max(1, Math.floor(element.offsetWidth / (PANEL_WIDTH * type.em))));
  const across = Math.ceil(chart.panels.length / rows);
  const [width, share] = [element.offsetWidth / across, ((parseFloat(minHeight) || 0) - caption.offsetHeight) / rows];
  svg.replaceChildren();
  let top = 0;
  for (let first = 0; first < chart.panels.length; first += across) {
    const panels = chart.panels.slice(first, first + across);
    const texts = panels.map((panel) => textsOf(panel, width, type));
    const above = 8 + ROW * type.em * Math.max(...texts.map(({ heading }) => heading.length));
    const named = Math.max(...texts.map(({ names }) => names.reduce((sum, name) => sum + 2 * name.half, 0)));
    const height = Math.max(share, above + Math.max(PLOT_HEIGHT * type.em, named - 1.5 * type.em) + 3.1 * type.em);
    panels.forEach((panel, n) => drawPanel(element, first + n, texts[n], { left: n * width, right: (n + 1) * width, top, above, bottom: top + height }, type));
    top += height;
  }
  svg.setAttribute("height", top);
}

// A panel's heading and names, on their rows.
function textsOf(panel, width, { em, widthOf }) {
  const levels = Object.entries(panel.levels).map(([text, value]) => ({ text, at: [Infinity, value], colour: GREY, weight: 400 }));
  const lines = panel.lines.map((line) => ({ text: line.name, at: pointsOf(line).at(-1), colour: line.colour, weight: line.role === "before" ? 400 : 700, line }));
  const names = [...lines, ...levels].map((name) => {
    const arrow = name.at[1] > panel.range[1] ? " ↑" : name.at[1] < panel.range[0] ? " ↓" : "";
    const rows = wrap(name.text + arrow, Math.min(NAME_WIDTH * em, NAME_SHARE * width), widthOf);
    return { ...name, rows, width: Math.max(...rows.map(widthOf)), half: (ROW * em * rows.length) / 2 };
  });
  return { heading: panel.heading ? wrap(panel.heading, width - 16, widthOf) : [], names };
}

function drawPanel(element, number, { heading, names }, box, { em, widthOf }) {
  const [svg, { panels }] = [element.children[1], element.chart];
  const [panel, top, bottom] = [panels[number], box.top + box.above, box.bottom - 3.1 * em];
  const end = Math.max(0, ...panel.lines.map((line) => pointsOf(line).at(-1)[0]));
  const [across, range] = element.zoom[number] ?? [[0, end || 1], panel.range ?? [0, 1]];
  const yMarks = ticks(range, (bottom - top) / (2.5 * em), panel.percent, !panel.range);
  const left = box.left + 8 + Math.max(2 * em, ...yMarks.map(([, text]) => widthOf(text)));
  const right = box.right - 2 * GAP - 2 - Math.max(0, ...names.map((name) => name.width));
  const plot = { left, right, top, bottom, panel, number, x: scale(across, [left, right]), y: scale(range, [bottom, top]) };
  element.plots.push(plot);
  write(svg, heading, { x: box.left + 4, y: box.top + 0.9 * em, class: "heading" }, em);
  write(svg, [element.chart.x], { x: (left + right) / 2, y: box.bottom - 0.7 * em, class: "middle" });
  // There is no tick between two epochs unless it is zoomed in on, or the first has not ended.
  const most = Math.min((right - left) / (3.2 * em), element.chart.x === "Epoch" && !element.zoom[number] && end >= 2 ? end : Infinity);
  // Labels such as 0.00002 need more room than usual. Fewer ticks are never longer.
  const widest = Math.max(0, ...ticks(across, most, false, !end).map(([, text]) => widthOf(text)));
  for (const [value, text] of ticks(across, Math.min(most, (right - left) / (widest + 0.6 * em)), false, !end)) {
    add(svg, "path", { class: "grid", d: `M${plot.x(value)} ${top}V${bottom}` });
    write(svg, [text], { x: plot.x(value), y: bottom + 1.1 * em, class: "middle" });
  }
  for (const [value, text] of yMarks) {
    add(svg, "path", { class: "grid", d: `M${left} ${plot.y(value)}H${right}` });
    write(svg, [text], { x: left - 6, y: plot.y(value), class: "end" });
  }
  drawLines(svg, plot);
  drawNames(svg, plot, names, em);
}

function drawLines(svg, { panel, x, y, left, right, top, bottom }) {
  const frame = { x: left - 7, y: top, width: right - left + 14, height: bottom - top };
  const clipped = add(svg, "svg", { ...frame, viewBox: Object.values(frame).join(" ") });
  for (const level of Object.values(panel.levels)) add(clipped, "path", { class: "level", d: `M${left} ${y(level)}H${right}` });
  const layer = add(clipped, "g", { class: "lines" });
  // Browsers take long to dash a line that runs far out of sight.
  const at = (point, place = 1) => `${x(point[0]).toFixed(1)} ${clamp(y(point[place]), top - 3000, bottom + 3000).toFixed(1)}`;
  for (const line of panel.lines) {
    const { width, opacity } = LOOKS[line.role] ?? { width: 2.6, opacity: 1 };
    const group = add(layer, "g", { class: "line", color: line.colour, opacity, "data-label": line.label, "data-role": line.role });
    const all = pointsOf(line);
    if (all[0].length > 2) add(group, "path", { class: "band", d: `M${[...all.map((p) => at(p, 2)), ...all.map((p) => at(p, 3)).reverse()].join("L")}Z` });
    line.phases.forEach(({ name, points }, n) => {
      const path = `M${[...(n ? line.phases[n - 1].points.slice(-1) : []), ...points].map((p) => at(p)).join("L")}`;
      // Pre-training is often the very curve of another model, which must show through.
      add(group, "path", { d: path, "stroke-width": name ? 0.6 : width, "stroke-dasharray": DASHES[line.dash] ?? "none" });
      if (name || all.length === 1) add(group, "path", { class: "dots", d: points.map((p) => `M${at(p)}h0`).join(""), "stroke-width": 2 * width });
    });
    if (line.best) add(group, "path", { class: `star ${line.role}`, d: STAR, transform: `translate(${at(line.best)})` });
  }
}

// A name is beside its line's end if it covers nothing there, and otherwise in the margin. A leader joins the two.
function drawNames(svg, plot, names, em) {
  const [inside, margin] = [[], []];
  for (const each of names.filter(({ at }) => plot.x(at[0]) >= plot.left)) {
    const name = { ...each, from: endInSight(each, plot) };
    const places = SHIFTS.map((shift) => ({ ...name, x: name.from[0] + GAP, y: name.from[1] + shift * em }));
    const free = places.find((place) => isFree(place, plot, inside));
    (free ? inside : margin).push(free ?? { ...name, x: plot.right + 2 * GAP, y: name.from[1] });
  }
  stack(margin, plot.top - 0.5 * em, plot.bottom + em);
  for (const { rows, x, y, half, from, colour, weight, text } of [...inside, ...margin]) {
    const group = add(svg, "g", { class: "name", color: colour, "data-name": text });
    if (x - from[0] > GAP + 1 || Math.abs(y - from[1]) > 3) {
      add(group, "path", { class: "leader", d: `M${from.join(" ")}H${Math.max(from[0], x - 2 * GAP + 2)}L${x - 2} ${y}` });
    }
    write(group, rows, { x, y: y - half + (ROW * em) / 2, "font-weight": weight }, em);
  }
}

// Where a line ends, or leaves a plot that is zoomed in.
function endInSight({ line, at }, { x, y, right, top, bottom }) {
  const last = (line && pointsOf(line).findLast((point) => x(point[0]) <= right + 1)) ?? at;
  return [Math.min(x(at[0]), right), clamp(y(last[1]), top, bottom)];
}

function isFree(name, { panel, x, y, right, top, bottom }, placed) {
  const [from, to, high, low] = [name.x, name.x + name.width + 4, name.y - name.half, name.y + name.half];
  if (to > right || high < top || low > bottom) return false;
  if (placed.some((other) => other.x < to && from < other.x + other.width + 4 && Math.abs(other.y - name.y) < other.half + name.half)) return false;
  if (Object.values(panel.levels).some((level) => y(level) > high && y(level) < low)) return false;
  const crosses = (a, b) => {
    if (x(b[0]) < from || x(a[0]) > to) return false;
    const height = (along) => y(a[1]) + (y(b[1]) - y(a[1])) * clamp((along - x(a[0])) / (x(b[0]) - x(a[0]) || 1), 0, 1);
    return Math.max(height(from), height(to)) > high - 2 && Math.min(height(from), height(to)) < low + 2;
  };
  return !panel.lines.map(pointsOf).some((points) => points.some((point, n) => crosses(points[n - 1] ?? point, point)));
}

// Moves names apart, in their order and as little as can be. Names that touch move as one block.
function stack(names, top, bottom) {
  const blocks = [];
  for (const name of names.sort((a, b) => a.y - b.y)) {
    let block = { names: [name], height: 2 * name.half, wanted: name.y - name.half };
    const start = ({ names, height, wanted }) => clamp(wanted / names.length, top, bottom - height);
    while (blocks.length && blocks.at(-1).start + blocks.at(-1).height > start(block)) {
      const upper = blocks.pop();
      block = { names: [...upper.names, ...block.names], height: upper.height + block.height, wanted: upper.wanted + block.wanted - block.names.length * upper.height };
    }
    blocks.push({ ...block, start: start(block) });
  }
  for (let { names, start } of blocks) for (const name of names) [name.y, start] = [start + name.half, start + 2 * name.half];
}

// A hint for the nearest point. A drag zooms in, and a double click zooms out.
function followPointer(element) {
  const [, svg, hint] = element.children;
  const place = ({ clientX, clientY }) => {
    const { left, top } = svg.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    return { x, y, plot: element.plots.find((plot) => x > plot.left - 8 && x < plot.right + 8 && y > plot.top && y < plot.bottom) };
  };
  let from = null;
  const show = (text, style, kind) => {
    Object.assign(hint, { textContent: text, className: `hint ${kind}`, hidden: false });
    hint.style.cssText = Object.entries(style).map(([name, pixels]) => `${name}: ${pixels}px`).join(";");
  };
  svg.onpointerdown = (event) => {
    from = event.pointerType === "mouse" && place(event).plot ? place(event) : null;
    if (from) svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = (event) => {
    const [{ x, y, plot }, down] = [place(event), element.children[0].offsetHeight];
    hint.hidden = true;
    if (from) return show("", { left: Math.min(x, from.x), top: down + Math.min(y, from.y), width: Math.abs(x - from.x), height: Math.abs(y - from.y) }, "box");
    const found = plot?.panel.lines.flatMap((line) => line.phases.flatMap(({ name, points }) => points.map((point) => ({ line, name, point, away: Math.hypot(plot.x(point[0]) - x, plot.y(point[1]) - y) }))));
    const near = found?.reduce((best, each) => (each.away <= best.away ? each : best), { away: 30 });
    if (!near?.line) return;
    const value = plot.panel.percent ? `${(100 * near.point[1]).toFixed(2)}%` : near.point[1].toFixed(4);
    const text = [near.line.label, near.name, value, `${element.chart.x}: ${+near.point[0].toFixed(2)}`].filter(Boolean).join("\n");
    show(text, { [x < element.offsetWidth / 2 ? "left" : "right"]: 12 + Math.min(x, element.offsetWidth - x), top: down + y }, "");
  };
  svg.onpointerup = (event) => {
    const to = place(event);
    if (from && Math.abs(to.x - from.x) > 8 && Math.abs(to.y - from.y) > 8) {
      element.zoom[from.plot.number] = [..."xy"].map((axis) => [from[axis], to[axis]].map(from.plot[axis].back).sort((a, b) => a - b));
      drawCurves(element, element.chart);
    }
    from = null;
    hint.hidden = true;
  };
  svg.onpointerleave = () => (hint.hidden = true);
  element.ondblclick = () => drawCurves(Object.assign(element, { zoom: {} }), element.chart);
}

const roomOf = (element) => `${element.offsetWidth} ${getComputedStyle(element).minHeight}`;
const pointsOf = (line) => line.phases.flatMap((phase) => phase.points);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function scale([low, high], [from, to]) {
  const pixels = (to - from) / (high - low);
  return Object.assign((value) => from + (value - low) * pixels, { back: (place) => low + (place - from) / pixels });
}

// Round values and their labels. An empty chart has a grid, but any numbers on it would be made up.
function ticks([low, high], most, percent, blank) {
  const least = (high - low) / Math.max(2, most);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  const digits = clamp(-Math.floor(Math.log10(step) + 1e-9) - (percent ? 2 : 0), 0, 12);
  const look = { style: percent ? "percent" : "decimal", notation: step >= 1e5 ? "compact" : "standard", minimumFractionDigits: digits, maximumFractionDigits: digits + (step >= 1e5) };
  const { format } = new Intl.NumberFormat("en", look);
  const values = Array.from({ length: Math.floor(high / step + 1e-9) - Math.ceil(low / step) + 1 }, (_, n) => (Math.ceil(low / step) + n) * step + 0);
  return values.map((value) => [value, blank ? "" : format(value)]);
}

// On at most four rows; the hint has the whole label. A word may be a little too wide.
function wrap(text, width, widthOf) {
  const rows = [];
  for (const word of text.split(" ")) {
    if (rows.length && widthOf(`${rows.at(-1)} ${word}`) <= width) rows[rows.length - 1] += ` ${word}`;
    else rows.push(shortened(word, 1.25 * width, widthOf));
  }
  return rows.length > 4 ? [...rows.slice(0, 3), `…${rows.at(-1)}`] : rows;
}

function shortened(word, width, widthOf) {
  if (widthOf(word) <= width) return word;
  const letters = [...word];
  while (letters.length > 1 && widthOf(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

function add(parent, tag, attributes) {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function write(parent, rows, attributes, em = 0) {
  const text = add(parent, "text", attributes);
  rows.forEach((row, n) => (add(text, "tspan", n ? { x: attributes.x, dy: ROW * em } : {}).textContent = row + (n < rows.length - 1 ? " " : "")));
}
