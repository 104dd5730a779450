// What the whole page needs and Streamlit does not do. It is set up once.
export default function () {
  if (window.garmrecPage) return;
  window.garmrecPage = true;
  oneStepPerAction();
  returnFocusFromDialogs();
}

// Streamlit adds a step to the history for the page and another for each change of the query.
// Only the first after something that the user did is kept, so one Back undoes one action.
function oneStepPerAction() {
  let acted = false;
  for (const type of ["click", "pointerup", "keydown", "input", "change", "drop"]) {
    addEventListener(type, () => (acted = true), true);
  }
  addEventListener("popstate", () => (acted = false), true);
  const push = history.pushState.bind(history);
  history.pushState = (...step) => {
    if (acted) push(...step);
    else history.replaceState(...step);
    acted = false;
  };
}

// A dialog cannot see into a view's shadow root, so it does not know which picture opened it.
function returnFocusFromDialogs() {
  let opener = null;
  const isOpen = () => document.querySelector("[role=dialog]:not([data-testid=stPopoverBody])");
  const closing = new MutationObserver(() => {
    if (isOpen()) return;
    closing.disconnect();
    const { element, root } = opener;
    const redrawn = element.dataset.key && root.querySelector(`[data-key="${element.dataset.key}"]`);
    (element.isConnected ? element : redrawn)?.focus?.({ preventScroll: true });
  });
  addEventListener("click", (event) => {
    const element = event.composedPath().find((node) => node.tagName === "BUTTON");
    if (element && !isOpen()) opener = { element, root: element.getRootNode() };
  }, true);
  addEventListener("focusin", (event) => {
    if (opener && isOpen()?.contains(event.target)) {
      closing.observe(document.body, { childList: true, subtree: true });
    }
  });
}
