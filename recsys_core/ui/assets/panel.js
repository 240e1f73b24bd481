// Changes only what differs, so that a live table keeps its focus, its tooltips and its clicks.
function update(shown, wanted) {
  const nodes = [...wanted.childNodes];
  while (shown.childNodes.length > nodes.length) shown.lastChild.remove();
  nodes.forEach((node, place) => {
    const old = shown.childNodes[place];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) return;
    else if (node.hasChildNodes() && old.cloneNode().isEqualNode(node.cloneNode())) update(old, node);
    else old.replaceWith(node);
  });
}

// Shows escaped HTML, and reports presses of its buttons.
export default function ({ data, parentElement, setTriggerValue }) {
  const element = parentElement.querySelector(".panel");
  update(element, Object.assign(document.createElement("div"), { innerHTML: data.html }));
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
