// The run as it is watched: the canvases, the controls of time, and the words about the moment.
// One frame at a time is asked of the worker. Commands that come meanwhile go with the next.
'use strict';

const PANELS = ['timeline', 'input', 'output', 'mesh']; // the last to be drawn keeps its hotspots
const LONGEST_TICK_SECONDS = 0.2; // a longer stall is not played
const STRIDES = {stop: 'stop', region: 'region', line: 'line', turn: 'loop turn', move: 'move'};

class Stage {
  /** What the module said of the run when it opened it; null if none is open. */
  run = null;
  commands = [];
  isStale = false;
  isDrawing = false;

  constructor(simulator, catalogue) {
    this.simulator = simulator;
    const toggleBreakpoint = line => this.act('breakpoint', line);
    this.listing = new Listing(byId('listing'), toggleBreakpoint);
    this.cListing = new Listing(byId('c-listing'), toggleBreakpoint);

    const speedName = speed => Number.isFinite(speed) ? `${counted(speed, 'cycle')}/s` : 'flat out';
    byId('speed').append(...catalogue.speeds.map((speed, i) => new Option(speedName(speed), i)));
    this.watchControls();

    const sizes = new ResizeObserver(() => this.redraw());
    for (const name of PANELS) sizes.observe(byId(name));
  }

  watchControls() {
    for (const button of document.querySelectorAll('[data-action]'))
      button.onclick = () => this.act(button.dataset.action, Number(button.dataset.argument ?? 0));
    byId('earlier').onclick = () => this.stride(-1);
    byId('stride').onchange = () => this.offerEarlier();
    byId('later').onclick = () => this.stride(1);
    byId('speed').onchange = event => this.send('setSpeed', event.target.selectedIndex);
    byId('layer').onchange = event => this.act('layer', event.target.selectedIndex);

    byId('moment').oninput = event => {
      this.commands = this.commands.filter(([name]) => name !== 'goToStep');
      this.send('goToStep', event.target.valueAsNumber);
    };
    onSubmit(byId('follow'), () => this.send('follow', byId('follow-x').valueAsNumber, byId('follow-y').valueAsNumber));
    byId('input').onclick = event => {
      const {x, y} = pointIn(event.target, event);
      this.send('clickInput', x, y);
    };
    byId('save-output').onclick = async () => {
      const {name, picture} = await this.simulator.call('finalOutput');
      await saveOutput(name, picture);
    };

    watchMesh(byId('mesh'), (...command) => this.send(...command));
    watchKeys(this);
  }

  /** A call of one of the module's exports, before the next frame. */
  send(...command) {
    if (!this.run) return;
    this.commands.push(command);
    this.redraw();
  }

  act(action, argument = 0) {
    this.send('act', action, argument);
  }

  stride(way) {
    if (way > 0 || !byId('earlier').disabled) this.act(byId('stride').value, way);
  }

  /** The scene finds only the next move. */
  offerEarlier() {
    byId('earlier').disabled = byId('stride').value === 'move';
  }

  open(run) {
    this.run = run;
    this.commands = [];
    this.listing.open(run?.rows ?? []);
    this.cListing.open(run?.cRows ?? []);
    byId('c-listing').hidden = byId('c-name').hidden = !run?.cRows.length;
    setText('c-name', baseName(run?.sourceName ?? ''));
    for (const id of ['stage', 'legend', 'transport', 'facts', 'inspector']) byId(id).style.visibility = run ? '' : 'hidden';
    setText('subtitle', '');
    if (!run) {
      setText('caption', 'Nothing is running.');
      setText('narration', '');
      return;
    }

    byId('workbench').classList.toggle('has-caption', run.lesson);
    const strides = Object.entries(STRIDES).filter(([action]) => action !== 'stop' || run.lesson);
    setChildren('stride', strides, ([action, name]) => new Option(name, action));
    this.offerEarlier();
    setChildren('layer', run.layers, name => new Option(name));
    setChildren('nodes', run.nodes, (node, i) => this.nodeButton(node, i));
    byId('moment').max = run.steps;
    byId('follow-x').max = run.width - 1;
    byId('follow-y').max = run.height - 1;
    byId('save-output').hidden = !run.hasOutput;
    this.redraw();
  }

  nodeButton(node, number) {
    const costs = `${counted(node.cycles, 'cycle')}, ${counted(node.moves, 'move')}`;
    return element('li', {}, element('button', {onclick: () => this.act('node', number)},
      element('strong', {}, node.name), costs, element('small', {}, node.details)));
  }

  /** In the screen's own pixels. */
  panelSizes() {
    const sizes = {};
    for (const name of PANELS) {
      const box = byId(name).getBoundingClientRect();
      const [width, height] = [box.width, box.height].map(side => Math.round(side * devicePixelRatio));
      if (width > 8 && height > 8) sizes[name] = {width, height, density: devicePixelRatio * pixelsToAUnit()};
    }
    return sizes;
  }

  async redraw() {
    this.isStale = true;
    if (this.isDrawing) return;

    this.isDrawing = true;
    try {
      let then = performance.now();
      let isMoving = false;
      while (this.run && !byId('workbench').hidden && (this.isStale || isMoving)) {
        const now = performance.now();
        const seconds = isMoving ? Math.min((now - then) / 1000, LONGEST_TICK_SECONDS) : 0;
        then = now;
        isMoving = await this.drawFrame(seconds);
        if (isMoving) await new Promise(requestAnimationFrame);
      }
    } finally {
      this.isDrawing = false;
    }
  }

  /** The lit rows cannot be scrolled to while their panel is hidden. */
  revealRows() {
    for (const listing of [this.listing, this.cListing]) listing.reveal(listing.current);
  }

  /** Gives whether the scene is moving. */
  async drawFrame(seconds) {
    const run = this.run;
    const request = {commands: this.commands.splice(0), seconds, panels: this.panelSizes()};
    this.isStale = false;
    const moment = await this.simulator.request('frame', request);
    if (run !== this.run) return false;

    for (const [name, bitmap] of Object.entries(moment.bitmaps)) {
      const canvas = Object.assign(byId(name), {width: bitmap.width, height: bitmap.height});
      canvas.getContext('bitmaprenderer').transferFromImageBitmap(bitmap);
    }
    this.showTime(moment);
    this.showLegend(moment);
    this.showCosts(moment);
    this.showSelection(moment.selection);
    this.listing.show(moment.row, moment.breakpoints);
    this.cListing.show(moment.cRow, moment.breakpoints);
    [...byId('nodes').children].forEach((item, i) => markCurrent(item.firstChild, i === moment.node));
    return moment.isMoving;
  }

  showTime(moment) {
    // In play, the words change faster than they can be spoken.
    for (const id of ['words', 'selection']) byId(id).setAttribute('aria-live', moment.isPlaying ? 'off' : 'polite');
    setText('caption', moment.caption);
    setText('narration', moment.narration);
    setText('subtitle', moment.subtitle);
    setText('output-caption', moment.outputCaption);
    setText('play', moment.isPlaying ? 'Pause' : 'Play');
    byId('fault').hidden = !(this.run.fault && moment.step === this.run.steps);
    setText('fault-text', byId('fault').hidden ? '' : this.run.fault);

    const cycle = `Cycle ${grouped(moment.cycle)} of ${grouped(this.run.cycles)}`;
    setText('cycle', cycle);
    byId('moment').setAttribute('aria-valuetext', cycle);
    if (this.commands.length) return; // or a control would jump back from where the user has put it
    byId('moment').value = moment.step;
    if (byId('speed').selectedIndex !== moment.speed) byId('speed').selectedIndex = moment.speed;
    if (byId('layer').selectedIndex !== moment.layer) byId('layer').selectedIndex = moment.layer;
  }

  showLegend({legend, subtitle, isZoomed}) {
    byId('mesh').classList.toggle('zoomed', isZoomed);
    byId('mesh').setAttribute('aria-label', `${subtitle}. ${legend.title}. To read a PE's values, follow a pixel.`);
    setText('layer-title', legend.title);
    setText('ramp-least', legend.least);
    setText('ramp-most', legend.most);
    byId('ramp').style.background = `linear-gradient(to right, ${legend.colours.map(cssColour)})`;
    setChildren('keys', legend.keys, key => element('li', {}, swatch(key.colour, key.way), key.meaning));
  }

  /** The bar shows the moves so far, with a tick at the bound for all the passes. */
  showCosts({causes, moves}) {
    setChildren('causes', causes, cause => element('tr', {},
      element('th', {scope: 'row'}, swatch(cause.colour), cause.name), element('td', {}, grouped(cause.cycles))));

    const {bound, passes} = this.run;
    const share = count => `${100 * count / Math.max(bound * passes, this.run.moves)}%`;
    setText('moves', grouped(moves));
    setText('bound', `2(M+N) = ${grouped(bound)}${passes > 1 ? ` for each of ${passes} channels` : ''}`);
    byId('moves-bar').style.width = share(moves);
    byId('bound-tick').style.left = share(bound * passes);
  }

  showSelection(selection) {
    const pixel = selection && `${selection.x},${selection.y}`;
    if (pixel && pixel !== this.pixel) [byId('follow-x').value, byId('follow-y').value] = [selection.x, selection.y];
    this.pixel = pixel;

    setText('pe', selection?.title ?? '');
    setText('trail', selection?.trail ?? 'Click a PE to look inside it and follow its pixel.');
    byId('dismiss').hidden = !selection;
    byId('overwriter').hidden = !selection?.isLost;
    setChildren('registers', selection?.entries ?? [], ({name, value}) =>
      element('div', {}, element('dt', {title: name}, name), element('dd', {}, value)));
  }
}

/** With a `way`, such as northeast, it is an arrow. */
function swatch(rgb, way) {
  return element('span', {className: way ? `swatch arrow ${way}` : 'swatch', style: `background: ${cssColour(rgb)}`});
}
