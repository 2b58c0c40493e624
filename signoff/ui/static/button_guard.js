// A card's buttons work only while all of the card is on the page, and no press awaits its answer.
(() => {
  if (window.signoffGuard) return;

  const PATIENCE_MS = 10_000;
  const RESEND_WITHIN_MS = 60_000;
  const WORDS = {
    drawing: "Loading the rest of this page…",
    broken: "Part of this page could not be shown. Reload it to decide.",
    sending: "Sending…",
    offline: "Not connected. Your click may not have arrived.",
    lost: "Your last click did not arrive. Press it again.",
  };

  const one = (selector, within = document) => within.querySelector(selector);
  const keyOf = (button) => button.closest(".stElementContainer").className.match(/st-key-\S+/)[0];
  const isGuarded = (button) => !/^st-key-(save|on_S-skip)-/.test(keyOf(button));
  const guarded = () => [...document.querySelectorAll(".stFormSubmitButton button")].filter(isGuarded);
  const setText = (element, words) => element.textContent === words || (element.textContent = words);

  /** The card that is shown: what it is about, and whether the one before it has left. */
  let card = {};
  /** The press that the server has not answered yet. */
  let sent = null;

  function survey() {
    const end = one(".st-key-card .so-guard"); // As the page changes, it may outlast its card.
    if (!end) {
      [card, sent] = [{}, null];
      // A card's buttons come before its end.
      if (one(".st-key-card")) guarded().forEach((button) => allow(button, false));
      return;
    }
    const { about, run } = end.dataset;
    const area = end.closest(".st-key-card");
    if (about !== card.about) [card, sent] = [{ about }, null];
    card.isAlone ||= !one("[data-stale=true]", area);
    const isBroken = !!one("[data-testid=stAlertContentError], [data-testid=stException]", area);
    const isWhole = card.isAlone && !isBroken && !one("[data-testid=stSkeleton]", area) && window.signoffTables();
    const isOnline = one(".stApp").dataset.testConnectionState === "CONNECTED";
    if (isWhole && isOnline) one(".st-key-unseen-guard input:enabled:not(:checked)")?.click();
    const again = sent && follow(run, isOnline);
    const isSending = sent && !sent.isCut && Date.now() - sent.at < PATIENCE_MS;
    guarded().forEach((button) => allow(button, isWhole && !isSending));

    const states = { broken: isBroken, drawing: !isWhole, offline: sent?.isCut, sending: sent, lost: card.isLost };
    const state = Object.keys(states).find((name) => states[name]);
    const gone = one(".st-key-gone strong")?.textContent;
    end.dataset.state = state ?? (gone ? "gone" : "");
    setText(end, WORDS[state] ?? gone ?? "");
    if (again) again.click();
  }

  /** Each drawing of a card has another `run`. Returns a button, if it is to be pressed again. */
  function follow(run, isOnline) {
    sent.isCut ||= !isOnline;
    if (!isOnline) sent.run = run;
    if (run === sent.run) return;
    // After a cut, the card is drawn anew whether or not the press came through. A second does no harm.
    const { isCut, key, at, typed } = sent;
    const button = guarded().find((each) => keyOf(each) === key);
    if (isCut && button?.disabled) return;
    sent = null;
    const isSame = typed === window.signoffTyped() && Date.now() - at < RESEND_WITHIN_MS;
    if (isCut && button && isSame) return button;
    card.isLost = isCut && !one(".st-key-unsent .so-notice");
  }

  function allow(button, isAllowed) {
    if (isAllowed) button.removeAttribute("aria-disabled");
    else button.setAttribute("aria-disabled", "true");
  }

  /** presses.js asks this of every click on a button, and drops those that may not count. */
  window.signoffGuard = (button) => {
    if (button.matches("[aria-disabled=true]")) return false;
    const end = one(".so-guard");
    if (end && guarded().includes(button)) {
      sent = { key: keyOf(button), run: end.dataset.run, at: Date.now(), typed: window.signoffTyped() };
      card.isLost = false;
      setTimeout(survey); // Not before this click has reached the button.
      setTimeout(survey, PATIENCE_MS);
    } else if (sent && !keyOf(button).startsWith("st-key-save-")) {
      sent.typed = null; // After Undo or Skip, it must not be pressed again.
    }
    return true;
  };

  const attributeFilter = ["data-stale", "data-test-connection-state", "disabled"];
  new MutationObserver(survey).observe(document.body, { childList: true, subtree: true, attributeFilter });
  survey();
})();
