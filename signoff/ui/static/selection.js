// The Inbox's selection. It lives in the tab and goes by item, so no redrawing can change it.
export default function ({ data, parentElement, setTriggerValue }) {
  const kept = (window.signoffSelection ??= { chosen: new Map() });
  const { chosen } = kept;
  if (data.decided && data.decided !== kept.decided) chosen.clear();
  if (data.sandbox !== kept.sandbox) chosen.clear();
  Object.assign(kept, { decided: data.decided, sandbox: data.sandbox });

  const bar = parentElement.querySelector(".so-selection");
  const boxes = () => document.querySelectorAll("input[data-items]");
  const itemsOf = (box) => JSON.parse(box.dataset.items);

  function draw() {
    for (const box of boxes()) {
      const ticks = itemsOf(box).map((item) => chosen.has(item.id));
      box.checked = ticks.every(Boolean);
      box.indeterminate = !box.checked && ticks.some(Boolean);
      box.disabled = false;
    }
    const count = `${chosen.size.toLocaleString("en")} selected`;
    const shown = bar.querySelector("strong");
    if (shown.textContent !== count) shown.textContent = count;
    bar.hidden = chosen.size === 0;
  }

  function tick({ target }) {
    if (!target.matches("input[data-items]")) return;
    for (const item of itemsOf(target)) {
      if (target.checked) chosen.set(item.id, item);
      else chosen.delete(item.id);
    }
    draw();
  }

  bar.onclick = ({ target, detail }) => {
    const { action } = target.dataset;
    if (action === "clear") chosen.clear();
    else if (action && detail < 2) setTriggerValue("asked", { action, items: [...chosen.values()] });
    draw();
  };

  // This function runs again whenever `data` changes, with no clean-up in between.
  kept.stop?.();
  const observer = new MutationObserver(draw);
  observer.observe(document.body, { childList: true, subtree: true });
  document.addEventListener("change", tick);
  draw();
  return (kept.stop = () => {
    observer.disconnect();
    document.removeEventListener("change", tick);
  });
}
