// Choosing the program, its parameters, the picture and the machine. The fields are made from the
// same tables as the command's options, and the module judges what is typed into them.
'use strict';

class Settings {
  constructor(app, catalogue) {
    this.app = app;
    this.catalogue = catalogue;
    byId('program').onchange = event => app.chooseProgram(event.target.value);
    byId('wanted').onchange = event => app.change({output: event.target.value});
    byId('picture').onchange = event => this.choosePicture(event.target.value);
    byId('grey').onchange = event => app.usePicture({...this.picture, isGrey: event.target.checked});
    byId('photo').onchange = async event => {
      if (event.target.files.length) await app.takeFile(event.target.files[0]);
      event.target.value = '';
    };

    byId('side-length').max = LONGEST_SIDE;
    byId('side-length').onchange = ({target}) => {
      if (target.value && target.reportValidity()) app.change({picture: {...this.picture, side: target.valueAsNumber}});
    };
  }

  choosePicture(choice) {
    const side = this.picture?.side ?? USUAL_PICTURE.side;
    if (choice === 'page') this.app.change({picture: null});
    else if (choice === 'file') this.app.change({picture: this.lastFile});
    else this.app.change({picture: {name: choice.replace('name ', ''), side}});
  }

  /** `outline` has the program's parameters and outputs; it is absent if the program has an error. */
  show(work, outline) {
    const focused = document.activeElement?.id;
    this.showPrograms(work, outline);
    this.showPicture(work.picture);
    byId('picture').closest('fieldset').hidden = isCompiled(this.app.sourceOf(work));
    this.showFields('parameters', work, outline?.parameters ?? []);
    this.showFields('options', work, this.machineOptions(work));
    if (focused) byId(focused)?.focus();
  }

  showPrograms(work, outline) {
    const paths = [...this.app.contents.files.map(([path]) => path), ...Object.keys({...work.texts, ...STARTERS})];
    const files = [...new Set(paths.filter(isProgramFile))].map(path => new Option(baseName(path), path));
    const kernels = this.catalogue.kernels.map(({name, summary}) => new Option(`${name}: ${summary}`, name));
    byId('program').replaceChildren(
      element('optgroup', {label: 'To edit'}, ...files), element('optgroup', {label: 'Kernels'}, ...kernels));
    choose(byId('program'), work.program);

    const outputs = outline?.outputs ?? [];
    setChildren('wanted', outputs, name => new Option(name));
    choose(byId('wanted'), work.output ?? outputs[0] ?? '');
    byId('wanted').parentElement.hidden = outputs.length < 2;
  }

  showPicture(picture) {
    this.picture = picture;
    if (picture?.file) this.lastFile = picture;

    const choices = this.catalogue.pictures.map(name => new Option(name, `name ${name}`));
    if (this.lastFile) choices.unshift(new Option(this.lastFile.isPhoto ? 'your photograph' : "the lesson's", 'file'));
    if (!picture || this.app.contents.inputs.length) choices.unshift(new Option("this page's own", 'page'));
    byId('picture').replaceChildren(...choices);
    if (picture) byId('picture').value = picture.file ? 'file' : `name ${picture.name}`;

    byId('side-length').parentElement.hidden = !picture;
    byId('side-length').value = picture?.side ?? '';
    byId('grey').parentElement.hidden = !hasEightBitColour(picture?.file);
    byId('grey').checked = Boolean(picture?.isGrey);
  }

  /** The job's options, with the machines to choose among and the page's own limit. */
  machineOptions(work) {
    const described = this.app.contents.files.filter(([, file]) => file.isMachine).map(([path]) => path);
    const machines = [...this.catalogue.machines.map(machine => machine.name), ...described];
    const chosen = this.catalogue.machines.find(({name}) => name === (settingOf(work.settings, 'machine') || 'default'));
    const changes = {
      'machine': {choices: machines, summary: chosen?.summary ?? 'from a file'},
      'machine-set': {isRepeated: true, summary: 'figures to change, such as alu_bits=8 latency.alu=2'},
      'max-cycles': {summary: `stop a longer run; a program that you write gets ${grouped(cycleLimit(this.app.contents))}`},
    };
    return this.catalogue.options.map(option => ({...option, ...changes[option.name]}));
  }

  /** The fields are made anew only for other parameters, so that one is not lost while it is typed in. */
  showFields(id, work, parameters) {
    setChildren(id, parameters, parameter => element('label', {},
      element('span', {}, parameter.name), this.control(parameter), element('small', {}, parameter.summary ?? '')));

    for (const {name, fallback, isFlag, isRepeated, choices} of parameters) {
      const control = byId(`setting-${name}`);
      const value = settingOf(work.settings, name);
      if (isFlag) control.checked = /^(1|true|yes|on)$/i.test(value || fallback);
      else if (choices) choose(control, value || fallback || '');
      else if (isRepeated) control.value = work.settings.filter(isSetting(name)).map(setting => setting[1]).join(' ');
      else control.value = value;
    }
  }

  control({name, fallback, placeholder, isFlag, isRepeated, choices}) {
    const id = `setting-${name}`;
    const set = values => {
      const settings = withSetting(this.app.editableWork().settings, name, values.filter(Boolean));
      this.app.change({settings});
    };

    if (isFlag) return element('input', {id, type: 'checkbox', onchange: ({target}) => set([String(target.checked)])});
    if (choices) {
      const options = (fallback ? choices : ['', ...choices]).map(choice => new Option(choice));
      return element('select', {id, onchange: ({target}) => set([target.value])}, ...options);
    }

    const onchange = ({target}) => set(isRepeated ? target.value.split(/\s+/) : [target.value.trim()]);
    return element('input', {id, onchange, placeholder: fallback ?? placeholder ?? '', autocapitalize: 'off', spellcheck: false});
  }
}

/** Names on a command line may be in any letter case. */
function choose(select, value) {
  const options = [...select.options];
  const exact = options.findIndex(option => option.value === value);
  select.selectedIndex = exact >= 0 ? exact : options.findIndex(option => option.value.toLowerCase() === value.toLowerCase());
}
