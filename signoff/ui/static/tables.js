// Draws the tables of ui/forms/table.py. What is changed in one goes at once into its hidden box, in
// the form that ui/fields/tables.py describes, and a table is drawn anew if its box holds anything else.
(() => {
  if (window.signoffTables) return;

  const NUMBERS = ["integer", "number", "decimal"];
  const MULTILINE = ["paragraph", "lines", "json"];
  const CONTROL = "textarea, select, input, summary";
  const MOST_OPTIONS_AT_ONCE = 12;
  const MOST_ROWS_UNSCROLLED = 20;
  const KEYS = "Enter and the arrow keys move between rows. Alt with an arrow key moves the row.";

  const one = (selector, within = document) => within.querySelector(selector);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const code = (character) => character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  const spelt = (words) => words.replace(window.signoffUnseen, (found, unseen) => (unseen ? `⟨U+${code(unseen)}⟩` : found));
  const setValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set;

  function make(name, className, attributes = {}, ...children) {
    const element = document.createElement(name);
    if (className) element.className = className;
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.append(...children.filter(Boolean));
    return element;
  }
  const button = (className, words, act) => {
    const element = make("button", className, { type: "button" }, words);
    element.onclick = (click) => click.detail > 1 || (element.focus(), act());
    return element;
  };

  /** An outermost table with its box. */
  class Sheet {
    constructor(host, box) {
      Object.assign(this, JSON.parse(atob(host.dataset.from)), { host, box, written: box.value });
      this.held = new Map(Object.entries(JSON.parse(box.value || "{}")));
      host.replaceChildren(new Grid(this, this.table, "", null).element);
    }

    get(at, initial) {
      return this.held.has(at) ? this.held.get(at) : initial;
    }

    set(at, value, initial) {
      if (isSame(value, initial)) this.held.delete(at);
      else this.held.set(at, value);
      this.written = this.held.size ? JSON.stringify(Object.fromEntries(this.held)) : "";
      setValue.call(this.box, this.written); // React does not notice a plain assignment.
      this.box.dispatchEvent(new Event("input", { bubbles: true }));
    }

    keysBelow(at) {
      return [...this.held.keys()].filter((key) => key.startsWith(`${at}/`));
    }
  }

  class Grid {
    constructor(sheet, table, at, outer) {
      Object.assign(this, table, { sheet, at, outer });
      this.proposed = table.rows.map((_, id) => id);
      this.measure();
      this.listed = sheet.get(at, this.proposed).map((id) => new Row(this, id));
      this.element = make("div", "so-grid", {}, this.drawTitle(), this.drawFault(), this.drawBody(), this.drawFoot());
      this.element.grid = this;
      this.update();
      widths.observe(this.element);
    }

    measure() {
      for (const column of this.columns) {
        const cells = [...this.rows, ...this.blanks].map((row) => row.cells[column.at]).filter(Boolean);
        const controls = [...new Set(cells.map(([number]) => this.sheet.controls[number]))];
        const isAll = (kinds) => controls.every(({ kind }) => kinds.includes(kind));
        const lengths = [
          ...cells.map(([, held]) => (typeof held === "string" ? held.length : 0)),
          ...controls.map(({ hint }) => (hint.endsWith("if left blank") ? hint.length - 4 : 0)),
          ...controls.flatMap(({ kind, options }) => (kind === "date" ? 11 : options.map((each) => each.length + 3))),
        ];
        column.isNumber = isAll(NUMBERS);
        column.isRigid = isAll([...NUMBERS, "date", "switch", "remove"]);
        this.widen(column, lengths.reduce((most, length) => Math.max(most, length), 0));
      }
    }

    /** In em. A number keeps to one line, also as it is typed. Words wrap, and take what is left. */
    widen(column, length) {
      if (length <= column.longest) return;
      const { isRigid, label } = column;
      const wanted = clamp((length + 1) * 0.56, isRigid ? 3 : 5, isRigid ? 14 : 7.5);
      column.longest = length;
      // A short label cannot wrap, and may be mostly wide letters, as "Amount" is.
      column.width = Math.max(wanted, Math.min(label.length, 12) * 0.46, Math.min(label.length, 6) * 0.58) + 1.1;
      column.share = isRigid ? 0 : clamp(length, 10, 60);
      if (!this.element) return;
      this.setColumns();
      this.fit(this.element.clientWidth);
    }

    setColumns() {
      const anyShare = this.columns.some(({ share }) => share);
      const track = ({ width, share }) => (share || !anyShare ? `minmax(${width}em, ${share || 1}fr)` : `${width}em`);
      this.body.style.setProperty("--columns", `2.5em ${this.columns.map(track).join(" ") || "1fr"} 1.9em`);
    }

    /** Where the columns do not fit, each row wraps and names its cells. So none is out of sight. */
    fit(width) {
      const em = parseFloat(getComputedStyle(this.element).fontSize);
      const needs = this.columns.reduce((sum, column) => sum + column.width, 4.4);
      if (width) this.element.classList.toggle("so-stacked", width < needs * em);
    }

    drawTitle() {
      this.count = make("span", "so-muted");
      this.next = button("so-next-marked", "", () => this.goToNextMarked());
      return make("div", "so-grid-title", {}, make("b", "", {}, this.label), this.count, this.next);
    }

    drawFault() {
      const fault = this.sheet.faults[this.at];
      return fault && make("div", "so-fault", { role: "alert" }, fault);
    }

    drawBody() {
      const heading = (className, words) => make("span", className, { role: "columnheader" }, words);
      const unseen = (words) => make("span", "so-for-readers", {}, words);
      const headings = this.columns.map(({ label, isNumber }) => heading(isNumber ? "so-number" : "", label));
      this.head = make("div", "so-grid-head", { role: "row" }, heading("", unseen("Row")), ...headings, heading("", unseen("Remove")));
      this.body = make("div", "so-grid-body", { role: "table" }, this.head);
      this.setColumns();
      for (const row of this.listed) this.body.append(row.element);
      return this.body;
    }

    drawFoot() {
      const noun = this.entry.split(" › ").at(-1).replace(/.*, entry$/, "row").replace(/^[A-Z](?![A-Z])/, (c) => c.toLowerCase());
      const name = ({ title }, kind) => (this.blanks.length > 1 ? (title ?? `${noun} (kind ${kind + 1})`) : noun);
      this.adders = this.blanks.map((blank, kind) => button("so-add", `Add ${name(blank, kind)}`, () => this.add(kind)));
      this.said = make("span", "so-for-readers", { "aria-live": "polite" });
      const keys = !this.outer && make("span", "so-keys", {}, KEYS);
      const hint = !this.rows.length && this.hint && make("span", "so-muted", {}, this.hint);
      return make("div", "so-grid-foot", {}, ...this.adders, hint || keys, this.said);
    }

    /** Numbers the rows as they now stand, and names their cells by those numbers. */
    update() {
      const lead = this.outer ? `${this.outer.name} › ` : "";
      this.body.ariaLabel = lead + this.label;
      let count = 0;
      for (const row of this.listed) {
        const number = row.isRemoved ? null : ++count;
        row.setName(number, number ? `${lead}${this.entry} ${number}` : `${lead}${this.entry} ${row.id + 1}, removed`);
      }
      const added = this.listed.filter((row) => row.isAdded && !row.isRemoved).length;
      const removed = this.listed.filter((row) => !row.isAdded && row.isRemoved).length;
      const ids = this.listed.filter((row) => !row.isAdded && !row.isRemoved).map((row) => row.id);
      const isMoved = ids.some((id, index) => id < ids[index - 1]);
      const facts = [count ? counted(count, "row") : "No rows", added && `${added} added`, removed && `${removed} removed`, isMoved && "reordered"];
      this.count.textContent = facts.filter(Boolean).join(" · ");
      const isLong = !this.outer && this.listed.length > MOST_ROWS_UNSCROLLED;
      this.body.classList.toggle("so-long", isLong);
      this.body.hidden = !this.listed.length;
      const marked = isLong ? this.marked().length : 0;
      this.next.hidden = !marked;
      this.next.textContent = marked ? `⚠ ${counted(marked, "row")} to check` : "";
    }

    marked() {
      const rows = this.listed.filter((row) => !row.isRemoved && one(".so-fault, .so-doubt", row.element));
      return [...rows.filter((row) => one(".so-fault", row.element)), ...rows.filter((row) => !one(".so-fault", row.element))];
    }

    goToNextMarked() {
      const rows = this.marked();
      this.visited = rows[(rows.indexOf(this.visited) + 1) % rows.length];
      (one(`.so-faulty :is(${CONTROL}), .so-doubted :is(${CONTROL})`, this.visited.element) ?? this.visited.handle).focus();
    }

    saveOrder() {
      this.sheet.set(this.at, this.listed.map((row) => row.id), this.proposed);
      this.update();
    }

    add(kind) {
      // An id that a fault still names belongs to a row that is gone.
      const taken = new Set(this.listed.map((row) => row.id));
      const isNamed = (id) => Object.keys(this.sheet.faults).some((at) => `${at}/`.startsWith(`${this.at}/${id}/`));
      let id = this.rows.length + kind;
      while (taken.has(id) || isNamed(id)) id += this.blanks.length;
      const row = new Row(this, id);
      this.listed.push(row);
      this.body.append(row.element);
      this.saveOrder();
      one(CONTROL, row.element)?.focus();
    }

    /** A row with anything in it stays in sight, struck out, and can be put back. */
    toggle(row) {
      if (!row.isAdded || this.sheet.keysBelow(row.at).length) {
        this.sheet.set(row.at, !row.isRemoved, false);
        row.showRemoved();
        return this.update();
      }
      this.sheet.held.delete(row.at);
      this.listed.splice(this.listed.indexOf(row), 1);
      this.adders[0].focus();
      row.element.remove();
      this.saveOrder();
    }

    /** The others move around it, since an element that is moved loses the focus. */
    move(row, to) {
      const from = this.listed.indexOf(row);
      to = clamp(to, 0, this.listed.length - 1);
      if (to === from) return;
      const passed = (to > from ? this.listed.slice(from + 1, to + 1) : this.listed.slice(to, from)).map((each) => each.element);
      row.element[to > from ? "before" : "after"](...passed);
      this.listed.splice(to, 0, ...this.listed.splice(from, 1));
      this.saveOrder();
      this.said.textContent = `Now ${row.name}`;
    }

    /** To the same column of the next row that has it, and from the last row to the Add button. */
    step(row, column, by) {
      for (let index = this.listed.indexOf(row) + by; this.listed[index]; index += by) {
        const control = !this.listed[index].isRemoved && this.listed[index].cells.get(column)?.control;
        if (control) return control.focus(), control.select?.();
      }
      if (by > 0) this.adders[0]?.focus();
    }
  }

  class Row {
    constructor(grid, id) {
      const { sheet, rows, blanks } = grid;
      Object.assign(this, { grid, id, sheet, at: `${grid.at}/${id}`, isAdded: id >= rows.length });
      const { cells, tables = {} } = rows[id] ?? blanks[(id - rows.length) % blanks.length];
      this.cells = new Map(grid.columns.filter(({ at }) => cells[at]).map((column) => [column, new Cell(this, column, ...cells[column.at])]));
      this.inner = Object.entries(tables).map(([at, table]) => new Grid(sheet, table, this.at + at, this));
      this.handle = make("button", "so-handle", { type: "button", title: "Drag it, or press an arrow key" });
      this.handle.onpointerdown = (event) => this.drag(event);
      this.remover = button("so-remove", "", () => grid.toggle(this));
      this.notes = make("div", "so-notes", { role: "cell" });
      const cell = (className, ...inside) => make("div", className, { role: "cell" }, ...inside);
      const drawn = grid.columns.map((column) => this.cells.get(column)?.element ?? cell("so-absent"));
      const line = make("div", "so-cells", { role: "row" }, cell("so-row-start", this.handle), ...(drawn.length ? drawn : [cell("so-absent")]), cell("so-row-end", this.remover));
      const inner = this.inner.length && cell("so-inner-grids", ...this.inner.map((each) => each.element));
      this.element = make("div", this.isAdded ? "so-row so-added" : "so-row", { role: "rowgroup" }, line, make("div", "so-below", { role: "row" }, this.notes, inner));
      this.element.onkeydown = (event) => this.onKey(event);
      this.showNotes();
      if (this.isRemoved) this.showRemoved();
    }

    get isRemoved() {
      return this.sheet.get(this.at, false);
    }

    setName(number, name) {
      if (name === this.name) return;
      this.name = name;
      this.handle.textContent = number ?? "–";
      this.handle.ariaLabel = `Move ${name}`;
      this.remover.ariaLabel = `${number ? "Remove" : "Put back"} ${name}`;
      this.remover.title = number ? "Remove this row" : "Put this row back";
      for (const [{ label }, cell] of this.cells) if (cell.control) cell.control.ariaLabel = `${name} › ${label}`;
      for (const each of this.inner) each.update();
    }

    showRemoved() {
      this.element.classList.toggle("so-removed", this.isRemoved);
      for (const cell of this.cells.values()) cell.element.inert = this.isRemoved;
    }

    /** Under the row, since a cell is too narrow for a sentence. Cells with the same one share it. */
    showNotes() {
      const [cells, { faults }] = [[...this.cells.values()], this.sheet];
      const isOwn = (at) => !cells.some((cell) => cell.at === at) && !this.inner.some((grid) => `${at}/`.startsWith(`${grid.at}/`));
      const own = Object.keys(faults).filter((at) => `${at}/`.startsWith(`${this.at}/`) && isOwn(at));
      const lines = own.map((at) => make("div", "so-fault", { role: "alert" }, faults[at]));
      const shared = new Map();
      for (const cell of cells) {
        for (const note of cell.notes()) shared.set(JSON.stringify(note), [...(shared.get(JSON.stringify(note)) ?? []), cell]);
      }
      for (const [note, about] of shared) {
        const [className, words] = JSON.parse(note);
        const names = make("b", "", {}, `${about.map((cell) => cell.column.label).join(", ")}: `);
        lines.push(make("div", className, className === "so-fault" ? { role: "alert" } : {}, names, words));
      }
      if (lines.length || this.notes.firstChild) this.notes.replaceChildren(...lines);
    }

    onKey(event) {
      const { target, key, altKey } = event;
      if (target.closest(".so-row") !== this.element || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing) return;
      const cell = [...this.cells.values()].find((each) => each.control === target);
      const far = { PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
      const by = { ArrowUp: -1, ArrowDown: 1, ...(target === this.handle && far) }[key];
      if (by && (altKey || target === this.handle)) {
        this.grid.move(this, this.grid.listed.indexOf(this) + by);
        target.scrollIntoView({ block: "nearest" });
      } else if (cell?.isLeftBy(key)) this.grid.step(this, cell.column, by ?? 1);
      else return;
      event.preventDefault();
    }

    drag(down) {
      if (down.button) return;
      const { grid, element, handle } = this;
      const scroller = element.closest(".so-long") ?? one(".stMain");
      let y = down.clientY;
      handle.focus({ preventScroll: true });
      handle.setPointerCapture(down.pointerId);
      handle.onpointermove = (event) => (y = event.clientY);
      const follow = () => {
        // It changes places once the pointer is past a row's middle, or rows of two heights would flicker.
        const isAbove = (row) => row.element.getBoundingClientRect().top + row.element.offsetHeight / 2 < y;
        let to = grid.listed.indexOf(this);
        while (grid.listed[to + 1] && isAbove(grid.listed[to + 1])) to++;
        while (to <= grid.listed.indexOf(this) && to > 0 && !isAbove(grid.listed[to - 1])) to--;
        grid.move(this, to);
      };
      const eachFrame = () => {
        if (!element.isConnected || !element.classList.contains("so-dragged")) return;
        const { top, bottom } = scroller.getBoundingClientRect();
        const past = y - clamp(y, Math.max(top, 0) + 50, Math.min(bottom, innerHeight - 70) - 20);
        if (Math.abs(y - down.clientY) > 8) scroller.scrollTop += past / 4;
        follow();
        requestAnimationFrame(eachFrame);
      };
      handle.onpointerup = follow;
      handle.onlostpointercapture = () => {
        element.classList.remove("so-dragged");
        handle.onpointermove = handle.onpointerup = null;
      };
      element.classList.add("so-dragged");
      requestAnimationFrame(eachFrame);
    }
  }

  class Cell {
    constructor(row, column, number, initial, position) {
      Object.assign(this, row.sheet.controls[number], { row, column, sheet: row.sheet, at: row.at + column.at });
      this.initial = typeof initial === "string" ? initial.replace(/\r\n?/g, "\n") : initial; // As a box has it.
      this.proposed = initial;
      const draw = { fixed: this.drawFixed, one: this.drawOne, many: this.drawMany, switch: this.drawSwitch, remove: this.drawSwitch }[this.kind] ?? this.drawText;
      const attributes = { role: "cell", "data-label": column.label, "data-at": this.at };
      this.element = make("div", column.isNumber ? "so-cell so-number" : "so-cell", attributes, draw.call(this));
      if (!row.isAdded) this.element.dataset.field = position;
      if (this.sheet.faults[this.at]) this.element.classList.add("so-faulty"), this.control?.setAttribute("aria-invalid", "true");
      this.showChanged();
    }

    get value() {
      return this.sheet.get(this.at, this.initial);
    }

    change(value) {
      this.sheet.set(this.at, value, this.initial);
      this.showChanged();
      this.row.showNotes();
    }

    showChanged() {
      const [isChanged, { column }] = [this.sheet.held.has(this.at), this];
      if (column.isNumber) this.row.grid.widen(column, this.value.length);
      this.element.style.flex = `${column.share || 1} 1 ${clamp(column.share * 0.56 + 1.1, column.width, 30)}em`;
      this.element.classList.toggle("so-doubted", !isChanged && this.at in this.sheet.doubts && !this.row.isAdded);
      if (isChanged && !this.row.isAdded) this.element.dataset.was = `was ${spelt(this.words(this.initial).replace(/^(.{40}).+/su, "$1…")) || "blank"}`;
      else delete this.element.dataset.was;
    }

    words(held) {
      if (typeof held === "boolean") return held ? "ticked" : "not ticked";
      return typeof held === "string" ? held : [held ?? []].flat().map((index) => this.options[index]).join(", ");
    }

    /** Each is a class and a sentence. */
    notes() {
      const [fault, isChanged] = [this.sheet.faults[this.at], this.sheet.held.has(this.at)];
      const doubt = !fault && this.element.classList.contains("so-doubted") && this.sheet.doubts[this.at];
      const text = isChanged ? this.value : this.proposed;
      const unseen = typeof text === "string" && spelt(text) !== text && `⚠ It holds invisible characters: ${spelt(text)}`;
      return [["so-fault", fault], ["so-doubt", doubt], ["so-doubt", unseen]].filter(([, words]) => words);
    }

    /** In a text of several lines, these keys have their usual meaning until its start or end. */
    isLeftBy(key) {
      const box = this.control;
      if (!box.matches("textarea")) return key === "Enter" ? !box.matches("summary") : !box.matches("select") && /^Arrow(Up|Down)$/.test(key);
      if (key === "Enter") return !MULTILINE.includes(this.kind);
      const isOneLine = box.offsetHeight < 2.4 * parseFloat(getComputedStyle(box).lineHeight);
      if (key === "ArrowUp") return isOneLine || box.selectionStart === 0;
      return key === "ArrowDown" && (isOneLine || box.selectionEnd === box.value.length);
    }

    drawText() {
      const box = (this.control = make("textarea", "", { rows: 1, autocomplete: "off", spellcheck: "false", placeholder: this.hint }));
      box.value = this.value;
      // The style sheet gives the frame an unseen copy of the text, so that the box grows with it.
      const frame = make("div", "so-text", { "data-text": this.value }, box);
      if (this.hint) box.title = this.hint;
      box.onpaste = (paste) => {
        // A spreadsheet ends what is copied from a cell with a line break.
        const words = paste.clipboardData.getData("text/plain");
        if (MULTILINE.includes(this.kind) || !words.endsWith("\n")) return;
        paste.preventDefault();
        document.execCommand("insertText", false, words.replace(/\r?\n$/, "")); // Any other way spoils Ctrl+Z.
      };
      box.oninput = () => {
        frame.dataset.text = box.value;
        this.change(box.value);
      };
      return frame;
    }

    drawFixed() {
      return make("div", "so-fixed-cell", { title: "It cannot be changed." }, spelt(this.proposed));
    }

    drawSwitch() {
      const box = (this.control = make("input", "", { type: "checkbox" }));
      box.checked = this.value;
      box.onchange = () => this.change(box.checked);
      return box;
    }

    drawOne() {
      const list = (this.control = make("select", "", this.hint ? { title: this.hint } : {}));
      const fill = (indexes) => {
        const blank = new Option((this.row.isAdded && this.hint) || "—", "");
        list.replaceChildren(blank, ...indexes.map((index) => new Option(this.options[index], index)));
        list.value = this.value ?? "";
      };
      const fillAll = () => list.length <= this.options.length && fill([...this.options.keys()]);
      // A thousand rows with a long list each would stall the page.
      if (this.options.length <= MOST_OPTIONS_AT_ONCE) fillAll();
      else fill(this.value === null ? [] : [this.value]);
      list.onfocus = list.onpointerdown = fillAll;
      list.onchange = () => this.change(list.value === "" ? null : Number(list.value));
      return list;
    }

    drawMany() {
      const summary = (this.control = make("summary", "", {}, this.words(this.value) || "—"));
      const list = make("details", "", {}, summary);
      const option = (words, index) => {
        const box = make("input", "", { type: "checkbox" });
        box.checked = this.value.includes(index);
        box.onchange = () => {
          const chosen = box.checked ? [...this.value, index] : this.value.filter((each) => each !== index);
          this.change(isSame(chosen.toSorted(), this.initial.toSorted()) ? this.initial : chosen);
          summary.textContent = this.words(this.value) || "—";
        };
        return make("label", "", {}, box, words);
      };
      list.ontoggle = () => list.children.length > 1 || list.append(...this.options.map(option));
      return list;
    }
  }

  const widths = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      if (!target.isConnected) widths.unobserve(target);
      // Not at once: a change of height in here would be reported as an error.
      else requestAnimationFrame(() => target.grid.fit(contentRect.width));
    }
  });

  const sheets = new WeakMap();
  /** Where the reviewer was, for when a table is drawn anew with its faults. */
  let last = {};

  function draw(host, box) {
    const sheet = new Sheet(host, box);
    sheets.set(host, sheet);
    for (const grid of all(".so-grid", host).slice(0, 20)) grid.grid.fit(grid.clientWidth);
    const body = one(".so-long", host);
    const marked = body && one(".so-row:not(.so-removed) .so-fault", body);
    const cell = last.box === host.dataset.box && all(".so-cell", host).find((each) => each.dataset.at === last.at);
    const shown = (marked || cell)?.closest?.(".so-long > .so-row");
    if (shown) body.scrollTop = shown.offsetTop - 80;
    if (cell && last.hasFocus && !marked && document.activeElement === document.body) {
      const control = one(CONTROL, cell);
      control?.focus();
      control?.setSelectionRange?.(last.control.selectionStart, last.control.selectionEnd);
    }
  }

  /** Returns whether every table shows what its box holds. button_guard.js asks before each click. */
  window.signoffTables = () =>
    all(".so-table").map((host) => {
      const box = one(`.${host.dataset.box} input`);
      const sheet = sheets.get(host);
      try {
        if (box && !(sheet?.box === box && sheet.written === box.value)) draw(host, box);
      } catch (error) {
        sheets.set(host, { box, written: box.value, isBroken: true });
        host.replaceChildren(make("div", "so-fault", { role: "alert" }, "This table could not be shown. Reload the page."));
        console.error(error);
      }
      return box && !sheets.get(host).isBroken;
    }).every(Boolean);

  // Until a box has been left, Streamlit does not show what the server puts into it, though it sends that.
  const leave = (box) => box.dispatchEvent(new FocusEvent("focusout", { bubbles: true }));
  const leaveBoxes = () => all("[class*=st-key-table-] .stTextInput input").forEach(leave);
  addEventListener("click", ({ isTrusted, target }) => isTrusted && !target.closest(".so-grid") && leaveBoxes(), true);

  addEventListener("focusin", ({ target }) => {
    const cell = target.closest(".so-cell");
    if (cell) last = { box: cell.closest(".so-table").dataset.box, at: cell.dataset.at, control: target, hasFocus: true };
  });
  addEventListener("focusout", ({ target }) => {
    const was = last;
    if (target === was.control) setTimeout(() => target.isConnected && document.activeElement !== target && (was.hasFocus = false));
  });

  new MutationObserver(window.signoffTables).observe(document.body, { childList: true, subtree: true, attributeFilter: ["value"] });
  queueMicrotask(window.signoffTables);
})();
