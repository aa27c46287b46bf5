// The *work* is all that the user has chosen and typed. It is what a reload keeps and what a link
// carries. The *contents* are what pixmesh put in the page, and never change.
'use strict';

/**
 * @typedef {object} PageFile A text, or else a picture with each channel in turn.
 * @property {string} [text]
 * @property {Uint8Array} [samples]
 * @property {number} [type] a px_type
 * @property {number} [width]
 * @property {number} [height]
 * @property {number} [channels]
 * @property {number} [frames] if it is a sequence
 *
 * @typedef {object} Picture One that is built in, by its name; or else a file.
 * @property {string} [name]
 * @property {PageFile} [file]
 * @property {number} side the longest that it is shrunk to
 * @property {boolean} [isPhoto]
 * @property {boolean} [isGrey]
 *
 * @typedef {object} Work
 * @property {number|string|null} lesson a number from 1 or a path, which then stands for the next three
 * @property {string} program a kernel or a path
 * @property {[string, string][]} settings
 * @property {string|null} output null for the main one
 * @property {Picture|null} picture null for the page's own inputs, or the lesson's
 * @property {Object<string, string>} texts that the user has written, by path
 *
 * @typedef {object} Contents
 * @property {Partial<Work>|null} work to start with; null to offer the lessons
 * @property {[string, PageFile][]} files
 * @property {string[]} inputs
 * @property {number} frames of the sequence, or 0 if it is none
 * @property {number} cycles that the run took, or 0
 * @property {object} view the step, layer, pixel, zoom and panel to start with
 */

const LONGEST_SIDE = 512; // of a picture that is chosen in the page
const USUAL_PICTURE = {name: 'house', side: 16};
const LEAST_CYCLE_LIMIT = 200000;
const LONGEST_TEXT = 1 << 20;
const TYPE_U8 = 1;

const STARTERS = {
  'mine.pxs': `; Every PE holds one pixel, and all run these lines together.
.pixmesh 1
.input  image
.output result
.reg    pixel, left

        in      pixel, image
        shift   left, pixel, east   ; all step east
        add     pixel, pixel, left
        shr     pixel, pixel, 1     ; the mean of two
        out     result, pixel
`,
  'mine.pipe': `# A pipeline joins kernels into one program.
input photo
param level = 80 "how strong an edge must be"

soft = gaussian(photo, size: 3)
output edges = sobel(soft) > level
`,
};

/** @returns {Work} */
function newWork(parts) {
  return {lesson: null, program: '', settings: [], output: null, picture: null, texts: {}, ...parts};
}

const isProgramFile = path => /\.(pxs|pipe)$/i.test(path);
/** Assembly that was made from C, and so for pictures of one size. */
const isCompiled = source => /^\.source /m.test(source?.text ?? '');
const isSetting = name => ([other]) => other.toLowerCase() === name.toLowerCase();

/** The last value that the settings give, or else ''. */
function settingOf(settings, name) {
  return settings.findLast(isSetting(name))?.[1] ?? '';
}

/** With these values in the place of any that it had. */
function withSetting(settings, name, values) {
  return [...settings.filter(setting => !isSetting(name)(setting)), ...values.map(value => [name, value])];
}

/** The same run as a lesson's, but as a program that can be changed. */
function workOfLesson(work, setup) {
  const side = Math.max(setup.picture?.width ?? 1, setup.picture?.height ?? 1);
  const own = setup.picture && {file: setup.picture, side};
  return newWork({
    program: setup.program,
    settings: setup.settings,
    output: setup.output,
    picture: work.picture && own ? {...work.picture, side} : own ?? null,
    texts: setup.assembly === null ? work.texts : {...work.texts, [setup.program]: setup.assembly},
  });
}

/** What a program that the user has written may take, so that an endless loop soon ends. */
function cycleLimit(contents) {
  return Math.max(LEAST_CYCLE_LIMIT, 10 * contents.cycles);
}

/** The work as the simulator is to run it. */
function workToRun(work, contents) {
  const run = {...work};
  if (work.picture?.isGrey) run.picture = {...work.picture, file: greyCopy(work.picture.file)};

  // A lesson runs as its author wrote it, whatever has become of its program's text.
  if (work.lesson !== null) {
    run.texts = work.lesson in work.texts ? {[work.lesson]: work.texts[work.lesson]} : {};
    return run;
  }

  const isWritten = isProgramFile(work.program) && Object.hasOwn(work.texts, work.program);
  if (isWritten && !settingOf(work.settings, 'max-cycles'))
    run.settings = [...work.settings, ['max-cycles', String(cycleLimit(contents))]];
  return run;
}

function isSoundPicture({name, file, side}) {
  const SAMPLE_BYTES = [0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8]; // by px_type
  const isWithin = (number, most) => Number.isInteger(number) && number >= 1 && number <= most;
  if (!isWithin(side, LONGEST_SIDE)) return false;
  if (!file) return typeof name === 'string';

  const bytes = file.width * file.height * file.channels * SAMPLE_BYTES[file.type];
  return isWithin(file.width, LONGEST_SIDE) && isWithin(file.height, LONGEST_SIDE) &&
    isWithin(file.channels, 4) && bytes > 0 && file.samples.length === bytes && !file.frames;
}

/** For work that comes from a link or from storage, and so may be anything. Throws unless it is sound. */
function checkedWork(parts) {
  const work = newWork(parts);
  const isText = value => typeof value === 'string';
  const isSound =
    (work.lesson === null || isText(work.lesson) || Number.isInteger(work.lesson)) &&
    isText(work.program) && (work.output === null || isText(work.output)) &&
    work.settings.every(setting => setting.length === 2 && setting.every(isText)) &&
    Object.values(work.texts).every(isText) &&
    (work.picture === null || isSoundPicture(work.picture));
  if (!isSound) throw new Error('it is damaged');
  return work;
}
