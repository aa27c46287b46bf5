// Bytes as text, and compressed.
'use strict';

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

function toBase64(bytes) {
  const CHUNK = 8192; // a call takes only so many arguments
  let characters = '';
  for (let i = 0; i < bytes.length; i += CHUNK)
    characters += String.fromCharCode(...bytes.subarray(i, i + CHUNK));
  return btoa(characters);
}

/** JSON in which a picture's `samples` are in base 64. */
function toJson(value) {
  return JSON.stringify(value, (key, member) => key === 'samples' ? toBase64(member) : member);
}

function fromJson(text) {
  return JSON.parse(text, (key, member) => key === 'samples' ? fromBase64(member) : member);
}

/** Through a CompressionStream or its opposite. Throws if over `limit` bytes come out. */
async function transform(bytes, stream, limit = Infinity) {
  const reader = new Blob([bytes]).stream().pipeThrough(stream).getReader();
  const chunks = [];
  for (let length = 0, next; !(next = await reader.read()).done;) {
    length += next.value.length;
    if (length > limit) throw new Error('it is too long');
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}
