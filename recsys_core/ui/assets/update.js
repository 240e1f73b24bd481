// Changes only what differs, so that a live panel keeps its focus, its tooltips and its clicks.
function update(shown, wanted) {
  const nodes = [...wanted.childNodes];
  while (shown.childNodes.length > nodes.length) shown.lastChild.remove();
  nodes.forEach((node, place) => {
    const old = shown.childNodes[place];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) return;
    else if (!node.tagName || old.tagName !== node.tagName) old.replaceWith(node);
    else {
      for (const { name } of [...old.attributes]) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      if (old.type === "checkbox") old.checked = old.defaultChecked;
      update(old, node);
    }
  });
}

function show(element, html) {
  update(element, Object.assign(document.createElement("div"), { innerHTML: html }));
}
