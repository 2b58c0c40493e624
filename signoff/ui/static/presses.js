// Shortcuts, and the guard that tells a new press from the echo of the last one.
// Only the browser can tell them apart: to the server, both are a click.
(() => {
  if (window.signoffPresses) return;
  window.signoffPresses = true;

  const BUTTON = ".stFormSubmitButton button, .stButton button";
  const TYPED_IN = "textarea, input:not([type=checkbox], [type=radio]), [contenteditable=true]";
  const FIELD = "[class*=st-key-field-], .so-table";
  const FAULTY = "[class*=st-key-faulty-], .so-row:not(.so-removed) .so-faulty";
  const FLOATING = "[data-testid=stPopoverBody], [role=dialog], [role=listbox], [role=menu]";
  const SEND = "Control+Enter";
  const DOUBLE_TAP = { ms: 550, pixels: 10 };
  const SAVE_MS = 500;

  const one = (selector, within = document) => within?.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const listen = (type, act) => window.addEventListener(type, act, true);
  const swallow = (event) => (event.preventDefault(), event.stopImmediatePropagation());
  const keyed = (key, within) => one(`[aria-keyshortcuts="${key}"]`, within);
  const saver = () => one("[class*=st-key-save-]");

  // What is on the screen, and since when

  const appeared = new WeakMap();
  let card = {};
  // Until a box that is being opened has the focus, letters meant for it must not act as shortcuts.
  let seeking = false;

  function survey() {
    for (const button of all(BUTTON)) {
      if (!appeared.has(button)) appeared.set(button, performance.now());
    }
    for (const holder of all("[class*=st-key-on_]")) {
      const key = holder.className.match(/st-key-on_([A-Za-z0-9]+)/)[1];
      const control = one("button, input, textarea", holder);
      control?.setAttribute("aria-keyshortcuts", key === "Send" ? SEND : key);
    }
    const id = saver()?.className.match(/st-key-save-(\S+)/)[1];
    if (id !== card.id) {
      card = { id };
      if (id) one(".stMain").scrollTo(0, 0);
      // Someone who is quick may be typing before the card's last part has come.
      if (id && document.activeElement.closest(`[class*="-${id}"], [data-box*="-${id}"]`)) card.saved = "unsent";
    }
    // A key's press was turned down: go to the field at fault.
    const refusal = one(".st-key-unsent .so-bad");
    if (refusal && refusal !== card.refusal && one(FAULTY)) {
      card.refusal = refusal;
      if (document.activeElement === document.body) enterForm();
    }
  }

  survey();
  new MutationObserver(survey).observe(document.body, { childList: true, subtree: true });

  // A busy page handles a press late, when the next item may have taken the place of the last.
  const cameAfter = (button, pressedAt) => appeared.get(button) > pressedAt;

  // Clicks

  let last = null;
  let pressedAt = 0;

  // Not every touch screen counts taps in `detail`.
  const repeatsLast = (click) =>
    last &&
    DOUBLE_TAP.ms > pressedAt - last.at &&
    DOUBLE_TAP.pixels > Math.hypot(click.screenX - last.x, click.screenY - last.y);

  listen("input", () => (last = null)); // No double click has a change to a field in between.
  listen("pointerdown", (event) => (pressedAt = event.timeStamp));
  listen("click", (click) => {
    const button = click.target.closest(BUTTON);
    if (click.detail > 0) {
      const second = click.detail > 1 || repeatsLast(click);
      if (second && (button || last?.onButton)) return swallow(click);
      if (cameAfter(button, pressedAt)) return swallow(click);
      last = { at: click.timeStamp, x: click.screenX, y: click.screenY, onButton: !!button };
    }
    if (button && !window.signoffGuard(button)) return swallow(click);
    if (button?.closest(".stFormSubmitButton")) markSaved();
    else if (click.target.closest("a, .stButton button, [class*=st-key-kind-] button")) save();
  });

  // Keys

  let held = null;

  listen("keydown", (event) => {
    last = null;
    const { target } = event;
    if (event.repeat) {
      if (event.code === held || (event.key === "Enter" && target.closest(BUTTON))) swallow(event);
      return;
    }
    held = null;
    if (event.isComposing || event.altKey) return;
    // A letter that is typed on a table's list or button is not meant as a shortcut.
    const act = target.closest(`${TYPED_IN}, .so-table`) ? inField(event) : outsideFields(event);
    if (!act) return;
    swallow(event);
    held = event.code;
    act();
  });

  function inField(event) {
    const { target, key } = event;
    const popover = target.closest("[data-testid=stPopoverBody]");
    if (!card.id || !(popover || target.closest(".stForm"))) return;
    // Left to Streamlit, Escape would empty a number.
    if (key === "Escape" && !one(FLOATING)) return () => target.blur();
    if (key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    // Where each box has its buttons, it presses the one that sends it, and never picks among two.
    const group = !popover && target.closest("[class*=st-key-sent_by_]");
    if (group) {
      const sender = group.className.match(/st-key-sent_by_([a-z0-9]+)/)[1];
      return () => press(one(`.st-key-bar [class*="choice_${sender}-"] button`), event);
    }
    const own = popover ?? target.closest(".st-key-reply");
    const main = keyed(SEND, one(".st-key-actions")) ?? keyed("A") ?? keyed("E");
    return () => press(own ? keyed(SEND, own) : main, event);
  }

  function outsideFields(event) {
    const command = event.ctrlKey || event.metaKey;
    const send = keyed(SEND, one("[data-testid=stPopoverBody]") ?? one(".st-key-unsent"));
    if (command && event.key === "Enter" && send) return () => press(send, event);
    if (command || seeking || one(FLOATING)) return;
    // On a Cyrillic or French keyboard, go by the key's place.
    const byPlace = /^[^\x00-\x7f]$/.test(event.key) || event.code.startsWith("Digit");
    const key = (byPlace ? event.code.replace(/^(Key|Digit)/, "") : event.key).toUpperCase();
    const control = /^[A-Z1-9]$/.test(key) && keyed(key);
    if (!control) return toAnswerBox(key);
    if (control.matches(TYPED_IN)) return () => control.focus();
    if (key === "E" && !edited()) return enterForm;
    return () => {
      press(control, event);
      if (control.matches("[aria-haspopup]")) focus("[data-testid=stPopoverBody] :is(input, button)");
    };
  }

  // A plain question has no Edit or Send reply of its own, so E and R only lead to its boxes.
  function toAnswerBox(key) {
    const groups = all("[class*=st-key-sent_by_]");
    const group = { E: groups[0], R: groups.at(-1) }[key];
    const name = group?.className.match(/st-key-sent_by_\S+/)[0];
    if (name) return () => focus(`.${name} :is(textarea, input)`);
    if (key === "R" && one(".st-key-unread")) return pickText;
  }

  // Streamlit fetches a kind of widget's script at its first use, so the control may come late.
  function pickText(framesLeft = 600) {
    const text = one("[class*=st-key-kind-] button");
    seeking = !text && framesLeft > 0;
    if (seeking) return requestAnimationFrame(() => pickText(framesLeft - 1));
    text?.click();
    if (text) focus(".st-key-answer textarea", 600);
  }

  function press(button, event) {
    if (button && !cameAfter(button, event.timeStamp)) button.click();
  }

  function enterForm() {
    one(".st-key-proposal .stExpander:not([class*=record-] *) details:not([open]) summary")?.click();
    const among = [FAULTY, "[class*=st-key-doubted-], .so-row:not(.so-removed) .so-doubted", FIELD];
    const first = among.find((selector) => one(selector)) ?? among.at(-1);
    focus(`:is(${first}) :is(textarea, select, input:not([tabindex="-1"]), [role=spinbutton], .so-add)`);
  }

  function focus(selector, framesLeft = 60) {
    const box = one(selector);
    box?.focus();
    if (box?.matches("input")) box.select();
    seeking = framesLeft > 0 && document.activeElement !== box;
    if (seeking) requestAnimationFrame(() => focus(selector, framesLeft - 1));
  }

  // Drafts. A form keeps what is typed to itself, so a hidden button sends it now and then.

  const contents = (scope) =>
    JSON.stringify(
      all(`${scope} :is(input, textarea, [role=spinbutton], .stMultiSelect, .stSelectbox, [aria-pressed]):not(.so-table *)`).map(
        (box) => [box.value, box.checked, box.ariaPressed, box.matches("div, span") && box.textContent],
      ),
    );
  const typed = () => contents(":is(.stForm, [data-testid=stPopoverBody])");
  window.signoffTyped = typed;
  const markSaved = () => card.saved && (card.saved = typed());
  const edited = () =>
    one(".so-edited") || (card.fields && card.fields !== contents("[class*=st-key-field-]"));

  function save() {
    if (card.saved && card.saved !== typed()) one("button", saver())?.click();
  }

  listen("focusin", ({ target }) => {
    if (!card.id || !target.closest(".stForm")) return;
    card.saved ??= typed();
    if (target.closest(FIELD)) card.fields ??= contents("[class*=st-key-field-]");
    showEvidence(positionOf(target));
  });

  /** Of the field or cell that holds this element, in the form. */
  function positionOf(element) {
    const field = element?.closest("[data-field], [class*=st-key-field-]");
    const number = field?.dataset.field ?? field?.className.match(/st-key-field-(\d+)/)?.[1];
    return number && Number(number);
  }
  window.signoffPositionOf = positionOf;

  // Sending the form tidies a date, which would spoil one that is half typed.
  // And to an open popover, the hidden button's click is one outside it, which closes it.
  const busy = () =>
    document.activeElement.closest(".stDateInput") || one("[data-testid=stPopoverBody]");
  setInterval(() => {
    // The last save may have gone down with the connection.
    if (card.saved && one("button:disabled", saver())) card.saved = "unsent";
    if (!busy()) save();
  }, SAVE_MS);
  listen("beforeunload", save);
  listen("visibilitychange", save);

  function showEvidence(position) {
    for (const mark of all(".so-source mark")) {
      mark.classList.toggle("so-current", mark.classList.contains(`so-for-${position}`));
    }
    const mark = one(".so-current");
    mark?.closest(".so-source").scrollTo({ top: mark.offsetTop - 100, behavior: "smooth" });
  }
})();
