// A form keeps what is typed to itself, so only the browser knows whether a diff, or code in colour,
// still shows what its boxes hold. code.css goes by the `data-boxes` that this sets.
(() => {
  if (window.signoffEdited) return;
  window.signoffEdited = true;

  const decoded = new WeakMap();

  /** By a box's key, the text that the view was drawn from. */
  function drawnFrom(view) {
    const { from } = view.dataset;
    if (decoded.get(view)?.from !== from) decoded.set(view, { from, texts: JSON.parse(atob(from)) });
    return Object.entries(decoded.get(view).texts);
  }

  function holds([key, text]) {
    const box = document.querySelector(`.st-key-${CSS.escape(key)} :is(textarea, input)`);
    // A box that is not drawn yet is not changed, and a box has its own line ends.
    return !box || box.value === text.replace(/\r\n?/g, box.matches("input") ? "" : "\n");
  }

  function survey() {
    for (const view of document.querySelectorAll(".so-drawn")) {
      view.dataset.boxes = drawnFrom(view).every(holds) ? "same" : "changed";
    }
  }

  window.addEventListener("input", survey, true);
  const changes = { childList: true, characterData: true, subtree: true, attributeFilter: ["value"] };
  new MutationObserver(survey).observe(document.body, changes);
  survey();
})();
