// A photograph, as samples.
'use strict';

const LARGEST_PHOTO = {megabytes: 100, megapixels: 128};

/** Only its header has been read so far, so a huge one costs nothing yet. */
async function measurePhoto(file) {
  const image = element('img', {src: URL.createObjectURL(file)});
  try {
    await new Promise((resolve, reject) => Object.assign(image, {onload: resolve, onerror: reject}));
    return {width: image.naturalWidth, height: image.naturalHeight};
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** The worker decodes and shrinks it. A small one keeps its very samples. @returns {Promise<PageFile>} */
async function readPhoto(file, simulator) {
  const refuse = reason => {
    throw new Error(`${file.name} ${reason}.`);
  };
  const refuseFormat = () => refuse('is not a picture that this browser reads: try a PNG or a JPEG');
  if (file.size > LARGEST_PHOTO.megabytes * 1e6) refuse(`is too large: the limit is ${LARGEST_PHOTO.megabytes} MB`);

  const size = await measurePhoto(file).catch(refuseFormat);
  if (size.width * size.height > LARGEST_PHOTO.megapixels * 1e6)
    refuse(`is too large, at ${size.width}×${size.height}: the limit is ${LARGEST_PHOTO.megapixels} megapixels`);

  const scale = Math.min(1, LONGEST_SIDE / Math.max(size.width, size.height));
  const [width, height] = [size.width, size.height].map(side => Math.max(1, Math.round(side * scale)));
  simulator.makeWay();
  const {picture} = await simulator.request('decode', {file, width, height, shrinks: scale < 1});
  return picture ? {type: TYPE_U8, ...picture} : refuseFormat();
}

const hasEightBitColour = file => file?.type === TYPE_U8 && file.channels >= 3;

function greyCopy(file) {
  if (!hasEightBitColour(file)) return file;
  const area = file.width * file.height;
  const luma = (_, i) =>
    Math.round(0.299 * file.samples[i] + 0.587 * file.samples[area + i] + 0.114 * file.samples[2 * area + i]);
  return {...file, channels: 1, samples: new Uint8Array(area).map(luma)};
}
