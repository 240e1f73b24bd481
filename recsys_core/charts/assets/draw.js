// Draws a figure in the colours of the page around it. Redrawing keeps the zoom.
function draw(element, figure, fontSize) {
  const { layout } = figure;
  const { color, fontFamily } = getComputedStyle(element);
  layout.font = { color, family: fontFamily, size: fontSize };
  layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8A919C", activecolor: color };
  // Plotly cuts off a title that is wider than the chart.
  const title = linesOf(layout.title.text, `700 ${fontSize + 1}px ${fontFamily}`, element.offsetWidth - 8);
  Object.assign(layout.title, { text: title.join("<br>"), font: { size: fontSize + 1, weight: 700 } });
  layout.title.pad.t = title.length > 1 ? 8 + fontSize : 8;
  layout.margin.t += (title.length - 1) * 1.3 * (fontSize + 1);
  layout.xaxis.title.text = linesOf(layout.xaxis.title.text, `${1.2 * fontSize}px ${fontFamily}`, element.offsetWidth / 2).join("<br>");
  const modeBarButtons = [["zoom2d", "pan2d", "autoScale2d", "toImage"]];
  return Plotly.react(element, figure.data, layout, { displaylogo: false, modeBarButtons, showTips: false });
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
