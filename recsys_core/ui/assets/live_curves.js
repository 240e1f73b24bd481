// A replay that nobody asked for is played only if most of the race was over before it was drawn.
function considerReplay(element, { id, asked, racing }) {
  const points = element.plots.flatMap((plot) => plot.panel.lines.flatMap(pointsOf)).length;
  const played = (window.arenaPlayed ??= new Set());
  element.firstPoints ||= points;
  if (racing || !points || played.has(id)) return;
  played.add(id);
  if (asked || element.firstPoints > 0.6 * points) play(element, asked ? 8000 : 3000);
}

function play(element, duration) {
  element.querySelector(".replay")?.remove();
  const label = Object.assign(document.createElement("div"), { className: "replay", textContent: "Replay of stored runs, not live" });
  const wipe = [{ clipPath: "inset(-20px 100% -20px -20px)" }, { clipPath: "inset(-20px 0 -20px -20px)" }];
  element.append(label);
  for (const layer of element.querySelectorAll(".lines")) layer.animate(wipe, duration);
  for (const name of element.querySelectorAll(".name")) name.animate({ opacity: [0, 0, 1], offset: [0, 0.9] }, duration);
  setTimeout(() => label.remove(), duration);
}

export default function ({ data, parentElement }) {
  const element = parentElement.querySelector(".curves");
  const wanted = data.curves + data.large;
  element.style.minHeight = data.height;
  element.classList.toggle("large", data.large);
  if (element.drawn !== wanted) {
    element.drawn = wanted;
    element.querySelector(".replay")?.remove();
    drawCurves(element, JSON.parse(data.curves));
  }
  if (data.replay) considerReplay(element, data.replay);
}
