// The mouse, fingers and keys, as commands for the scene.
'use strict';

const DRAG_THRESHOLD = 5; // in CSS pixels; a shorter way is still a click
const PIXELS_TO_A_NOTCH = 100;
const WHEEL_ZOOM = 1.25; // for each notch, as in viewer/draw/actions.c

/** The scene's units grow with the page's text. */
function pixelsToAUnit() {
  return parseFloat(getComputedStyle(document.documentElement).fontSize) / 15;
}

function pointIn(canvas, event) {
  const box = canvas.getBoundingClientRect();
  return {x: (event.clientX - box.left) / pixelsToAUnit(), y: (event.clientY - box.top) / pixelsToAUnit()};
}

/** A click chooses, a drag pans, and the wheel or a pinch zooms. */
function watchMesh(canvas, send) {
  const pointers = new Map();
  let travel = 0;
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  canvas.onpointerdown = event => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointIn(canvas, event));
    travel = pointers.size > 1 ? Infinity : 0;
  };

  canvas.onpointermove = event => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const now = pointIn(canvas, event);
    pointers.set(event.pointerId, now);
    travel += distance(before, now);

    const other = [...pointers.values()].find(point => point !== now);
    if (other && distance(before, other) > 0 && distance(now, other) > 0) {
      const notches = Math.log(distance(now, other) / distance(before, other)) / Math.log(WHEEL_ZOOM);
      send('turnWheel', notches, other.x, other.y);
    } else if (travel > DRAG_THRESHOLD) {
      send('dragMesh', now.x - before.x, now.y - before.y);
    }
  };

  canvas.onpointerup = event => {
    const point = pointers.get(event.pointerId);
    pointers.delete(event.pointerId);
    if (point && travel <= DRAG_THRESHOLD) send('clickMesh', point.x, point.y);
  };
  canvas.onpointercancel = event => pointers.delete(event.pointerId);

  canvas.addEventListener('wheel', event => {
    const isZoomingOutOfFit = event.deltaY > 0 && !canvas.classList.contains('zoomed');
    if (isZoomingOutOfFit) return; // so the page scrolls
    event.preventDefault();
    const notches = event.deltaMode ? -Math.sign(event.deltaY) : -event.deltaY / PIXELS_TO_A_NOTCH;
    const {x, y} = pointIn(canvas, event);
    send('turnWheel', notches, x, y);
  }, {passive: false});
}

const KEYS = new Map(Object.entries({
  ' ': ['play'], 'ArrowRight': ['step'], 'ArrowLeft': ['back'], 'm': ['move', 1],
  'Home': ['restart'], 'r': ['restart'], 'End': ['end'], 'ArrowUp': ['speed', 1], 'ArrowDown': ['speed', -1],
  '+': ['zoom', 1], '=': ['zoom', 1], '-': ['zoom', -1], '0': ['zoom', 0],
  'p': ['layer', 0], 'a': ['layer', -2], 't': ['layer', -1], ']': ['region', 1], '[': ['region', -1],
  'b': ['breakpoint', 0], 'o': ['overwriter'], 'Escape': ['dismiss'],
}));
const STRIDE_KEYS = new Map(Object.entries({n: 'stop', s: 'line', u: 'turn'})); // back with Shift
const PANS = {ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80]};

/** Whether the browser or the focused control has a use of its own for the key. */
function isTaken(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return true;
  if (event.target.type === 'range') return event.key !== ' ';
  if (event.target.closest('input, select, textarea, dialog')) return true;
  return event.key === ' ' && Boolean(event.target.closest('button, summary'));
}

function watchKeys(stage) {
  document.addEventListener('keydown', event => {
    if (byId('workbench').hidden || isTaken(event)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const way = {PageDown: 1, PageUp: -1}[event.key];

    if (event.shiftKey && PANS[event.key]) stage.send('dragMesh', ...PANS[event.key]);
    else if (way) stage.stride(way);
    else if (STRIDE_KEYS.has(key)) stage.act(STRIDE_KEYS.get(key), event.shiftKey ? -1 : 1);
    else if (KEYS.has(key)) stage.act(...KEYS.get(key));
    else return;
    event.preventDefault();
  });
}
