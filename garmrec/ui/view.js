// Shows HTML from the server, and reports which button was pressed. It knows nothing of models.
export default function ({ data, parentElement, setTriggerValue }) {
  let root = parentElement.querySelector(".view");
  if (!root) {
    root = parentElement.appendChild(document.createElement("div"));
    root.className = "view";
    linkPictures(root);
    root.addEventListener("click", (event) => press(root, event.target.closest("button")));
    root.addEventListener("keydown", moveFocus);
  }
  root.send = (act) => setTriggerValue("act", act);
  const html = new TextDecoder().decode(data); // bytes, which Streamlit passes on unparsed
  if (root.html !== html) {
    const focused = root.getRootNode().activeElement?.dataset;
    root.innerHTML = root.html = html;
    const same = (button) =>
      focused.key ? button.dataset.key === focused.key : button.ariaLabel === root.pressed;
    if (focused) [...root.querySelectorAll("button")].find(same)?.focus({ preventScroll: true });
  }
  const hotkey = (event) => {
    const button = root.querySelector(`[data-hotkey="${CSS.escape(event.key)}"]`);
    if (button && !event.ctrlKey && !event.metaKey && !event.altKey) button.click();
  };
  root.unlisten?.();
  document.addEventListener("keydown", hotkey);
  root.unlisten = () => document.removeEventListener("keydown", hotkey);
  return root.unlisten;
}

function press(root, button) {
  if (!button) return;
  root.pressed = button.ariaLabel ?? undefined;
  if ("fullscreen" in button.dataset) {
    if (document.fullscreenElement) document.exitFullscreen();
    else document.documentElement.requestFullscreen();
  }
  if ("instant" in button.dataset) {
    root.querySelector(".picked")?.classList.remove("picked");
    button.classList.add("picked");
  }
  if (button.dataset.act) root.send(JSON.parse(button.dataset.act));
}

// Arrow keys go to the nearest picture in that direction.
function moveFocus(event) {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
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
