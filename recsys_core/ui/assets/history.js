// Streamlit adds a step to the browser's history whenever the address changes, so Back would stop
// half-way through a change of page, or at what nobody did. Here one action makes one step at most.
window.arenaHasActed ??= (() => {
  const push = history.pushState.bind(history);
  history.pushState = (...step) => {
    if (window.arenaHasActed) push(...step);
    else history.replaceState(...step);
    window.arenaHasActed = false;
  };
  for (const action of ["pointerup", "click", "keydown", "change", "drop"])
    addEventListener(action, () => (window.arenaHasActed = true), true);
  addEventListener("popstate", () => (window.arenaHasActed = false));
  return false;
})();
