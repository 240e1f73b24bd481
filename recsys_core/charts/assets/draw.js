// Draws a figure in the colours of the page around it. Redrawing keeps zoom and hidden series.
function draw(element, figure, fontSize) {
  const hidden = new Set(
    (element.data ?? []).filter((trace) => trace.visible === "legendonly").map((trace) => trace.legendgroup),
  );
  // A run's later phases arrive as new traces, which would otherwise show.
  for (const trace of figure.data) {
    if (trace.legendgroup && hidden.has(trace.legendgroup)) trace.visible = "legendonly";
  }
  const { color, fontFamily } = getComputedStyle(element);
  figure.layout.font = { color, family: fontFamily, size: fontSize };
  figure.layout.title.font = { size: fontSize + 1 };
  figure.layout.title.pad.t = 8;
  figure.layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8A919C", activecolor: color };
  const modeBarButtons = [["zoom2d", "pan2d", "autoScale2d", "toImage"]];
  return Plotly.react(element, figure.data, figure.layout, { displaylogo: false, modeBarButtons, showTips: false });
}
