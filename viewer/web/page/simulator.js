// The page's side of the worker. A request that takes a while brings up a
// button that stops it, by ending the worker; the next request starts another.
'use strict';

const PATIENCE_MS = 600;

/** A request was dropped along with its worker. Whoever ended that has told the user. */
class Dropped extends Error {}

class Simulator {
  /** @type {Worker|null} */
  worker = null;
  waiting = new Map();
  lastId = 0;
  /** Called with a reason, or null, when a worker has gone, and the open run with it. */
  onLoss = () => {};

  /** Gives the catalogue. */
  async load(contents) {
    const packed = fromBase64(byId('module').textContent);
    this.compiled = await WebAssembly.compile(await transform(packed, new DecompressionStream('gzip')));
    this.script = URL.createObjectURL(new Blob([byId('worker').textContent], {type: 'text/javascript'}));
    this.contents = contents;
    byId('stop').onclick = () => this.end('You stopped the run. A smaller picture is quicker.');
    return this.start();
  }

  start() {
    this.worker = new Worker(this.script);
    this.worker.onmessage = event => this.receive(event.data);
    this.worker.onerror = event => this.end(`The simulator could not start: ${event.message ?? 'no worker is allowed here'}.`);
    this.started = this.post('start', {compiled: this.compiled, contents: this.contents});
    return this.started;
  }

  /** `name` is one of the requests in worker/worker.js. */
  async request(name, message) {
    if (!this.worker) this.start();
    const worker = this.worker;
    await this.started;
    if (worker !== this.worker) throw new Dropped();
    return this.post(name, message);
  }

  /** One of the module's exports. */
  call(...command) {
    return this.request('call', {command});
  }

  post(request, message) {
    const id = ++this.lastId;
    this.worker.postMessage({id, request, ...message});
    this.watch ??= setTimeout(() => byId('busy').hidden = false, PATIENCE_MS);
    return new Promise((resolve, reject) => this.waiting.set(id, {resolve, reject}));
  }

  receive({id, answer, failure, isFatal}) {
    if (isFatal) {
      this.end(`The simulator stopped: ${failure}`);
      return;
    }

    const {resolve, reject} = this.waiting.get(id);
    this.waiting.delete(id);
    if (this.waiting.size === 0) this.stopWatching();
    if (answer) resolve(answer);
    else reject(new Error(failure));
  }

  stopWatching() {
    clearTimeout(this.watch);
    this.watch = null;
    byId('busy').hidden = true;
  }

  /** Drops what it has been busy with for a while, so that newer work need not wait. */
  makeWay() {
    if (!byId('busy').hidden) this.end(null);
  }

  end(reason) {
    if (!this.worker) return;
    this.worker.onmessage = null;
    this.worker.terminate();
    this.worker = null;
    this.stopWatching();

    for (const {reject} of this.waiting.values()) reject(new Dropped());
    this.waiting.clear();
    this.onLoss(reason);
  }
}
