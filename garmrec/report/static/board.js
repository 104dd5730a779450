// Pointing at a picture, or focusing it, lights up the same bottom in every other stage.
function linkPictures(root) {
  const light = (event) => {
    const from = event.type.endsWith("out") ? null : event.target.closest("[data-link]");
    for (const lit of root.querySelectorAll(".lit")) lit.classList.remove("lit");
    if (!from) return;
    const same = `[data-link="${from.dataset.link}"]`;
    for (const twin of from.closest(".board").querySelectorAll(same)) twin.classList.add("lit");
  };
  for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) {
    root.addEventListener(type, light);
  }
}
