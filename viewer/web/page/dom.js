// Making and changing elements. Text only ever goes in as text, and never as markup.
'use strict';

const byId = id => document.getElementById(id);

/** Children may be strings. A property with a dash in its name is set as an attribute. */
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes('-') || name === 'role') made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children);
  return made;
}

/** Leaves an unchanged text alone, or a screen reader would say it again. */
function setText(id, text) {
  const target = byId(id);
  if (target.textContent !== text) target.textContent = text;
}

/** Gives an element new children from `make`, unless it already shows the same `data`. */
const shownData = new WeakMap();
function setChildren(id, data, make) {
  const target = byId(id);
  const key = JSON.stringify(data);
  if (shownData.get(target) === key) return;
  shownData.set(target, key);
  target.replaceChildren(...data.map(make));
}

function markCurrent(target, isCurrent) {
  if (isCurrent) target.setAttribute('aria-current', 'true');
  else target.removeAttribute('aria-current');
}

const grouped = number => number.toLocaleString('en-US');
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;
const baseName = path => path.slice(path.lastIndexOf('/') + 1);
const cssColour = rgb => `#${rgb.toString(16).padStart(6, '0')}`;

function download(name, blob) {
  const KEEP_MS = 60000;
  const link = element('a', {href: URL.createObjectURL(blob), download: name});
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_MS);
}

/** A notebook's frame may submit no form, but Enter in a field still clicks the form's button. */
function onSubmit(button, handle) {
  button.onclick = event => {
    event.preventDefault();
    if (button.form.reportValidity()) return handle();
  };
}

function showProblem(text) {
  byId('problem').hidden = !text;
  setText('problem-text', text ?? '');
}

/** The panels at the side, of which one shows at a time. */
class Tabs {
  constructor() {
    this.tabs = [...byId('tabs').children];
    for (const tab of this.tabs) tab.onclick = () => this.show(tab.id.replace('-tab', ''));
    byId('tabs').onkeydown = event => this.moveByKey(event);
    this.show('program');
  }

  show(name) {
    this.current = name;
    for (const tab of this.tabs) {
      const isChosen = tab.id === `${name}-tab`;
      tab.setAttribute('aria-selected', isChosen);
      tab.tabIndex = isChosen ? 0 : -1;
      byId(tab.getAttribute('aria-controls')).hidden = !isChosen;
    }
    byId('workbench').dataset.tab = name;
    this.onChange?.();
  }

  offer(name, isOffered) {
    byId(`${name}-tab`).hidden = !isOffered;
    if (!isOffered && this.current === name) this.show('program');
  }

  moveByKey(event) {
    const way = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (!way) return;
    event.preventDefault();

    const offered = this.tabs.filter(tab => !tab.hidden);
    const next = offered.at((offered.indexOf(event.target) + way) % offered.length);
    next.click();
    next.focus();
  }
}
