// A lesson's exercises. The module marks each answer against a run of the exercise's own program.
'use strict';

/** The control for an answer, and a function that reads it. */
function answerField({kind, hint, choices}) {
  if (kind === 'choice') {
    const buttons = choices.map((_, i) => element('input', {type: 'radio', name: 'choice', value: i + 1, required: true}));
    const field = element('fieldset', {'aria-label': 'Your answer'},
      ...buttons.map((button, i) => element('label', {}, button, choices[i])));
    return {field, read: () => buttons.find(button => button.checked).value};
  }

  const properties = {'placeholder': hint, 'required': true, 'spellcheck': false, 'aria-label': `Your answer: ${hint}`};
  const field = kind === 'program' ? element('textarea', {...properties, rows: 9, wrap: 'off'}) : element('input', properties);
  return {field, read: () => field.value};
}

function exerciseItem(exercise, number, app) {
  const {field, read} = answerField(exercise);
  const reply = element('p', {role: 'status'});
  const tell = (text, className) => Object.assign(reply, {textContent: text, className});

  const check = element('button', {className: 'primary'}, 'Check');
  onSubmit(check, async () => {
    const verdict = await app.simulator.call('markAnswer', number, read());
    tell(`${verdict.isRight ? '✓' : '✗'} ${verdict.reply}`, verdict.isRight ? 'right' : 'wrong');
  });
  const solve = async () => tell((await app.simulator.call('solveExercise', number)).solution, '');

  if (exercise.kind !== 'choice') {
    field.value = app.answerTo(exercise);
    field.oninput = () => app.keepAnswer(exercise, read());
  }
  return element('li', {}, element('form', {},
    element('p', {}, exercise.question),
    field,
    element('div', {className: 'row'},
      check,
      element('button', {type: 'button', onclick: solve}, 'Show the answer')),
    reply));
}

function showExercises(exercises, app) {
  setChildren('exercises', exercises, (exercise, number) => exerciseItem(exercise, number, app));
}
