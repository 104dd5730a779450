const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Dragging over the photo draws a crop. Its two handles move by dragging, or with the arrow keys.
// A box is left, top, right and bottom, from 0 to 1.
function dragToCrop(root) {
  const SMALLEST = 0.05;
  const KEY_STEP = 0.02;
  const clamp = (value) => Math.min(1, Math.max(0, Math.round(value * 100) / 100));
  const boxOf = (photo) => photo.dataset.box.split(",").map(Number);
  const show = (photo, [left, top, right, bottom]) => {
    photo.querySelector(".box").style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
  };
  const keep = (photo, box) => {
    if (Math.min(box[2] - box[0], box[3] - box[1]) >= SMALLEST) {
      photo.dataset.box = box;
      sendUntilAnswered(root, { do: "crop", box: photo.dataset.box });
    }
    show(photo, boxOf(photo));
  };

  root.addEventListener("pointerdown", (down) => {
    const photo = down.target.closest(".crop");
    if (!photo || down.button) return;
    const frame = photo.getBoundingClientRect();
    const point = (event) => [clamp((event.clientX - frame.left) / frame.width), clamp((event.clientY - frame.top) / frame.height)];
    const opposite = { start: boxOf(photo).slice(2), end: boxOf(photo).slice(0, 2) };
    const [x0, y0] = opposite[down.target.dataset.key] ?? point(down);
    const boxTo = (event) => {
      const [x, y] = point(event);
      return [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
    };
    photo.setPointerCapture(down.pointerId);
    photo.onpointermove = (event) => show(photo, boxTo(event));
    photo.onpointerup = (event) => keep(photo, boxTo(event));
    photo.onlostpointercapture = () => (photo.onpointermove = photo.onpointerup = null);
  });

  root.addEventListener("keydown", (event) => {
    const [photo, way] = [event.target.closest(".crop"), ARROWS[event.key]];
    if (!photo || !way) return;
    const box = boxOf(photo);
    const corner = event.target.dataset.key === "start" ? 0 : 2;
    for (const axis of [0, 1]) box[corner + axis] = clamp(box[corner + axis] + KEY_STEP * way[axis]);
    keep(photo, box);
    event.preventDefault();
  });
}
