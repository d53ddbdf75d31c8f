// Texts with marked passages. A pair's spans are [left start, left end, right start, right end], in code points.

const wordsOf = (text) => Array.from(text.matchAll(new RegExp(wordPattern, "gu")), ([whole, word]) => ({ whole, word: word.normalize("NFC") }));

const spansOn = (pair, side) => pair.spans.map((span) => span.slice(2 * side, 2 * side + 2));

// For each of `length` characters, the position of the first of `spans` that covers it, or -1.
function ownersOf(length, spans) {
  const owners = new Int32Array(length).fill(-1);
  for (let at = spans.length - 1; at >= 0; at--) owners.fill(at, spans[at][0], spans[at][1]);
  return owners;
}

// `mark(at, text, adjoins)` makes the element for a stretch of `spans[at]`, which may adjoin another's.
function markedText(text, spans, mark) {
  const characters = Array.from(text);
  const owners = ownersOf(characters.length, spans);
  const pieces = new DocumentFragment();
  for (let start = 0, end = 0; start < owners.length; start = end) {
    while (owners[end] === owners[start]) end++;
    const piece = characters.slice(start, end).join("");
    pieces.append(owners[start] < 0 ? piece : Object.assign(mark(owners[start], piece, owners[start - 1] >= 0), { start, end }));
  }
  return pieces;
}

const textBox = (side) => byId(SIDES[side]).querySelector(".text");

// Pick out a passage on both sides, and scroll to it where it was not clicked.
function choosePassage(span, clickedSide) {
  for (const side of [0, 1]) {
    const box = textBox(side);
    for (const mark of box.children) {
      mark.classList.toggle("chosen", mark.start < span[2 * side + 1] && mark.end > span[2 * side]);
    }
    if (side !== clickedSide) box.scrollTop = box.querySelector(".chosen").offsetTop - box.clientHeight / 3;
  }
}
