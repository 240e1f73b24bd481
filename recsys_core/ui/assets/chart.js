// st.plotly_chart is remounted on every change, which flickers and loses the zoom. This is not.
function plotlyLoaded() {
  window.arenaPlotly ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "plotly.min.js", onload, onerror }));
  });
  return window.arenaPlotly;
}

function mount(parent) {
  const element = Object.assign(document.createElement("div"), { className: "arena-chart" });
  parent.append(element);
  new ResizeObserver(() => element.data && element.offsetWidth && Plotly.Plots.resize(element)).observe(element);
  // A redraw would cancel a drag, so it waits for the release.
  element.addEventListener("pointerdown", () => {
    element.held = true;
    window.addEventListener("pointerup", () => setTimeout(() => { element.held = false; refresh(element); }, 50), { once: true });
  });
  return element;
}

async function refresh(element) {
  await plotlyLoaded();
  const { figure, fontSize } = element.wanted;
  if (element.held || element.drawn === figure + fontSize) return;
  const first = !element.drawn;
  element.drawn = figure + fontSize;
  await draw(element, JSON.parse(figure), fontSize);
  if (first) element.on("plotly_click", ({ points }) => points[0].customdata && element.report("picked", points[0].customdata));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const element = parentElement.querySelector(".arena-chart") ?? mount(parentElement);
  element.style.height = `${data.height}px`;
  Object.assign(element, { wanted: data, report: setTriggerValue });
  refresh(element);
}
