// The worker: it runs the module away from the page, so that no simulation can freeze that.
// Each message names one of `requests`, and gets one reply.
'use strict';

const PICTURE_PATH = 'your picture'; // under which the module reads the work's own

const module = new Module();
/** @type {Contents} */
let contents;

/** Gives the module the page's files, and these texts over them. */
function mount(texts) {
  const written = Object.entries(texts).map(([path, text]) => [path, {text}]);
  module.files = new Map([...contents.files, ...written]);
}

/** The answer, or else the error. */
function attempt(name, ...values) {
  try {
    return module.call(name, ...values);
  } catch (error) {
    if (error instanceof Refusal) return {error: error.message};
    throw error;
  }
}

/** Every input that no setting names gets the picture, or one of the page's own inputs. */
function addInputs(work, outline) {
  const isNamed = input => work.settings.some(([name]) => name.toLowerCase() === input.toLowerCase());
  const count = outline.inputs.filter(input => !isNamed(input)).length;
  const picture = work.picture;

  for (let i = 0; i < count; i++) {
    if (picture?.name) module.call('addSample', picture.name, picture.side);
    else if (picture) module.call('addInput', PICTURE_PATH, picture.side);
    else if (contents.inputs.length) module.call('addInput', contents.inputs[i] ?? contents.inputs[0], 0);
  }

  // A program without inputs has only the mesh to take its size from.
  if (outline.inputs.length === 0 && picture && !isNamed('mesh'))
    module.call('addSetting', 'mesh', String(picture.side));
}

function openProgram(work) {
  const {outline, error} = attempt('outline', work.program);
  if (error) return {error};

  module.call('beginRequest');
  for (const [name, value] of work.settings) module.call('addSetting', name, value);
  addInputs(work, outline);
  const frames = work.picture ? 0 : contents.frames;
  return {outline, ...attempt('openProgram', work.program, work.output, frames)};
}

function openLesson(work) {
  const isBuiltIn = typeof work.lesson === 'number';
  module.call('beginRequest');
  if (work.picture?.file) module.call('addInput', PICTURE_PATH, 0);
  return attempt('openLesson', isBuiltIn ? work.lesson : 0, isBuiltIn ? null : work.lesson);
}

const requests = {
  async start(message) {
    contents = message.contents;
    for (const [, file] of contents.files) file.samples &&= fromBase64(file.samples);
    await module.start(message.compiled);
    return module.call('catalogue');
  },

  /** If this fails, the run that was open stays so. */
  open({work}) {
    mount(work.texts);
    if (work.picture?.file) module.files.set(PICTURE_PATH, work.picture.file);
    return work.lesson === null ? openProgram(work) : openLesson(work);
  },

  /** A text's errors and warnings. */
  check({path, texts, settings}) {
    const mounted = module.files;
    mount(texts);
    module.call('beginRequest');
    for (const [name, value] of settings) module.call('addSetting', name, value);
    const answer = module.call('check', path);
    module.files = mounted;
    return answer;
  },

  /** Carries the commands out, lets some time pass, and then draws and describes the scene. */
  frame({commands, seconds, panels}) {
    for (const command of commands) module.call(...command);
    module.call('tick', seconds);

    const bitmaps = {};
    for (const [name, size] of Object.entries(panels))
      bitmaps[name] = module.canvas.paint(size, (width, height) =>
        module.call('draw', name, width, height, size.density));
    return {...module.call('describeMoment'), bitmaps};
  },

  async decode(photo) {
    return {picture: await decodePhoto(photo)};
  },

  call({command}) {
    return module.call(...command);
  },
};

onmessage = async ({data: message}) => {
  try {
    const answer = await requests[message.request](message);
    postMessage({id: message.id, answer}, Object.values(answer.bitmaps ?? {}));
  } catch (error) {
    const isFatal = !(error instanceof Refusal);
    postMessage({id: message.id, failure: module.complaint || error.message, isFatal});
  }
};
