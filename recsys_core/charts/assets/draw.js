// Draws a figure in the colours of the page around it. Redrawing keeps the zoom.
async function draw(element, figure, fontSize) {
  const { layout } = figure;
  const { color, fontFamily } = getComputedStyle(element);
  layout.font = { color, family: fontFamily, size: fontSize };
  layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8A919C", activecolor: color };
  layout.margin.r *= fontSize / 12;
  // Plotly cuts off a title that is wider than the chart.
  const title = linesOf(layout.title.text, `700 ${fontSize + 1}px ${fontFamily}`, element.offsetWidth - 8);
  Object.assign(layout.title, { text: title.join("<br>"), font: { size: fontSize + 1, weight: 700 } });
  layout.title.pad.t = title.length > 1 ? 8 + fontSize : 8;
  layout.margin.t += (title.length - 1) * 1.3 * (fontSize + 1);
  layout.xaxis.title.text = linesOf(layout.xaxis.title.text, `${1.2 * fontSize}px ${fontFamily}`, element.offsetWidth / 2).join("<br>");
  const first = !element.data;
  const modeBarButtons = [["zoom2d", "pan2d", "autoScale2d", "toImage"]];
  await Plotly.react(element, figure.data, layout, { displaylogo: false, modeBarButtons, showTips: false });
  if (first) {
    element.on("plotly_afterplot", () => spreadNames(element));
    spreadNames(element);
  }
}

function linesOf(text, font, width) {
  const canvas = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font });
  const [first, ...words] = text.split(" ");
  const lines = [first];
  for (const word of words) {
    if (width > 0 && canvas.measureText(`${lines.at(-1)} ${word}`).width > width) lines.push(word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines;
}

// Moves apart the names at the ends of lines that finish close together.
function spreadNames(element) {
  for (const plot of element.querySelectorAll(".cartesianlayer .subplot")) {
    const texts = [...plot.querySelectorAll(".textpoint text")];
    texts.forEach((text) => (text.style.translate = ""));
    const names = texts.map((text) => ({ text, box: text.getBoundingClientRect() }));
    names.sort((a, b) => a.box.top + a.box.bottom - b.box.top - b.box.bottom);
    names.forEach((name) => (name.top = name.box.top));
    for (let round = 0; round < 40; round++) {
      names.forEach((upper, place) => {
        for (const lower of names.slice(place + 1)) {
          const overlap = upper.top + upper.box.height - 2 - lower.top;
          if (overlap > 0 && upper.box.left < lower.box.right && lower.box.left < upper.box.right) {
            upper.top -= overlap / 2;
            lower.top += overlap / 2;
          }
        }
      });
    }
    names.forEach(({ text, box, top }) => (text.style.translate = `0 ${top - box.top}px`));
  }
}
