// Streamlit's slider waits 200 ms before it reports a move, and has no room for a curve beneath it.
const KEPT_ACTIONS = 12;
const RETRY_MS = 3000;

function mount(element) {
  Object.assign(element, { actions: [] });
  // Each is numbered and sent with the ones before it, so that a quick second cannot lose the first.
  const send = (action) => {
    const number = Math.max(Date.now(), element.latest.applied + 1, (element.actions.at(-1)?.[0] ?? 0) + 1);
    element.actions = [...element.actions.slice(1 - KEPT_ACTIONS), [number, action]];
    element.setState("actions", element.actions);
  };
  const valueOf = (input) =>
    ({ range: () => input.dataset.stops.split(" ")[input.value], checkbox: () => (input.checked ? "on" : "off") })[input.type]?.() ?? input.value;
  element.onclick = ({ target }) => {
    const action = target.closest("[data-action]")?.dataset.action;
    if (action) send(action);
  };
  element.oninput = ({ target }) => {
    if (target.type === "range") target.closest(".knob").querySelector("input").value = valueOf(target);
    if (target.type === "text") element.typedIn = target;
  };
  element.onchange = ({ target }) => {
    element.typedIn = null;
    send(`set ${target.dataset.set} ${valueOf(target)}`);
  };
  element.addEventListener("focusout", () => (element.typedIn = null));
  element.addEventListener("pointerdown", () => {
    element.held = true;
    const release = () => setTimeout(() => { element.held = false; refresh(element); });
    for (const event of ["pointerup", "pointercancel"]) window.addEventListener(event, release, { once: true });
  });
}

function refresh(element) {
  const { html, applied } = element.latest;
  // An answer from before the last move would pull the knob back.
  if (element.held || applied < (element.actions.at(-1)?.[0] ?? 0)) return;
  show(element, html);
  for (const input of element.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = input.defaultChecked;
    else if (input !== element.typedIn) input.value = input.defaultValue;
  }
}

// The next refresh is asked for once this one has come, so a busy page is never flooded.
function askAgain(element, milliseconds) {
  clearTimeout(element.timer);
  if (!milliseconds) return;
  element.timer = setTimeout(() => {
    if (!element.isConnected) return;
    element.setState("tick", Date.now());
    askAgain(element, RETRY_MS);
  }, milliseconds);
}

export default function ({ data, parentElement, setStateValue }) {
  const element = parentElement.querySelector(".panel");
  if (!element.actions) mount(element);
  if (element.latest && element.latest.presenting !== data.presenting) document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  Object.assign(element, { latest: data, setState: setStateValue });
  refresh(element);
  askAgain(element, data.refreshMs);
}
