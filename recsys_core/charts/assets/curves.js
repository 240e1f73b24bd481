// Draws what charts/curves.py describes. Plotly takes 80 ms or more to redraw one such chart, and
// a knob move has two of them and 300 ms in all.
const DASHES = { dash: "7 5", dashdot: "9 3 2 3", dot: "2 3", longdash: "14 4", longdashdot: "14 3 2 3 2 3" };
const LOOKS = { before: { width: 1.9, opacity: 0.62 }, pinned: { width: 1.5, opacity: 1 } };
const STAR = "M0-7L2-2.6 6.7-2.2 3.1 1 4.1 5.7 0 3.3-4.1 5.7-3.1 1-6.7-2.2-2-2.6Z";
const GREY = "#8a919c";
const NAME_WIDTH = 7.5; // in ems, before a name wraps
const NAME_REACH = 0.3; // of the axis; a name moves past a line that ends this near, or would lie across it

function drawCurves(element, chart) {
  if (!element.chart) {
    element.innerHTML = '<div class="caption"></div><svg role="img"></svg><div class="hint" hidden></div>';
    followPointer(element);
    new ResizeObserver(() => element.offsetWidth !== element.drawnWidth && drawCurves(element, element.chart)).observe(element);
  }
  // Zoom is kept for as long as the axes mean the same.
  if (element.chart?.title !== chart.title || element.chart?.x !== chart.x) element.zoom = {};
  Object.assign(element, { chart, drawnWidth: element.offsetWidth, plots: [] });
  if (!element.offsetWidth) return; // hidden, or taken off the page
  const [title, svg] = element.children;
  title.textContent = svg.ariaLabel = chart.title;
  const { fontSize, fontFamily } = getComputedStyle(svg);
  const [em, width, height] = [parseFloat(fontSize), element.offsetWidth, element.offsetHeight - title.offsetHeight];
  const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: `700 ${fontSize} ${fontFamily}` });
  const type = { em, widthOf: (text) => ruler.measureText(text).width };
  svg.replaceChildren();
  svg.setAttribute("height", height);
  const count = chart.columns.length;
  chart.columns.forEach((column, n) => drawColumn(element, column, n, { left: (n * width) / count, right: ((n + 1) * width) / count, height }, type));
}

function drawColumn(element, { heading, panels }, number, box, type) {
  const [svg, { em, widthOf }] = [element.children[1], type];
  const end = Math.max(0, ...panels.flatMap((panel) => panel.lines.map((line) => pointsOf(line).at(-1)[0])));
  const across = element.zoom[number] ?? [0, 1.02 * end || 1];
  const axes = panels.map((panel, row) => {
    const range = element.zoom[`${number} ${row}`] ?? panel.range ?? [0, 1];
    return { range, marks: ticks(range, box.height / panels.length / (2.7 * em), panel.percent, !panel.range) };
  });
  const names = panels.flatMap((panel) => [...panel.lines.map((line) => line.name), ...Object.keys(panel.levels)]);
  const left = box.left + 8 + (panels[0].label ? 1.6 * em : 0) + Math.max(2 * em, ...axes.flatMap(({ marks }) => marks.map(([, text]) => widthOf(text))));
  const right = box.right - 10 - Math.max(0, ...names.flatMap((name) => wrap(`${name} ↑`, NAME_WIDTH * em, widthOf)).map(widthOf));
  const headings = heading ? wrap(heading, box.right - left, widthOf) : [];
  const [top, bottom] = [8 + (heading ? 2.4 * em : 0), box.height - 3.1 * em];
  write(svg, headings, { x: left, y: 1.2 * em, class: "heading" }, em);
  const x = scale(across, [left, right]);
  const xMarks = ticks(across, (right - left) / (4.5 * em), false, !end);
  for (const [value, text] of xMarks) write(svg, [text], { x: x(value), y: bottom + 1.2 * em, class: "middle" });
  write(svg, [element.chart.x], { x: (left + right) / 2, y: box.height - 0.5 * em, class: "middle" });
  const step = (bottom - top + 1.4 * em) / panels.length;
  panels.forEach((panel, row) => {
    const area = { left, right, top: top + row * step, bottom: top + (row + 1) * step - 1.4 * em };
    const plot = { ...area, panel, x, y: scale(axes[row].range, [area.bottom, area.top]), keys: [number, `${number} ${row}`] };
    element.plots.push(plot);
    for (const [value] of xMarks) add(svg, "path", { class: "grid", d: `M${x(value)} ${area.top}V${area.bottom}` });
    for (const [value, text] of axes[row].marks) {
      add(svg, "path", { class: "grid", d: `M${left} ${plot.y(value)}H${right}` });
      write(svg, [text], { x: left - 6, y: plot.y(value), class: "end" });
    }
    write(svg, [panel.label], { class: "middle heading", transform: `translate(${box.left + 0.8 * em} ${(area.top + area.bottom) / 2}) rotate(-90)` });
    drawLines(svg, plot);
    drawNames(svg, plot, end, type);
  });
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

function drawNames(svg, { panel, x, y, left, right, top, bottom }, end, { em, widthOf }) {
  const levels = Object.entries(panel.levels).map(([text, value]) => ({ text, at: [end, value], colour: GREY, weight: 400 }));
  const lines = panel.lines.map((line) => ({ text: line.name, at: pointsOf(line).at(-1), colour: line.colour, weight: line.role === "before" ? 400 : 700 }));
  const names = [...lines, ...levels].filter(({ at }) => x(at[0]) >= left).map((name) => {
    const [along, height] = [Math.max(...[...lines, name].map(({ at }) => at[0]).filter((other) => other <= name.at[0] + NAME_REACH * end)), y(name.at[1])];
    const rows = wrap(name.text + (height < top ? " ↑" : height > bottom ? " ↓" : ""), NAME_WIDTH * em, widthOf);
    return { ...name, rows, x: Math.min(x(along), right) + 8, y: clamp(height, top, bottom), width: Math.max(...rows.map(widthOf)), half: 0.56 * em * rows.length };
  });
  names.sort((a, b) => a.y - b.y);
  for (let round = 0; round < 60; round++) {
    names.forEach((upper, place) => {
      upper.y = clamp(upper.y, top + upper.half - 6, bottom - upper.half + 4);
      for (const lower of names.slice(place + 1)) {
        const overlap = upper.y + upper.half - lower.y + lower.half;
        if (overlap > 0 && upper.x < lower.x + lower.width && lower.x < upper.x + upper.width) {
          upper.y -= overlap / 2;
          lower.y += overlap / 2;
        }
      }
    });
  }
  for (const name of names) {
    write(svg, name.rows, { class: "name", x: name.x, y: name.y - name.half + 0.56 * em, color: name.colour, "font-weight": name.weight }, em);
  }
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
      [..."xy"].forEach((axis, n) => (element.zoom[from.plot.keys[n]] = [from[axis], to[axis]].map(from.plot[axis].back).sort((a, b) => a - b)));
      drawCurves(element, element.chart);
    }
    from = null;
    hint.hidden = true;
  };
  svg.onpointerleave = () => (hint.hidden = true);
  element.ondblclick = () => drawCurves(Object.assign(element, { zoom: {} }), element.chart);
}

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
  const values = Array.from({ length: Math.floor(high / step) - Math.ceil(low / step) + 1 }, (_, n) => (Math.ceil(low / step) + n) * step + 0);
  return values.map((value) => [value, blank ? "" : format(value)]);
}

// On at most three rows; the hint has the whole label.
function wrap(text, width, widthOf) {
  const rows = [];
  for (const word of text.split(" ")) {
    if (rows.length && widthOf(`${rows.at(-1)} ${word}`) <= width) rows[rows.length - 1] += ` ${word}`;
    else rows.push(word.length > 16 ? `${word.slice(0, 14)}…` : word);
  }
  return rows.length > 3 ? [rows[0], rows[1], `…${rows.at(-1)}`] : rows;
}

function add(parent, tag, attributes) {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function write(parent, rows, attributes, em = 0) {
  const text = add(parent, "text", attributes);
  rows.forEach((row, n) => (add(text, "tspan", n ? { x: attributes.x, dy: 1.12 * em } : {}).textContent = row + (n < rows.length - 1 ? " " : "")));
}
