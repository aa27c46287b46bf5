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

/** One channel if every pixel is grey, or else three. @returns {PageFile} */
function planesOf({data, width, height}) {
  const area = width * height;
  let channels = 1;
  for (let i = 0; i < area && channels === 1; i++)
    if (data[4 * i] !== data[4 * i + 1] || data[4 * i] !== data[4 * i + 2]) channels = 3;

  const samples = new Uint8Array(area * channels);
  for (let channel = 0; channel < channels; channel++)
    for (let i = 0; i < area; i++) samples[channel * area + i] = data[4 * i + channel];
  return {type: TYPE_U8, width, height, channels, samples};
}

/** The browser decodes and shrinks it in the background. A small one keeps its very samples. */
async function readPhoto(file) {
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
  const shrinking = scale < 1 ? {resizeWidth: width, resizeHeight: height, resizeQuality: 'high'} : {};
  const bitmap = await createImageBitmap(file, {colorSpaceConversion: 'none', ...shrinking}).catch(refuseFormat);

  const context = new OffscreenCanvas(width, height).getContext('2d');
  context.fillStyle = 'white'; // behind whatever is transparent
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return planesOf(context.getImageData(0, 0, width, height));
}

const hasEightBitColour = file => file?.type === TYPE_U8 && file.channels >= 3;

function greyCopy(file) {
  if (!hasEightBitColour(file)) return file;
  const area = file.width * file.height;
  const luma = (_, i) =>
    Math.round(0.299 * file.samples[i] + 0.587 * file.samples[area + i] + 0.114 * file.samples[2 * area + i]);
  return {...file, channels: 1, samples: new Uint8Array(area).map(luma)};
}
