// A form keeps what is typed to itself, so only the browser knows whether a diff, or code in colour,
// still shows what its boxes hold. code.css goes by the `data-boxes` that this sets.
// For the same reason, it is here that a box gets a note about the invisible characters in it.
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

  const BOXES = ".stTextInput input:not([type=password], [class*=st-key-table-] *), .stTextArea textarea";
  const MOST_LINES = 20;
  const AROUND = 40;
  const noted = new WeakMap();
  const typedIn = new WeakSet();

  const make = (name, className, ...children) => {
    const element = Object.assign(document.createElement(name), { className });
    element.append(...children);
    return element;
  };
  const codeOf = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const unseenIn = (words) => [...words.matchAll(window.signoffUnseen)].filter((found) => found[1]);

  /** The line around those characters, each by its code. */
  function spelt(line) {
    const found = unseenIn(line).slice(0, 200);
    const parts = [];
    let done = 0;
    for (const { index, 1: character } of found) {
      const words = line.slice(done, index);
      const start = done ? words.slice(0, AROUND) : "";
      const isLong = words.length > start.length + AROUND;
      parts.push(isLong ? `${start}…${words.slice(-AROUND)}` : words, make("span", "so-unseen", codeOf(character)));
      done = index + character.length;
    }
    return make("div", "", ...parts, line.slice(done, done + AROUND), line.length > done + AROUND ? "…" : "");
  }

  /** Whether the note that came with the proposal still stands below it, and says the same. */
  function isAsProposed(box, found) {
    const cell = box.closest("[class*=st-key-sound-], [class*=st-key-doubted-], [class*=st-key-faulty-]");
    const named = [...(cell?.querySelectorAll(".so-holds-unseen .so-unseen") ?? [])].map((each) => each.textContent);
    return !typedIn.has(box) && found.every((each) => named.includes(codeOf(each[1])));
  }

  function noteUnseen(box) {
    const last = noted.get(box);
    const found = last?.value === box.value ? last.found : unseenIn(box.value);
    const isWanted = found.length > 0 && !isAsProposed(box, found);
    if (last?.value === box.value && isWanted === !!last.note) return;
    last?.note?.remove();
    const note = isWanted ? noteFor(box.value) : null;
    noted.set(box, { value: box.value, found, note });
    if (note) box.closest(".stTextInput, .stTextArea").append(note);
  }

  function noteFor(words) {
    const lines = words.split("\n").filter((line) => unseenIn(line).length);
    const rest = lines.length > MOST_LINES ? `…and ${lines.length - MOST_LINES} more` : "";
    const lead = make("div", "so-doubt", "⚠ This box holds invisible characters:");
    const note = make("div", "so-typed-unseen", lead, make("div", "so-code", ...lines.slice(0, MOST_LINES).map(spelt), rest));
    return Object.assign(note, { role: "status" });
  }

  function survey() {
    document.querySelectorAll(BOXES).forEach(noteUnseen);
    for (const view of document.querySelectorAll(".so-drawn")) {
      view.dataset.boxes = drawnFrom(view).every(holds) ? "same" : "changed";
    }
  }

  window.addEventListener("input", ({ target }) => (typedIn.add(target), survey()), true);
  const changes = { childList: true, characterData: true, subtree: true, attributeFilter: ["value"] };
  new MutationObserver(survey).observe(document.body, changes);
  survey();
})();
