// Editing assembly or a pipeline. The text is checked whenever the typing pauses.
'use strict';

const CHECK_DELAY_MS = 350;

/** From a fault's text, which starts with FILE:LINE:COLUMN if it has a place. */
function diagnosticOf(text, path) {
  const place = text.startsWith(path) && text.slice(path.length).match(/^:(\d+):(\d+): \w+: (.*)/);
  if (!place) return {line: 0, column: 0, isError: true, message: text};
  return {line: Number(place[1]), column: Number(place[2]), isError: true, message: place[3]};
}

class Editor {
  path = null;
  /** @type {{line: number, column: number, isError: boolean, message: string}[]} */
  diagnostics = [];

  /** `app` keeps the work; the editor only shows one of its texts. */
  constructor(app, catalogue) {
    this.app = app;
    this.area = byId('source');
    this.area.oninput = () => {
      app.write(this.area.value);
      this.showGutter();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.check(), CHECK_DELAY_MS);
    };
    this.area.onscroll = () => byId('gutter').scrollTop = this.area.scrollTop;
    this.area.onkeydown = event => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      app.change({});
    };

    byId('run').onclick = async () => {
      await app.change({});
      if (byId('problem').hidden) byId('stage').scrollIntoView({block: 'nearest'}); // on a phone
    };
    this.watchRevert(byId('revert'));
    byId('edit-listing').onclick = () => app.editListing();
    byId('instructions').append(...catalogue.instructions.flatMap(({syntax, summary}) =>
      [element('dt', {}, syntax), element('dd', {}, summary)]));
  }

  /** It asks on the button itself, since a notebook's frame may open no dialog of the browser's. */
  watchRevert(button) {
    const label = button.textContent;
    button.onblur = () => button.textContent = label;
    button.onclick = () => {
      const isSure = button.textContent !== label;
      button.textContent = isSure ? label : 'Lose your changes?';
      if (isSure) this.app.revert();
    };
  }

  /** `text` is undefined for a kernel. */
  show(path, text, canRevert) {
    byId('no-source').hidden = text !== undefined;
    byId('has-source').hidden = text === undefined;
    byId('revert').hidden = !canRevert;
    byId('reference').hidden = /\.pipe$/i.test(path);
    setText('source-name', baseName(path));

    // Setting the value would lose the cursor, and what can be undone.
    const plain = (text ?? '').replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
    if (this.area.value !== plain) this.area.value = plain;
    this.path = text === undefined ? null : path;
    this.showDiagnostics([], '');
  }

  /** `fault` is that of a run of this very text, if it had one. */
  async check(fault) {
    clearTimeout(this.timer);
    if (this.path === null) return;
    const {path} = this;
    const text = this.area.value;
    const {texts, settings} = this.app.editableWork();
    const {diagnostics} = await this.app.simulator.request('check', {path, texts: {...texts, [path]: text}, settings});
    if (path !== this.path || text !== this.area.value) return;

    if (fault) diagnostics.unshift(diagnosticOf(fault, path));

    const errors = diagnostics.filter(diagnostic => diagnostic.isError).length;
    const warnings = diagnostics.length - errors;
    const verdict = `${errors ? counted(errors, 'error') : 'No errors'}${warnings ? `, ${counted(warnings, 'warning')}` : ''}.`;
    this.showDiagnostics(diagnostics, verdict);
  }

  showDiagnostics(diagnostics, verdict) {
    this.diagnostics = diagnostics;
    this.area.setAttribute('aria-invalid', diagnostics.some(diagnostic => diagnostic.isError));
    setText('verdict', verdict);
    setChildren('diagnostics', diagnostics, ({line, column, isError, message}) => element('li', {},
      element('button', {className: isError ? 'error' : 'warning', onclick: () => this.goTo(line, column)},
        element('strong', {}, `${line ? `Line ${line}, ` : ''}${isError ? 'error' : 'warning'}: `), message)));
    this.showGutter();
  }

  /** The numbers are one text, but for the marked ones, so that a long program costs little. */
  showGutter() {
    const marks = new Map();
    for (const {line, isError} of this.diagnostics) marks.set(line, isError || marks.get(line));

    const pieces = [''];
    const count = this.area.value.split('\n').length;
    for (let line = 1; line <= count; line++) {
      if (marks.has(line)) pieces.push(element('mark', {className: marks.get(line) ? 'error' : ''}, `${line} `), '\n');
      else pieces[pieces.length - 1] += `${line} \n`;
    }
    byId('gutter').replaceChildren(...pieces);
    byId('gutter').scrollTop = this.area.scrollTop;
  }

  /** Columns count bytes. */
  goTo(line, column) {
    const lines = this.area.value.split('\n');
    const start = lines.slice(0, Math.max(line - 1, 0)).reduce((sum, text) => sum + text.length + 1, 0);
    const before = new TextEncoder().encode(lines[line - 1] ?? '').subarray(0, Math.max(column - 1, 0));
    const at = start + new TextDecoder().decode(before).length;

    this.area.focus();
    this.area.setSelectionRange(at, at);
    this.area.scrollTop = line / lines.length * this.area.scrollHeight - this.area.clientHeight / 2;
  }
}
