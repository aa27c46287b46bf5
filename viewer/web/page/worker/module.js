// The WebAssembly module, as an object: calls that take strings and give values, and all that the
// module imports. viewer/web/module/boundary.h is the other side.
'use strict';

const NOT_SUPPORTED = 58; // WASI's answer to any other call of the system's

class Module {
  canvas = new Canvas();
  /** @type {Map<string, PageFile>} all that the module can read */
  files = new Map();
  /** The answer that is being built, and then each list or object that is open within it. */
  open = [];
  /** What the C library has written, which can only be a failed assertion. */
  complaint = '';
  decoder = new TextDecoder();
  encoder = new TextEncoder();

  /** @param {WebAssembly.Module} compiled */
  async start(compiled) {
    const imports = {
      page: {...this.answerImports(), ...this.canvasImports(), ...this.fileImports(), ...this.systemImports()},
      wasi_snapshot_preview1: new Proxy(this.wasiImports(), {get: (known, name) => known[name] ?? (() => NOT_SUPPORTED)}),
    };
    this.exports = (await WebAssembly.instantiate(compiled, imports)).exports;
    this.exports._initialize();
  }

  /** Calls an export. Gives what it has answered, and throws if that is an error. */
  call(name, ...values) {
    const strings = [];
    const words = values.map(value => {
      if (typeof value !== 'string') return Number(value ?? 0);
      strings.push(this.copyIn(value));
      return strings.at(-1);
    });

    const answer = {};
    this.open = [answer];
    this.exports[name](...words);
    strings.forEach(this.exports.release);
    if (answer.error) throw new Refusal(answer.error);
    return answer;
  }

  /** The memory may grow in any call, so no view of it is kept. */
  bytes(address, length) {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, length);
  }

  words(address, count) {
    return new Uint32Array(this.exports.memory.buffer, address >>> 0, count);
  }

  text(address) {
    if (!address) return null;
    const rest = this.bytes(address);
    return this.decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  /** With a terminator. The module frees it. */
  copyIn(text) {
    const bytes = this.encoder.encode(`${text}\0`);
    const address = this.exports.allocate(bytes.length);
    if (!address) throw new Error('it ran out of memory');
    this.bytes(address, bytes.length).set(bytes);
    return address;
  }

  answerImports() {
    const put = (key, value) => {
      const container = this.open.at(-1);
      if (Array.isArray(container)) container.push(value);
      else container[this.text(key)] = value;
      return value;
    };
    return {
      putString: (key, text) => put(key, this.text(text)),
      putNumber: put,
      putFlag: (key, flag) => put(key, flag !== 0),
      putBytes: (key, address, length) => put(key, this.bytes(address, length).slice()),
      openList: key => this.open.push(put(key, [])),
      openObject: key => this.open.push(put(key, {})),
      close: () => this.open.pop(),
    };
  }

  /** Each is given the canvas first, but there is only one. */
  canvasImports() {
    const canvas = this.canvas;
    const imports = {};
    for (const name of Object.getOwnPropertyNames(Canvas.prototype))
      imports[name] = (_, ...numbers) => canvas[name](...numbers);

    return {
      ...imports,
      paintBitmap: (_, pixels, columns, rows, ...box) =>
        canvas.paintBitmap(this.words(pixels, columns * rows), columns, rows, ...box),
      textWidth: (_, text, ...rest) => canvas.textWidth(this.text(text), ...rest),
      drawText: (_, text, ...rest) => canvas.drawText(this.text(text), ...rest),
    };
  }

  fileImports() {
    const fileAt = path => this.files.get(this.text(path));
    return {
      readText: path => {
        const text = fileAt(path)?.text;
        return text === undefined ? 0 : this.copyIn(text);
      },
      readShape: (path, shape) => {
        const file = fileAt(path);
        if (!file?.samples) return false;
        this.words(shape, 5).set([file.type, file.width, file.height, file.channels, file.frames ?? 0]);
        return true;
      },
      readSamples: (path, frame, address, length) =>
        this.bytes(address, length).set(fileAt(path).samples.subarray(frame * length, (frame + 1) * length)),
    };
  }

  systemImports() {
    return {
      seconds: () => performance.now() / 1000,
      outOfMemory: () => {
        throw new Error('it ran out of memory');
      },
    };
  }

  /** The C library needs only a clock, an empty environment, and a way to report a failed assertion. */
  wasiImports() {
    return {
      clock_time_get: (clock, precision, address) => {
        const nanoseconds = BigInt(Math.round(performance.now() * 1e6));
        new DataView(this.exports.memory.buffer).setBigUint64(address, nanoseconds, true);
        return 0;
      },
      environ_sizes_get: (count, length) => this.words(count, 1)[0] = this.words(length, 1)[0] = 0,
      fd_write: (_, pieces, count, written) => {
        let total = 0;
        for (let i = 0; i < count; i++) {
          const [address, length] = this.words(pieces + 8 * i, 2);
          this.complaint += this.decoder.decode(this.bytes(address, length));
          total += length;
        }
        this.words(written, 1)[0] = total;
        return 0;
      },
    };
  }
}

/** The module has turned a request down, and is as it was before. */
class Refusal extends Error {}
