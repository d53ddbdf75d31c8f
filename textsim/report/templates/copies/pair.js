// One pair side by side, with a band from each passage to its counterpart.

const MOST_UNDERLINED = 200_000; // characters in a pair's passages; more would take seconds to open
let shownPair = null; // its spans, their marks on each side, and which of them is chosen

const bareForms = new Map();

// A word without its case and punctuation.
function bare(word) {
  if (!bareForms.has(word)) bareForms.set(word, folded(word).replace(/[\p{P}\p{S}]/gu, ""));
  return bareForms.get(word);
}

const bareWords = (text) => wordsOf(text).map(({ word }) => bare(word));

// `text`, with the runs of words underlined that `isKept(word, before, after)` denies.
function underlined(text, isKept) {
  const words = wordsOf(text);
  const bared = words.map(({ word }) => bare(word));
  const changed = bared.map((word, at) => word !== "" && !isKept(word, bared[at - 1], bared[at + 1]));
  const pieces = new DocumentFragment();
  pieces.append(text.match(/^\s*/)[0]);
  for (let start = 0, end = 0; start < words.length; start = end) {
    while (changed[end] === changed[start]) end++;
    const run = words.slice(start, end).map(({ whole }) => whole).join("");
    if (changed[start]) pieces.append(make("u", {}, run.trimEnd()), run.slice(run.trimEnd().length));
    else pieces.append(run);
  }
  return pieces;
}

// A function that underlines, in a stretch of passage `at`, what its counterpart in `otherText` lacks.
function underliner(otherText, otherSpans) {
  const characters = Array.from(otherText);
  const counterparts = otherSpans.map((span) => bareWords(characters.slice(...span).join("")));
  const known = counterparts.map((words) => new Set(words));
  // A sentence that was moved may lie in another passage. There it takes two words in a row to count.
  const neighbours = new Set(counterparts.flatMap((words) => words.slice(1).map((word, at) => `${words[at]} ${word}`)));
  return (at, text) =>
    underlined(text, (word, before, after) => known[at].has(word) || neighbours.has(`${before} ${word}`) || neighbours.has(`${word} ${after}`));
}

// Fill one side, and return each passage's marks: the template or another passage may cut it up, or hide it.
function fillSide(side, numbers, share, spans, underlines) {
  const [heading, description, box] = byId(SIDES[side]).children;
  const content = underlines ? underliner(texts[numbers[1 - side]], spans.map((span) => span[1 - side])) : (_, text) => text;
  const marks = spans.map(() => []);
  const mark = (at, text) => {
    marks[at].push(labelledMark(at + 1, { onclick: () => chooseAt(at, side) }, content(at, text)));
    return marks[at].at(-1);
  };
  heading.textContent = nameOf(numbers[side]);
  description.textContent = `${percentText(share)} of this ${searched && side ? "source" : "text"} is in these passages`;
  box.replaceChildren(greyedText(numbers[side], spans.map((span) => span[side]), mark));
  return marks;
}

// Show a match with its own document on the left. With `at`, go to that passage of its pair.
function showPair(match, at) {
  byId("pair").hidden = !match;
  pairTable.mark(match?.pair);
  if (!match) return;
  const { pair, side, hue } = match;
  const sides = [side, 1 - side];
  const [own, other] = sides.map((each) => spansOn(pair, each));
  const unsorted = own.map((span, index) => [span, other[index]]);
  const spans = unsorted.toSorted((a, b) => a[0][0] - b[0][0]);
  const numbers = sides.map((each) => pair[SIDES[each]]);
  byId("pair").style.setProperty("--hue", hue);
  byId("steps").hidden = spans.length < 2;
  const underlines = own.reduce((sum, [start, end]) => sum + end - start, 0) <= MOST_UNDERLINED;
  byId("underlines").hidden = !underlines;
  shownPair = { spans, marks: [0, 1].map((each) => fillSide(each, numbers, pair.shares[sides[each]], spans, underlines)) };
  chooseAt(at === undefined ? 0 : spans.indexOf(unsorted[at]));
  if (at !== undefined) byId("pair").scrollIntoView({ block: "nearest" });
}

function chooseAt(at, clickedSide) {
  const { spans } = shownPair;
  shownPair.chosen = at;
  byId("passage-count").textContent = `passage ${numberText(at + 1)} of ${numberText(spans.length)}`;
  choosePassage(spans[at].flat(), clickedSide);
  drawLinks();
}

// The top and bottom of a passage, from the top of its box. One that others hide has their marks' extent.
function extent(side, at) {
  const box = textBox(side);
  const [start, end] = shownPair.spans[at][side];
  const marks = shownPair.marks[side];
  if (!marks[at].length) marks[at] = [...box.children].filter((mark) => mark.start < end && mark.end > start);
  const [first, last] = [marks[at][0], marks[at].at(-1)];
  return [first.offsetTop - box.scrollTop, last.offsetTop + last.offsetHeight - box.scrollTop];
}

function drawLinks() {
  const canvas = byId("links");
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!shownPair || !width) return;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = getComputedStyle(canvas).color;
  shownPair.spans.forEach((_, at) => {
    const [[leftTop, leftBottom], [rightTop, rightBottom]] = [extent(0, at), extent(1, at)];
    if ((leftBottom < 0 || leftTop > height) && (rightBottom < 0 || rightTop > height)) return;
    pen.globalAlpha = at === shownPair.chosen ? 0.7 : 0.25;
    pen.beginPath();
    pen.moveTo(0, leftTop);
    pen.bezierCurveTo(width / 2, leftTop, width / 2, rightTop, width, rightTop);
    pen.lineTo(width, rightBottom);
    pen.bezierCurveTo(width / 2, rightBottom, width / 2, leftBottom, 0, leftBottom);
    pen.fill();
  });
}

const stepPassage = (by) => chooseAt((shownPair.chosen + by + shownPair.spans.length) % shownPair.spans.length);
byId("previous").onclick = () => stepPassage(-1);
byId("next").onclick = () => stepPassage(1);
for (const side of [0, 1]) textBox(side).onscroll = drawLinks;
new ResizeObserver(drawLinks).observe(byId("links"));
