// The page as a whole. It holds the work, has it run whenever it changes, and tells the parts.
'use strict';

const PHOTO_SIDE = 48; // at which single PEs can still be made out
const SAVE_DELAY_MS = 300;

class App {
  /** @type {Work|null} */
  work = null;
  /** The latest work that is no lesson, which the user can come back to from one. */
  own = null;
  /** What the open lesson runs. */
  setup = null;
  /** The texts that lessons and kernels have given to edit, as they first were. */
  originals = {...STARTERS};
  /** To exercises, by their questions. */
  answers = {};
  simulator = new Simulator();
  tabs = new Tabs();

  async start() {
    const text = byId('contents').textContent;
    /** @type {Contents} but with the samples still in base 64, since only the worker reads those */
    this.contents = {work: null, files: [], inputs: [], frames: 0, cycles: 0, ...JSON.parse(text)};
    this.shelf = new Shelf(text);
    this.simulator.onLoss = reason => {
      this.stage?.open(null);
      showProblem(reason);
    };

    const catalogue = await this.simulator.load(this.contents);
    this.optionNames = catalogue.options.map(option => option.name);
    this.stage = new Stage(this.simulator, catalogue);
    this.editor = new Editor(this, catalogue);
    this.settings = new Settings(this, catalogue);
    this.offerLessons(catalogue.lessons);
    this.watchHeader();
    this.watchWindow();
    await this.resume(performance.getEntriesByType('navigation')[0]?.type !== 'navigate');
  }

  /**
   * A reload comes back to whatever was open. A new visit opens what its address stands for: the
   * link's work, the page's own or the lessons; unless the user has left a program there.
   */
  async resume(isReload) {
    const kept = this.shelf.load();
    this.own = kept?.own ?? this.own;
    this.answers = kept?.answers ?? this.answers;

    let isDamaged = false;
    const linked = await workOfLink().catch(() => void (isDamaged = true));
    const isLessonLink = Boolean(linked) && linked.lesson !== null;
    const hasLeftProgram = kept?.work.lesson === null && kept.isChanged;
    if (kept && (isReload || (hasLeftProgram && !isLessonLink))) {
      await this.open(kept.work, kept.isChanged ? null : this.contents.view);
      if (byId(`${kept.tab}-tab`)?.hidden === false) this.tabs.show(kept.tab);
    } else if (isLessonLink) {
      await this.open({...linked, texts: {...kept?.work.texts, ...linked.texts}});
    } else if (linked) {
      await this.open(kept?.own ?? linked);
    } else if (this.contents.work) {
      await this.open(newWork(this.contents.work), this.contents.view);
    } else {
      this.showLessons();
    }
    if (isDamaged) showProblem('This link is damaged: perhaps only a part of it was copied.');
  }

  offerLessons(lessons) {
    const card = (mark, {title, summary}, onclick) => element('li', {}, element('button', {onclick},
      element('span', {className: 'number'}, mark), element('strong', {}, title), element('span', {className: 'faint'}, summary ?? '')));
    const openLesson = lesson => {
      const picture = this.work?.picture?.isPhoto ? this.work.picture : null;
      this.tabs.show('program');
      this.open(newWork({lesson, picture, texts: this.texts}));
      byId('mesh').focus({preventScroll: true});
    };

    const cards = lessons.map((lesson, i) => card(i + 1, lesson, () => openLesson(i + 1)));
    if (this.contents.work) {
      const first = newWork(this.contents.work);
      const about = {title: this.contents.title, summary: 'What this page came with'};
      cards.unshift(card('★', about, () => this.open(first, this.contents.view)));
    }
    byId('lesson-cards').append(...cards);

    const begin = (program, tab) => () => {
      this.chooseProgram(program);
      this.showTab(tab);
    };
    byId('new-assembly').onclick = begin('mine.pxs', 'edit');
    byId('new-pipeline').onclick = begin('mine.pipe', 'edit');
    byId('try-kernel').onclick = begin('sobel', 'settings');
    byId('resume').onclick = () => this.open(this.own);
  }

  watchHeader() {
    byId('show-lessons').onclick = () => {
      if (this.work && !byId('lessons').hidden) this.showWorkbench();
      else this.showLessons(true);
    };
    byId('show-editor').onclick = () => {
      if (!this.work) this.chooseProgram('mine.pxs');
      this.showTab('edit');
    };
    byId('show-share').onclick = () => showSharing(this);
    byId('show-help').onclick = () => byId('help').showModal();
    for (const button of document.querySelectorAll('dialog .close')) button.onclick = () => button.closest('dialog').close();
    byId('present').onclick = () => this.present(!document.body.classList.contains('presenting'));
    byId('problem-close').onclick = () => showProblem(null);
    this.tabs.onChange = () => {
      this.stage.revealRows();
      this.keepSoon();
    };
  }

  watchWindow() {
    const hasFiles = event => event.dataTransfer.types.includes('Files');
    for (const name of ['dragenter', 'dragover']) addEventListener(name, event => hasFiles(event) && event.preventDefault());
    addEventListener('drop', event => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      if (event.dataTransfer.files.length) this.takeFile(event.dataTransfer.files[0]);
    });

    addEventListener('pagehide', () => this.keep());
    addEventListener('hashchange', () => this.resume(false));
    document.onfullscreenchange = () => document.fullscreenElement || this.present(false);
  }

  showMeshAlone(isOn) {
    document.body.classList.toggle('presenting', isOn);
    byId('present').setAttribute('aria-pressed', isOn);
  }

  /** A frame in another page may not be let fill the screen. It then fills itself. */
  present(isOn) {
    this.showMeshAlone(isOn);
    if (isOn) {
      document.documentElement.requestFullscreen?.().catch(() => {});
      byId('mesh').focus();
    } else if (document.fullscreenElement) {
      document.exitFullscreen();
    }
  }

  showLessons(takesFocus) {
    this.showPart('lessons', 'Lessons');
    setText('subtitle', '');
    byId('resume').hidden = !this.own;
    setText('resume', `Back to ${baseName(this.own?.program ?? '')}`);
    if (takesFocus) byId('lessons-heading').focus();
  }

  showWorkbench() {
    this.showPart('workbench', this.title);
    this.stage.redraw();
  }

  showPart(id, title) {
    for (const part of ['lessons', 'workbench']) byId(part).hidden = part !== id;
    for (const button of ['show-share', 'present']) byId(button).hidden = id === 'lessons';
    byId('menu').hidden = false;
    setText('title', title);
    document.title = `${title} · pixmesh`;
  }

  showTab(name) {
    this.present(false);
    this.showWorkbench();
    this.tabs.show(name);
    byId(`${name}-tab`).focus();
    byId('side').scrollIntoView({block: 'nearest'});
  }

  /** Makes this the work, and runs it. If that fails, the last good run stays in sight. */
  async open(work, view) {
    this.setWork(work, !view);
    this.setup = null;
    this.title = work.lesson === null ? baseName(work.program) : 'Lesson';
    showProblem(null);
    this.simulator.makeWay();
    if (!this.stage.run) this.stage.open(null);
    this.showWorkbench();
    this.showSource();

    const turn = this.lastOpening = Symbol();
    const {error, run, outline, setup} = await this.simulator.request('open', {work: workToRun(work, this.contents)});
    if (run) this.showRun(run, view);
    if (turn !== this.lastOpening) return;

    if (error) showProblem(this.stage.run ? `${error}\nThe last good run is still shown.` : error);
    if (setup) {
      this.setup = setup;
      if (setup.assembly !== null) this.originals[setup.program] = setup.assembly;
      this.showSource();
    }
    if (setup || run?.cRows.length) {
      this.title = setup ? run.title : baseName(run.sourceName);
      this.showWorkbench();
    }
    this.settings.show(this.editableWork(), outline);
    await this.editor.check(this.work === work ? run?.fault : null);
  }

  showRun(run, view) {
    this.stage.open(run);
    showExercises(run.exercises, this);
    this.tabs.offer('exercises', run.exercises.length > 0);
    this.tabs.offer('graph', run.nodes.length > 0);
    setText('notes', run.notes.join('\n').trim());

    if (!view) return;
    this.stage.send('setView', view.layer, view.zoom);
    if (view.pixel) this.stage.send('follow', ...view.pixel);
    if (view.showsOverwriter) this.stage.act('overwriter');
    this.stage.send('goToStep', view.step);
    if (view.panel === 'graph' && run.nodes.length) this.tabs.show('graph');
    if (view.panel === 'mesh' || view.panel === 'figure') this.showMeshAlone(true);
  }

  showSource() {
    const work = this.editableWork();
    this.editor.show(work.program, this.sourceOf(work)?.text, this.originalOf(work.program) !== undefined);
  }

  setWork(work, isChanged) {
    this.work = work;
    this.isChanged = isChanged;
    if (work.lesson === null && isChanged) this.own = work;
    this.keepSoon();
  }

  keepSoon() {
    this.isUnkept = true;
    clearTimeout(this.keeper);
    this.keeper = setTimeout(() => this.keep(), SAVE_DELAY_MS);
  }

  keep() {
    const {work, own, answers, isChanged} = this;
    if (work && this.isUnkept) this.shelf.save({work, own, answers, isChanged, tab: this.tabs.current});
    this.isUnkept = false;
  }

  answerTo(exercise) {
    return String(this.answers[hashOf(exercise.question)] ?? '');
  }

  keepAnswer(exercise, text) {
    this.answers[hashOf(exercise.question)] = text;
    this.keepSoon();
  }

  /** All that the user has written, which goes along from one work to the next. */
  get texts() {
    return (this.work ?? this.own)?.texts ?? {};
  }

  /** The work; but for a lesson, the program that it runs. */
  editableWork() {
    if (this.work?.lesson === null) return this.work;
    if (this.work && this.setup) return workOfLesson(this.work, this.setup);
    return newWork({picture: USUAL_PICTURE, texts: this.texts});
  }

  originalOf(path) {
    const file = this.contents.files.find(([other]) => other === path)?.[1];
    return file?.text ?? (Object.hasOwn(this.originals, path) ? this.originals[path] : undefined);
  }

  /** Null for a kernel. */
  sourceOf({program, texts}) {
    const text = Object.hasOwn(texts, program) ? texts[program] : this.originalOf(program);
    return text === undefined ? null : {path: program, text};
  }

  change(parts) {
    return this.open({...this.editableWork(), ...parts});
  }

  /** Keeps what is being typed, without running it. */
  write(text) {
    const work = this.editableWork();
    this.setWork({...work, texts: {...work.texts, [work.program]: text}}, true);
  }

  revert() {
    const {program, texts} = this.editableWork();
    this.change({texts: {...texts, [program]: this.originalOf(program)}});
  }

  /** The machine and the picture stay. `text` is for a program that is new to the page. */
  chooseProgram(program, text) {
    const work = this.editableWork();
    const texts = {...work.texts};
    const isInPage = this.contents.files.some(([path]) => path === program);
    if (text !== undefined) texts[program] = text;
    else if (!isInPage && Object.hasOwn(STARTERS, program)) texts[program] ??= STARTERS[program];

    const settings = work.settings.filter(([name]) => this.optionNames.includes(name.toLowerCase()));
    const ofThePage = this.contents.inputs.length ? null : USUAL_PICTURE;
    const picture = isCompiled(this.sourceOf({program, texts})) ? ofThePage : work.picture ?? ofThePage;
    return this.open(newWork({program, texts, settings, picture}));
  }

  async editListing() {
    if (!this.stage.run) return;
    const {name, text} = await this.simulator.call('printListing');
    this.originals[`${name}.pxs`] = text;
    await this.chooseProgram(`${name}.pxs`, text);
    byId('source').focus();
  }

  /** A lesson stays one, and shrinks the picture as it sees fit. */
  usePicture(picture) {
    if (!this.work) return this.open(newWork({program: 'sobel', picture}));
    if (isCompiled(this.sourceOf(this.editableWork())))
      throw new Error('This program was compiled from C for its own input, so it takes no other picture.');
    return this.open({...this.work, picture});
  }

  /** A program or a lesson, by its name; anything else is taken for a photograph. */
  async takeFile(file) {
    const isLesson = /\.lesson$/i.test(file.name);
    if (!isLesson && !isProgramFile(file.name)) {
      const side = this.work?.picture?.isPhoto ? this.work.picture.side : PHOTO_SIDE;
      return this.usePicture({file: await readPhoto(file, this.simulator), side, isPhoto: true});
    }

    if (file.size > LONGEST_TEXT) throw new Error(`${file.name} is too large: the limit is 1 MB.`);
    const text = await file.text();
    if (isLesson) return this.open(newWork({lesson: file.name, texts: {...this.texts, [file.name]: text}}));
    this.tabs.show('edit');
    return this.chooseProgram(file.name, text);
  }
}

/** Whatever goes wrong in the background is shown, and never only logged. */
addEventListener('unhandledrejection', event => {
  event.preventDefault();
  if (!(event.reason instanceof Dropped)) showProblem(event.reason.message);
});

const app = new App();
if (['WebAssembly', 'OffscreenCanvas', 'DecompressionStream'].every(name => name in window)) app.start();
else showProblem('This browser is too old for the page, which needs Chrome, Firefox or Safari of 2023 or later.');
