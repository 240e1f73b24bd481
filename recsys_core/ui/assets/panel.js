// Shows escaped HTML, and reports presses of its buttons.
export default function ({ data, parentElement, setTriggerValue }) {
  const element = parentElement.querySelector(".panel");
  if (element.shown !== data.html) element.innerHTML = element.shown = data.html;
  const report = (event) => {
    const action = event.target.closest("[data-action]")?.dataset.action;
    if (action) setTriggerValue("action", action);
  };
  // A live table is replaced between a press and its release, so a click might never come.
  element.onpointerdown = (event) => event.button === 0 && report(event);
  element.onclick = (event) => event.detail === 0 && report(event);
}
