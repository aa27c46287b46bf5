// Keeping work: in the browser's storage, and in a link. Within a notebook's frame the page may have
// neither storage nor an address, and all else must still work.
'use strict';

const WORK_VERSION = 1;
const LONGEST_LINK = 16000; // with a picture; one that would be longer goes without
const LONGEST_LINKED_JSON = 8 << 20;

function hashOf(text) {
  let hash = 0x811c9dc5; // FNV-1a
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** Each page has a record of its own, and so has each link to it: opening one loses nothing. */
class Shelf {
  constructor(contentsText) {
    this.page = hashOf(location.pathname + contentsText);
  }

  get key() {
    return `pixmesh ${this.page} ${hashOf(location.hash)}`;
  }

  /** @returns {{work: Work, own: Work|null, answers: object, isChanged: boolean, tab: string}|null} */
  load() {
    try {
      const record = fromJson(localStorage.getItem(this.key));
      if (record?.version !== WORK_VERSION) return null;
      const work = checkedWork(record.work);
      const own = record.isOwn ? work : record.own && checkedWork(record.own);
      return {answers: {}, ...record, work, own};
    } catch {
      return null;
    }
  }

  /** If there is no room for the pictures, the texts are still kept. */
  save({work, own, ...rest}) {
    const asItIs = kept => kept;
    const isOwn = own === work; // and so is kept only once
    for (const trim of [asItIs, withoutPictureFile]) {
      const record = {version: WORK_VERSION, work: trim(work), isOwn, own: own && !isOwn ? trim(own) : null, ...rest};
      try {
        localStorage.setItem(this.key, toJson(record));
        return;
      } catch {
        // It is full, or denied.
      }
    }
  }
}

function withoutPictureFile(work) {
  if (!work.picture?.file) return work;
  return {...work, picture: work.lesson === null ? {...USUAL_PICTURE, side: work.picture.side} : null};
}

/** The page's address without its fragment, or null if it has none of its own. */
function pageAddress() {
  return /^(https?|file):$/.test(location.protocol) ? location.href.split('#')[0] : null;
}

async function fragmentOf(work) {
  if (typeof work.lesson === 'number' && !work.picture) return `#lesson=${work.lesson}`;

  const json = toJson({version: WORK_VERSION, work});
  const packed = await transform(json, new CompressionStream('deflate'));
  return `#work=${toBase64(packed).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')}`;
}

/** Only the text that is run goes along, with any others that it names. */
async function linkTo(work) {
  const main = work.lesson ?? work.program;
  const isNeeded = ([path]) => path === main || work.texts[main]?.includes(baseName(path));
  const lean = {...work, texts: Object.fromEntries(Object.entries(work.texts).filter(isNeeded))};

  const whole = await fragmentOf(lean);
  const dropsPicture = whole.length > LONGEST_LINK && Boolean(work.picture?.file);
  const fragment = dropsPicture ? await fragmentOf(withoutPictureFile(lean)) : whole;
  return {link: pageAddress() + fragment, dropsPicture};
}

/** The work that the page's address holds, or null. Throws if that is damaged. */
async function workOfLink() {
  const [, kind, value] = location.hash.match(/^#(lesson|work)=(.*)$/) ?? [];
  if (kind === 'lesson') return checkedWork({lesson: Number(value)});
  if (!kind) return null;

  const packed = fromBase64(value.replaceAll('-', '+').replaceAll('_', '/'));
  const json = await transform(packed, new DecompressionStream('deflate'), LONGEST_LINKED_JSON);
  const record = fromJson(new TextDecoder().decode(json));
  if (record.version !== WORK_VERSION) throw new Error('it is of another version');
  return checkedWork(record.work);
}
