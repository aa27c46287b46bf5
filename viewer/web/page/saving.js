// An output, as a file.
'use strict';

/** The samples pixel by pixel, and not channel by channel. Each has `size` bytes. */
function interleaved({width, height, channels, samples}, size) {
  const area = width * height;
  const mixed = new Uint8Array(samples.length);
  for (let channel = 0; channel < channels; channel++)
    for (let i = 0; i < area; i++)
      for (let byte = 0; byte < size; byte++)
        mixed[(i * channels + channel) * size + byte] = samples[(channel * area + i) * size + byte];
  return mixed;
}

const bigEndian = number => Uint8Array.of(number >>> 24, number >>> 16, number >>> 8, number);

function pngChunk(name, data) {
  const body = new Uint8Array(4 + data.length);
  body.set(new TextEncoder().encode(name));
  body.set(data, 4);

  let crc = ~0;
  for (const byte of body) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc >>> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return new Blob([bigEndian(data.length), body, bigEndian(~crc)]);
}

/** A canvas would not do: it always writes four channels, and some browsers add noise to it. */
async function pngOf(file) {
  const COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}; // by channels
  const header = Uint8Array.of(...bigEndian(file.width), ...bigEndian(file.height), 8, COLOUR_TYPES[file.channels], 0, 0, 0);

  // Each row follows a zero, which says that it is not filtered.
  const mixed = interleaved(file, 1);
  const length = file.width * file.channels;
  const rows = new Uint8Array((length + 1) * file.height);
  for (let y = 0; y < file.height; y++) rows.set(mixed.subarray(y * length, (y + 1) * length), y * (length + 1) + 1);

  const packed = await transform(rows, new CompressionStream('deflate'));
  return new Blob([Uint8Array.of(0x89), 'PNG\r\n\x1a\n',
                   pngChunk('IHDR', header), pngChunk('IDAT', packed), pngChunk('IEND', [])]);
}

/** NumPy's format, as height x width x channels. `typeName` is such as i16. */
function npyOf(file) {
  const HEADER_LENGTH = 118; // so that the samples start at byte 128
  const {typeName, width, height, channels} = file;
  const size = typeName.slice(1) / 8;
  const shape = channels > 1 ? [height, width, channels] : [height, width];
  const header = `{'descr': '<${typeName[0]}${size}', 'fortran_order': False, 'shape': (${shape.join(', ')})}`;
  return new Blob([Uint8Array.of(0x93), 'NUMPY', Uint8Array.of(1, 0, HEADER_LENGTH, 0),
                   header.padEnd(HEADER_LENGTH - 1), '\n', interleaved(file, size)]);
}

/** As a PNG if that keeps every value, or else as an array. */
async function saveOutput(name, file) {
  const isPlainPicture = file.type === TYPE_U8 && file.channels <= 4 && file.samples.length > 0;
  if (isPlainPicture) download(`${name}.png`, await pngOf(file));
  else download(`${name}.npy`, npyOf(file));
}
