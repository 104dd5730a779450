// What the whole page needs and Streamlit does not do. It is set up once.
export default function () {
  if (window.garmrecPage) return;
  window.garmrecPage = true;
  oneStepPerAction();
  returnFocusFromDialogs();
  passFocusOn();
  closeMenuAfterChoice();
  storeTextBeforeLeaving();
}

const PAGE_LINK = "a[data-testid$=NavLink]";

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

// A button that does away with itself, such as Unpin, hands the focus to the nearest one before it.
function passFocusOn() {
  const CONTROLS = ":is(button, input[type=checkbox]):enabled:not([tabindex='-1'])";
  let [holder, heirs] = [null, []];
  addEventListener("focusin", ({ target }) => {
    if (target.closest?.("[role=dialog], [role=listbox]")) return;
    const controls = [...document.querySelectorAll(`[data-testid=stMain] ${CONTROLS}`)];
    const place = controls.indexOf(target);
    holder = place < 0 ? null : target;
    heirs = [...controls.slice(0, place).reverse(), ...controls.slice(place + 1)];
  });
  new MutationObserver(() => {
    if (!holder || holder.isConnected || document.activeElement !== document.body) return;
    holder = null;
    const heir = heirs.find((control) => control.checkVisibility({ visibilityProperty: true }));
    heir?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}

// In a narrow window the pages are in a drawer. Streamlit closes it only in browsers that it knows.
function closeMenuAfterChoice() {
  addEventListener("click", ({ target }) => {
    if (!target.closest?.(PAGE_LINK)) return;
    setTimeout(() => document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click());
  });
}

// Streamlit sends a field's text when the field is left, and drops it if another page is asked for
// before it has run. So leaving waits for that run. This is for fields in `widgets.stored_text`.
function storeTextBeforeLeaving() {
  let typedIn = null;
  let storing = null;
  const sent = () => {
    if (!typedIn) return;
    typedIn = null;
    storing = endOfNextRun().then(() => (storing = null));
  };
  const holdBack = (event, goOn) => {
    typedIn?.blur();
    if (!storing) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    storing.then(goOn);
  };
  const listen = (type, react) => addEventListener(type, react, true);
  listen("input", ({ target }) => (typedIn = target.closest("[class*=st-key-stored_]") && target));
  listen("focusout", sent);
  listen("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && (target.tagName === "INPUT" || event.ctrlKey || event.metaKey)) sent();
    if (key === "Escape" && target.closest("[role=dialog]")) {
      holdBack(event, () => target.dispatchEvent(new KeyboardEvent("keydown", event)));
    }
  });
  listen("click", (event) => {
    const link = event.target.closest?.(PAGE_LINK);
    if (link) holdBack(event, () => link.click());
  });
  listen("beforeunload", (event) => holdBack(event)); // the browser asks, and the text is sent
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.navigationType !== "traverse" || !event.cancelable) return;
    holdBack(event, () => navigation.traverseTo(event.destination.key));
  });
}

// Text that was changed back starts no run, so this gives up on one that does not begin.
function endOfNextRun() {
  const PATIENCE_MS = 2000;
  const app = document.querySelector("[data-test-script-state]");
  return new Promise((resolve) => {
    const endIfIdle = () => {
      if (app.dataset.testScriptState !== "notRunning") return;
      watcher.disconnect();
      resolve();
    };
    const watcher = new MutationObserver(endIfIdle);
    watcher.observe(app, { attributeFilter: ["data-test-script-state"] });
    setTimeout(endIfIdle, PATIENCE_MS);
  });
}
