// The browser's back end of viewer/draw/canvas.h. The module calls these methods by their names.
'use strict';

const FONTS = [ // in the order of px_face
  size => `${size}px system-ui, "DejaVu Sans", sans-serif`,
  size => `bold ${size}px system-ui, "DejaVu Sans", sans-serif`,
  size => `${size}px ui-monospace, "DejaVu Sans Mono", monospace`,
];

function cssColour(rgb) {
  return `#${(rgb & 0xffffff).toString(16).padStart(6, '0')}`;
}

class Canvas {
  surface = new OffscreenCanvas(1, 1);
  context = this.surface.getContext('2d');
  scratch = new OffscreenCanvas(1, 1); // holds a bitmap on its way to the surface
  density = 1;

  /**
   * Lets `draw` paint a picture of that many pixels, with `density` of them to a unit.
   * @returns {ImageBitmap}
   */
  paint({width, height, density}, draw) {
    this.surface.width = width;
    this.surface.height = height;
    this.density = density;
    this.context.setTransform(density, 0, 0, density, 0, 0);
    draw(width / density, height / density);
    return this.surface.transferToImageBitmap();
  }

  /** Moves a box's edges to whole pixels, where they are sharp. */
  snap(x, y, width, height) {
    const round = units => Math.round(units * this.density) / this.density;
    return [round(x), round(y), round(x + width) - round(x), round(y + height) - round(y)];
  }

  save() { this.context.save(); }
  restore() { this.context.restore(); }
  translate(x, y) { this.context.translate(x, y); }
  scale(factor) { this.context.scale(factor, factor); }
  rotate(radians) { this.context.rotate(radians); }

  clip(...box) {
    this.context.beginPath();
    this.context.rect(...this.snap(...box));
    this.context.clip();
  }

  beginPath() { this.context.beginPath(); }
  moveTo(x, y) { this.context.moveTo(x, y); }
  lineTo(x, y) { this.context.lineTo(x, y); }
  curveTo(...points) { this.context.bezierCurveTo(...points); }
  arc(x, y, radius, from, to) { this.context.arc(x, y, Math.max(radius, 0), from, to); }
  closePath() { this.context.closePath(); }

  fillPath(rgb) {
    this.context.fillStyle = cssColour(rgb);
    this.context.fill();
  }

  strokePath(rgb, width, isRound, isDashed) {
    this.context.strokeStyle = cssColour(rgb);
    this.context.lineWidth = width;
    this.context.lineCap = isRound ? 'round' : 'butt';
    this.context.setLineDash(isDashed ? [5, 4] : []);
    this.context.stroke();
  }

  veilBox(rgb, opacity, ...box) {
    this.context.fillStyle = cssColour(rgb);
    this.context.globalAlpha = opacity;
    this.context.fillRect(...this.snap(...box));
    this.context.globalAlpha = 1;
  }

  /** @param {Uint32Array} pixels as 0xRRGGBB */
  paintBitmap(pixels, columns, rows, x, y, width, height) {
    const image = new ImageData(columns, rows);
    for (let i = 0; i < pixels.length; i++) {
      image.data[4 * i] = pixels[i] >> 16 & 255;
      image.data[4 * i + 1] = pixels[i] >> 8 & 255;
      image.data[4 * i + 2] = pixels[i] & 255;
      image.data[4 * i + 3] = 255;
    }
    this.scratch.width = columns;
    this.scratch.height = rows;
    this.scratch.getContext('2d').putImageData(image, 0, 0);

    this.context.imageSmoothingEnabled = width * this.density < columns;
    this.context.drawImage(this.scratch, ...this.snap(x, y, width, height));
  }

  textWidth(text, size, face) {
    this.context.font = FONTS[face](size);
    return this.context.measureText(text).width;
  }

  drawText(text, size, face, rgb, anchor, x, y) {
    const MIDDLE_OF_LETTERS = 0.35; // above the baseline, as a share of the size
    const width = this.textWidth(text, size, face);
    this.context.fillStyle = cssColour(rgb);
    this.context.fillText(text, x - anchor * width, y + MIDDLE_OF_LETTERS * size);
  }
}
