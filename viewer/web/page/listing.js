// The program's rows, with the current one lit. A long program has only a part of them in the page.
'use strict';

const ROWS_AT_ONCE = 400;

class Listing {
  rows = [];
  first = 0;
  /** The elements of the rows from `first` on. */
  shown = [];
  current = -1;
  breakpoints = [];

  constructor(box, toggleBreakpoint) {
    this.toggleBreakpoint = toggleBreakpoint;
    this.box = box;
    this.box.onkeydown = event => this.moveByKey(event);
  }

  open(rows) {
    this.rows = rows;
    this.current = -1;
    this.breakpoints = [];
    this.build(0);
  }

  /** Around that row. */
  build(middle) {
    this.first = Math.max(0, Math.min(middle - ROWS_AT_ONCE / 2, this.rows.length - ROWS_AT_ONCE));
    const end = Math.min(this.first + ROWS_AT_ONCE, this.rows.length);
    this.shown = this.rows.slice(this.first, end).map(row => this.rowElement(row));

    const more = (label, row) => element('button', {onclick: () => this.reveal(row, true)}, label);
    this.box.replaceChildren(...this.shown);
    if (this.first > 0) this.box.prepend(more('Earlier lines', this.first - 1));
    if (end < this.rows.length) this.box.append(more('Later lines', end));
    this.mark();
  }

  rowElement({kind, line, indent, text}) {
    const row = element('div', {className: kind}, element('span', {style: `margin-left: ${indent / 2}ch`}, text));
    if (line) {
      const onclick = () => this.toggleBreakpoint(line);
      row.prepend(element('button', {onclick, 'tabIndex': -1, 'aria-label': `Stop at line ${line}`}, line));
    }
    return row;
  }

  mark() {
    this.shown.forEach((row, i) => {
      markCurrent(row, this.first + i === this.current);
      row.querySelector('button')?.setAttribute('aria-pressed', this.breakpoints.includes(this.rows[this.first + i].line));
    });
  }

  /** Scrolls the listing, and not the page. A row that is in sight stays put, or a loop would shake. */
  reveal(number, isForced) {
    if (number < 0 || number >= this.rows.length) return;
    if (!this.shown[number - this.first]) this.build(number);

    const row = this.shown[number - this.first];
    const top = row.offsetTop - this.box.scrollTop;
    const isInSight = top >= 0 && top + row.offsetHeight <= this.box.clientHeight;
    if (isForced || !isInSight) this.box.scrollTop = row.offsetTop - this.box.clientHeight / 3;
  }

  /** `current` is past the last row at the program's end. */
  show(current, breakpoints) {
    const hasMoved = current !== this.current;
    if (!hasMoved && String(breakpoints) === String(this.breakpoints)) return;

    this.current = current;
    this.breakpoints = breakpoints;
    this.mark();
    if (hasMoved) this.reveal(current);
  }

  moveByKey(event) {
    const way = {ArrowUp: -1, ArrowDown: 1}[event.key];
    if (!way || event.shiftKey) return;
    event.preventDefault();

    const buttons = [...this.box.querySelectorAll('button')];
    const at = buttons.indexOf(event.target);
    const start = this.box.querySelector('[aria-current] button') ?? buttons[0];
    (at < 0 ? start : buttons[at + way])?.focus();
  }
}
