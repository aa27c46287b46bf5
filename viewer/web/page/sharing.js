// The dialog that offers the work as a link, and its program as a file.
'use strict';

function describeLink(work, dropsPicture) {
  const notes = ['The link holds the program and its settings. Nothing is sent anywhere.'];
  if (dropsPicture) notes.push('Your picture is too large for a link, so another takes its place.');
  else if (work.picture?.isPhoto) notes.push('It holds your photograph too, as small as the mesh has it.');
  if (location.protocol === 'file:')
    notes.push('This page is a file, so others need their own copy, and add all from the # on to its address.');
  return notes.join(' ');
}

async function showSharing(app) {
  const {work} = app;
  const source = app.sourceOf(app.editableWork());
  const hasAddress = pageAddress() !== null;
  byId('link').hidden = byId('copy').hidden = !hasAddress;
  byId('save-source').hidden = !source;
  byId('save-source').onclick = () => download(baseName(source.path), new Blob([source.text]));
  setText('copied', '');

  if (hasAddress) {
    const {link, dropsPicture} = await linkTo(await withSmallPhoto(app));
    byId('link').value = link;
    setText('share-note', describeLink(work, dropsPicture));
  } else {
    setText('share-note', 'Within another page, this one has no address to link to.');
  }
  byId('share').showModal();
  byId('link').select();
}

/** A link carries only as much of a photograph as the run uses. */
async function withSmallPhoto({work, stage, simulator}) {
  if (!work.picture?.isPhoto || !stage.run) return work;
  const {picture} = await simulator.call('firstInput');
  return picture ? {...work, picture: {...work.picture, file: picture}} : work;
}

byId('copy').onclick = async () => {
  byId('link').select();
  try {
    await navigator.clipboard.writeText(byId('link').value);
    setText('copied', 'Copied.');
  } catch {
    setText('copied', 'The link is selected: copy it from there.');
  }
};
