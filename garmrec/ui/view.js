// Shows HTML from the server, and reports which button was pressed. It knows nothing of models.

// Between likes, nothing may move under the pointer. So the view that was rated in, and those
// before it on the page, hold their new HTML back until the user leaves that view.
const still = (window.garmrecStill ??= { view: null, waiting: new Set() });

export default function ({ data, parentElement, setTriggerValue }) {
  const text = new TextDecoder().decode(data); // bytes, which Streamlit passes on unparsed
  const end = text.indexOf("\n");
  const { key, handled } = JSON.parse(text.slice(0, end));
  const root = parentElement.querySelector(".view") ?? putBack(parentElement, key) ?? mount(parentElement, key);
  root.send = (message) => setTriggerValue("act", message);
  root.unanswered.splice(0, root.unanswered.findIndex((act) => act.id === handled) + 1);
  root.next = text.slice(end + 1);
  if (mustWait(root)) hold(root);
  else draw(root);
  return root.unmount;
}

// When quick clicks interrupt a run, Streamlit may take a view off the page and add it again.
// The view that is being rated in outlasts that, with what it shows.
function putBack(parent, key) {
  return still.view?.key === key ? parent.appendChild(still.view) : null;
}

function mount(parent, key) {
  const root = parent.appendChild(document.createElement("div"));
  root.className = "view";
  root.key = key;
  root.unanswered = [];
  linkPictures(root);
  dragToCrop(root);
  root.addEventListener("click", (event) => press(root, event));
  root.addEventListener("keydown", moveFocus);
  const leave = () => still.view === root && release();
  root.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && leave());

  const mounted = new AbortController();
  const listen = (type, react) => addEventListener(type, react, { signal: mounted.signal });
  for (const type of ["click", "focusin", "popstate"]) {
    listen(type, (event) => event.composedPath().includes(root) || leave());
  }
  listen("keydown", (event) => {
    const button = root.querySelector(`[data-hotkey="${CSS.escape(event.key)}"]`);
    if (button && !event.ctrlKey && !event.metaKey && !event.altKey) button.click();
  });
  root.unmount = () => {
    if (root.isConnected || root === still.view) return;
    mounted.abort();
    if (root.querySelector("[data-fullscreen]")) leaveFullScreen();
  };
  return root;
}

function draw(root) {
  still.waiting.delete(root);
  root.querySelector(".refresh")?.remove();
  if (root.html === root.next) return;
  const focused = root.getRootNode().activeElement;
  const hadFocus = root.contains(focused);
  const place = [...root.querySelectorAll("button")].indexOf(focused);
  root.innerHTML = root.html = root.next;
  if (hadFocus) {
    const buttons = [...root.querySelectorAll("button:enabled")];
    const same = buttons.find((button) => focused.dataset.key && button.dataset.key === focused.dataset.key);
    (same ?? buttons[place] ?? buttons[0])?.focus({ preventScroll: true });
  }
  const file = root.querySelector("template[data-download]");
  if (file) download(file);
}

function mustWait(root) {
  if (!still.view || root.html === undefined || root.html === root.next) return false;
  if (root === still.view) return root.unanswered.length > 0 || rated(root.html) !== rated(root.next);
  const [own, held] = [root, still.view].map((view) => view.getRootNode().host ?? view);
  return own.compareDocumentPosition(held) & Node.DOCUMENT_POSITION_FOLLOWING;
}

// What can be rated in some HTML, in its order.
function rated(html) {
  return String(html.match(/data-rate="[^"]*"/g));
}

function hold(root) {
  still.waiting.add(root);
  if (root !== still.view || rated(root.html) === rated(root.next) || root.querySelector(".refresh")) return;
  const button = root.appendChild(document.createElement("button"));
  button.className = "refresh";
  button.textContent = "Show what your likes change";
}

function release() {
  const held = still.view;
  still.view = null;
  for (const root of still.waiting) draw(root);
  held?.unmount(); // which does nothing while it is on the page
}

function press(root, event) {
  const button = event.target.closest("button");
  // The second half of a double click would hit whatever the first has put in its place.
  if (!button || (event.detail > 1 && !button.closest(".pager"))) return;
  const act = button.dataset.act && JSON.parse(button.dataset.act);
  if (act?.do === "rate") return rate(root, button, act);
  release();
  if ("fullscreen" in button.dataset && !leaveFullScreen()) document.documentElement.requestFullscreen();
  if ("instant" in button.dataset) {
    root.querySelector(".picked")?.classList.remove("picked");
    button.classList.add("picked");
  }
  if (act) root.send({ act });
}

function rate(root, button, act) {
  const wasOn = button.ariaPressed === "true";
  for (const other of button.parentElement.children) other.ariaPressed = String(other === button && !wasOn);
  button.parentElement.classList.toggle("set", !wasOn);
  sendUntilAnswered(root, { ...act, liked: wasOn ? null : act.liked });
}

// For a change that the view shows at once. Streamlit drops a message when the next one overtakes
// it, so each is sent again until it is answered, and no older HTML replaces it meanwhile.
function sendUntilAnswered(root, act) {
  root.html += " "; // what is shown is no longer the server's HTML
  if (still.view !== root) release();
  still.view = root;
  root.unanswered.push({ ...act, id: String(Math.random()) });
  root.send({ queue: root.unanswered });
}

function leaveFullScreen() {
  return document.fullscreenElement && document.exitFullscreen();
}

function download(file) {
  const link = document.createElement("a");
  link.download = file.dataset.download;
  link.href = URL.createObjectURL(new Blob([file.content.textContent]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Arrow keys go to the nearest picture in that direction.
function moveFocus(event) {
  const way = ARROWS[event.key];
  if (!way || !event.target.matches("[data-row] button.card")) return;
  const from = event.target.getBoundingClientRect();
  const distance = (card) => {
    const to = card.getBoundingClientRect();
    const [x, y] = [to.left - from.left, to.top - from.top];
    const ahead = x * way[0] + y * way[1];
    return ahead > 4 ? ahead + 5 * Math.abs(x * way[1] + y * way[0]) : Infinity;
  };
  const cards = [...event.currentTarget.querySelectorAll("[data-row] button.card")];
  cards.filter((card) => distance(card) < Infinity).sort((a, b) => distance(a) - distance(b))[0]?.focus();
  event.preventDefault();
}
