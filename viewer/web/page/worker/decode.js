// Decoding a photograph, which for a large one would hold up the page.
'use strict';

/** One channel if every pixel is grey, or else three. */
function planesOf({data, width, height}) {
  const area = width * height;
  let channels = 1;
  for (let i = 0; i < area && channels === 1; i++)
    if (data[4 * i] !== data[4 * i + 1] || data[4 * i] !== data[4 * i + 2]) channels = 3;

  const samples = new Uint8Array(area * channels);
  for (let channel = 0; channel < channels; channel++)
    for (let i = 0; i < area; i++) samples[channel * area + i] = data[4 * i + channel];
  return {width, height, channels, samples};
}

/** Null if the browser cannot read it. */
async function decodePhoto({file, width, height, shrinks}) {
  const shrinking = shrinks ? {resizeWidth: width, resizeHeight: height, resizeQuality: 'high'} : {};
  const bitmap = await createImageBitmap(file, {colorSpaceConversion: 'none', ...shrinking}).catch(() => null);
  if (!bitmap) return null;

  const context = new OffscreenCanvas(width, height).getContext('2d');
  context.fillStyle = 'white'; // behind whatever is transparent
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return planesOf(context.getImageData(0, 0, width, height));
}
