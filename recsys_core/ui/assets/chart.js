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
  const { figure, fontSize, replay } = element.wanted;
  if (element.held) return;
  if (element.drawn !== figure + fontSize) {
    const first = !element.drawn;
    element.drawn = figure + fontSize;
    await draw(element, JSON.parse(figure), fontSize);
    if (first) element.on("plotly_click", ({ points }) => points[0].customdata && element.report("picked", points[0].customdata));
    element.replayed?.();
  }
  if (replay) considerReplay(element, replay);
}

// A replay that nobody asked for is played only if most of the race was over before it was drawn.
function considerReplay(element, { id, asked, racing }) {
  const points = element.data.reduce((sum, trace) => sum + trace.x.length, 0);
  const played = (window.arenaPlayed ??= new Set());
  element.firstPoints ||= points;
  if (racing || !points || played.has(id)) return;
  played.add(id);
  if (asked || element.firstPoints > 0.6 * points) play(element, asked ? 8000 : 3500);
}

function play(element, duration) {
  element.replayed?.();
  const label = Object.assign(document.createElement("div"), { className: "arena-replay", textContent: "Replay of stored runs, not live" });
  const wipe = [{ clipPath: "inset(-20px 100% -20px -20px)" }, { clipPath: "inset(-20px 0 -20px -20px)" }];
  const animations = [...element.querySelectorAll(".scatterlayer")].map((layer) => layer.animate(wipe, duration));
  element.append(label);
  element.replayed = () => {
    label.remove();
    animations.forEach((animation) => animation.finish());
  };
  animations[0].finished.then(() => label.remove());
}

export default function ({ data, parentElement, setTriggerValue }) {
  const element = parentElement.querySelector(".arena-chart") ?? mount(parentElement);
  element.style.setProperty("--page-colour", getComputedStyle(document.querySelector(".stApp")).backgroundColor);
  element.style.height = `${data.height}px`;
  Object.assign(element, { wanted: data, report: setTriggerValue });
  refresh(element);
}
