"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Case, accents, runs of space and the shapes of quotes and dashes make no difference to a search.
function fold(text) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return plain.replace(/[‘’‚‛ʼ`]/g, "'").replace(/[“”„«»]/g, '"').replace(/[\p{Pd}−]/gu, "-").replace(/\s+/g, " ").trim();
}
