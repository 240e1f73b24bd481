// Shows escaped HTML, and reports presses of its buttons.
export default function ({ data, parentElement, setTriggerValue }) {
  const element = parentElement.querySelector(".panel");
  show(element, data.html);
  element.onclick = (event) => {
    const action = event.target.closest("[data-action]")?.dataset.action;
    if (action) setTriggerValue("action", action);
  };
  // Every ticked id is sent each time, so that a quick second tick cannot lose the first.
  element.onchange = ({ target }) => {
    const boxes = [...element.querySelectorAll("input[value]")];
    if ("all" in target.dataset) boxes.forEach((box) => (box.checked = target.checked));
    setTriggerValue("action", ["tick", ...boxes.filter((box) => box.checked).map((box) => box.value)].join(" "));
  };
}
