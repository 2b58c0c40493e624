// Fills the frames of ui/views/document.py with the pictures that ui/review/pictures.py sends,
// and goes to the place of the field in focus.
export default (component) => (window.signoffPictures ??= start())(component);

function start() {
  const ASK_AGAIN_MS = 8000;
  const MOST_KEPT = 24;
  const ZOOMS = [1, 1.5, 2, 3];
  const CLOSE_UP_WIDTH = 800;

  const one = (selector, within = document) => within?.querySelector(selector);
  const all = (selector, within = document) => [...(within?.querySelectorAll(selector) ?? [])];
  const make = (name, properties) => Object.assign(document.createElement(name), properties);
  const setText = (element, words) => element.textContent === words || (element.textContent = words);

  /** The item or thread on the screen, with what has come for it. */
  let shown = { kept: new Map(), places: [] };
  let ask = null;
  let asked = null;
  let lastId = 0;
  let zoom = 0;
  const watched = new Set();
  const inSight = new Set();

  const viewer = () => all(".so-document").find((each) => each.dataset.about === shown.about) ?? null;
  const frameOf = (page) => one(`[data-key=page-${page}]`, viewer());

  function receive({ data, setTriggerValue }) {
    const own = (ask = (key) => setTriggerValue("wanted", { key, id: ++lastId }));
    if (data.about !== shown.about) {
      shown = { about: data.about, kept: new Map(), places: [], opensAt: data.picture?.key };
    }
    if (!data.id) asked = null; // The page was drawn anew, as after a dropped connection.
    shown.places = data.places ?? shown.places;
    if (data.picture) {
      shown.kept.set(data.picture.key, data.picture);
      if (data.picture.key === asked?.key) asked = null;
    }
    survey();
    return () => ask === own && (ask = null); // When the component leaves the page.
  }

  // Pictures

  const sight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](target);
    survey();
  });

  function survey() {
    for (const frame of watched) {
      if (frame.isConnected) continue;
      sight.unobserve(frame);
      [watched, inSight].forEach((set) => set.delete(frame));
    }
    const own = viewer();
    // The last item's pages may still be there, and must not get this one's pictures.
    const frames = [...all(".so-page", own), ...all(".so-images .so-picture")];
    for (const frame of frames) {
      if (!watched.has(frame)) watched.add(frame), sight.observe(frame);
      const picture = shown.kept.get(frame.dataset.key);
      if (picture && !frame.firstChild) fill(frame, picture);
    }
    if (own && own !== shown.viewer) {
      shown.viewer = own;
      setZoom(zoom);
      const first = shown.opensAt && one(`[data-key=${shown.opensAt}]`, own);
      if (first?.previousSibling) one(".so-pages", own).scrollTop = first.offsetTop - 8;
      shown.position ??= positionOf(document.activeElement);
      shown.isOnItsWay = true;
    }
    if (own) markPlace();
    forgetSome(frames);
    const wanted = frames.find((frame) => inSight.has(frame) && !frame.firstChild)?.dataset.key;
    // One at a time, so that a decision never waits behind pages that were only scrolled past.
    if (!wanted || !ask || (asked && Date.now() - asked.at < ASK_AGAIN_MS)) return;
    asked = { key: wanted, at: Date.now() };
    ask(wanted);
    setTimeout(survey, ASK_AGAIN_MS + 50);
  }

  function fill(frame, { url, fault, boxes }) {
    if (fault) return frame.append(make("div", { className: "so-picture-fault", textContent: fault }));
    frame.append(make("img", { src: url, alt: frame.dataset.name, draggable: false }));
    const sure = boxes.filter(([number]) => shown.places[number].isSure);
    for (const [number, left, top, right, bottom] of boxes) {
      const { isSure, label } = shown.places[number];
      const box = make("span", { className: isSure ? "so-box" : "so-box so-maybe", title: label });
      // Such as a currency's sign inside the total's box, where a second outline would cross a digit.
      const isInside = ([, l, t, r, b]) => l <= left && t <= top && r >= right && b >= bottom && r - l > right - left;
      box.classList.toggle("so-inner", sure.some(isInside));
      box.dataset.place = number;
      box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
      frame.append(box);
    }
  }

  function forgetSome(frames) {
    for (const key of shown.kept.keys()) {
      if (shown.kept.size <= MOST_KEPT) return;
      const holders = frames.filter((frame) => frame.dataset.key === key);
      if (holders.some((frame) => inSight.has(frame))) continue;
      shown.kept.delete(key);
      holders.forEach((frame) => frame.replaceChildren());
    }
  }

  // The place of the field in focus

  const positionOf = (element) => window.signoffPositionOf?.(element);

  function markPlace() {
    const own = shown.places.filter((place) => place.field === shown.position);
    const row = own.length === 1 && own[0].row;
    const beside = row ? shown.places.filter((place) => place.row === row && place.isSure) : [];
    const [current, ofRow] = [new Set(own), new Set(beside)];
    for (const box of all(".so-box", viewer())) {
      const place = shown.places[box.dataset.place];
      box.classList.toggle("so-in-focus", current.has(place));
      box.classList.toggle("so-in-row", ofRow.has(place));
    }
    const caption = one(".so-place", viewer());
    const hint = shown.places.some((place) => place.isSure) ? "A box marks where a value was found." : "No value has a box.";
    if (caption) setText(caption, caption.dataset.resting || describe(own) || hint);
    const sure = own.find((place) => place.isSure);
    const goal = sure ?? own.find((place) => place.pages.length) ?? beside[0];
    if (shown.isOnItsWay && goal) goTo(goal);
    else shown.isOnItsWay = false;
  }

  function describe(own) {
    const filled = own.filter((place) => !place.isBlank);
    if (!filled.length) return "";
    const [{ label, isSure, matches, pages }] = filled;
    const boxed = filled.filter((place) => place.isSure).length;
    if (filled.length > 1) return `${label}: ${boxed} of its ${filled.length} values have a box.`;
    if (isSure) return `${label} is boxed on page ${pages[0] + 1}.`;
    if (!matches) return `${label} has no box: not found as written.`;
    const where = matches === 1 ? "the dashed place" : `any of ${matches} ${pages.length ? "dashed " : ""}places`;
    return `${label} may come from ${where}.`;
  }

  /** To its page at once, and to its box when that has come. */
  function goTo(place) {
    const [pages, frame] = [one(".so-pages", viewer()), frameOf(place.pages[0])];
    const box = one(`[data-place="${shown.places.indexOf(place)}"]`, frame);
    if (!frame.firstChild) {
      pages.scrollTop = frame.offsetTop - 8;
      if (!isInView(pages)) inSight.add(frame); // The close-up needs it all the same.
      return;
    }
    shown.isOnItsWay = false;
    if (!box) return;
    const [outer, inner] = [pages, box].map((each) => each.getBoundingClientRect());
    const [top, bottom] = visiblePart(pages);
    const isHidden = inner.top < top + 24 || inner.bottom > bottom - 24;
    const isAside = inner.left < outer.left || inner.right > outer.right - 12;
    const middle = isInView(pages) ? (top + bottom) / 2 : outer.top + outer.height / 2;
    pages.scrollBy({
      top: isHidden ? inner.top + inner.height / 2 - middle : 0,
      left: isAside ? inner.left - outer.left - Math.max(12, (outer.width - inner.width) / 2) : 0,
    });
    if (!isInView(pages) && pages.offsetParent) closeUp(frame, box);
  }

  /** The bar of buttons may cover its lower end. */
  function visiblePart(pages) {
    const { top, bottom } = pages.getBoundingClientRect();
    const covered = one(".st-key-actions")?.getBoundingClientRect().top ?? innerHeight;
    return [Math.max(top, 60), Math.min(bottom, covered)];
  }

  function isInView(pages) {
    const [top, bottom] = visiblePart(pages);
    return bottom - top > 160;
  }

  /** On a phone the pages are above the form and out of sight, so a strip shows the place. */
  function closeUp(frame, box) {
    const strip = make("div", { className: "so-close-up", ariaHidden: "true" });
    const copy = frame.cloneNode(true);
    copy.className = "so-picture";
    delete copy.dataset.key;
    strip.append(copy);
    one(".so-close-up")?.remove();
    one(".stApp").append(strip);
    const room = strip.clientWidth - 32;
    const scale = Math.min(CLOSE_UP_WIDTH / frame.offsetWidth, room / box.offsetWidth);
    copy.style.width = `${frame.offsetWidth * scale}px`;
    strip.scrollTo(
      (box.offsetLeft + box.offsetWidth / 2) * scale - strip.clientWidth / 2,
      (box.offsetTop + box.offsetHeight / 2) * scale - strip.clientHeight / 2,
    );
    if (document.activeElement.getBoundingClientRect().top < strip.offsetHeight) strip.remove();
  }

  addEventListener("focusin", ({ target }) => {
    if (!viewer() || !target.closest(".stForm") || target.closest(".so-document")) return;
    Object.assign(shown, { position: positionOf(target), isOnItsWay: true });
    survey();
  });
  addEventListener("focusout", () => one(".so-close-up")?.remove());

  // The viewer's own buttons

  function pageInSight() {
    const pages = one(".so-pages", viewer());
    const frames = all(".so-page", pages);
    const isAtEnd = pages.scrollTop > 0 && pages.scrollTop + pages.clientHeight > pages.scrollHeight - 2;
    const found = frames.findLastIndex((frame) => frame.offsetTop <= pages.scrollTop + 40);
    return [isAtEnd ? frames.length - 1 : Math.max(found, 0), frames.length];
  }

  function turn(by) {
    const pages = one(".so-pages", viewer());
    const tops = all(".so-page", pages).map((frame) => frame.offsetTop - 8);
    const top = by > 0 ? tops.find((at) => at > pages.scrollTop + 8) : tops.findLast((at) => at < pages.scrollTop - 8);
    if (top !== undefined) pages.scrollTop = top;
  }

  function setZoom(step) {
    zoom = Math.min(Math.max(step, 0), ZOOMS.length - 1);
    const pages = one(".so-pages", viewer());
    const part = pages.scrollTop / pages.scrollHeight;
    pages.firstChild.style.width = `${100 * ZOOMS[zoom]}%`;
    pages.scrollTop = part * pages.scrollHeight;
    one("[data-act=out]", viewer()).ariaDisabled = zoom === 0;
    one("[data-act=in]", viewer()).ariaDisabled = zoom === ZOOMS.length - 1;
  }

  const ACTS = {
    back: () => turn(-1),
    on: () => turn(1),
    out: () => (setZoom(zoom - 1), (shown.isOnItsWay = true), survey()),
    in: () => (setZoom(zoom + 1), (shown.isOnItsWay = true), survey()),
    text: (button) => (button.ariaPressed = viewer().classList.toggle("so-as-text")),
    download: () => ask?.("download"),
  };

  addEventListener("click", ({ target }) => {
    target.closest(".so-images .so-picture")?.classList.toggle("so-enlarged");
    if (!viewer()?.contains(target)) return;
    const button = target.closest("[data-act]");
    if (button) return ACTS[button.dataset.act](button);
    const place = shown.places[target.dataset.place];
    const field = all("[data-field], [class*=st-key-field-]").find((each) => positionOf(each) === place?.field);
    one(":is(textarea, select, input:not([tabindex='-1']), [role=spinbutton])", field ?? null)?.focus();
  });

  addEventListener("scroll", ({ target }) => {
    const number = target === one(".so-pages", viewer()) && one(".so-page-number", viewer());
    if (!number) return;
    const [index, count] = pageInSight();
    setText(number, `${index + 1} / ${count}`);
  }, true);

  let isDue = false;
  new MutationObserver(() => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => ((isDue = false), survey()));
  }).observe(document.body, { childList: true, subtree: true });

  return receive;
}
