// One pair: its shared passages side by side, or its differences.

const NEAR_DUPLICATE = 70; // percent of both texts; such a pair opens on its differences
let current = null;
let chosenView = null; // once the reader has chosen one

function markedText(pair, side) {
  const characters = Array.from(texts[pair[SIDES[side]]]); // spans count code points
  const owners = new Int32Array(characters.length).fill(-1);
  // The longest passages come first, and win where two overlap.
  for (let number = pair.spans.length - 1; number >= 0; number--) {
    owners.fill(number, pair.spans[number][2 * side], pair.spans[number][2 * side + 1]);
  }
  const pieces = new DocumentFragment();
  for (let start = 0, end = 0; start < owners.length; start = end) {
    while (owners[end] === owners[start]) end++;
    const text = characters.slice(start, end).join("");
    const span = pair.spans[owners[start]];
    const className = owners[start - 1] >= 0 ? "adjoining" : "";
    pieces.append(span ? make("mark", { span, start, end, className }, text) : text);
  }
  return pieces;
}

function choosePassage(span, clickedSide) {
  SIDES.forEach((id, side) => {
    const box = byId(id).querySelector(".text");
    for (const mark of box.children) {
      mark.classList.toggle("chosen", mark.start < span[2 * side + 1] && mark.end > span[2 * side]);
    }
    if (side !== clickedSide) box.scrollTop = box.querySelector(".chosen").offsetTop - box.clientHeight / 3;
  });
}

function showDifferences(pair) {
  const found = markedDifferences(texts[pair.left], texts[pair.right]);
  const only = (tag, side) => make(tag, {}, `only in ${labelOf(pair[side])}`);
  const summary = !found
    ? [`The texts differ in more than ${counted(MOST_EDITS, "word")}; see their shared passages.`]
    : found.places
      ? [`${counted(found.places, "difference")}: `, only("del", "left"), " ", only("ins", "right")]
      : [`${labelOf(pair.left)} and ${labelOf(pair.right)} differ in no word.`];
  byId("changes").replaceChildren(...summary);
  byId("diff").replaceChildren(found?.pieces ?? "");
  Object.assign(byId("diff"), { hidden: !found, scrollTop: 0 });
}

function showView() {
  const isNear = !current.identical && Math.min(...(current.shares ?? [0])) >= NEAR_DUPLICATE;
  const view = chosenView ?? (isNear ? "differences" : "passages");
  for (const id of ["passages", "differences"]) {
    byId(id).hidden = id !== view;
    byId(`show-${id}`).setAttribute("aria-pressed", id === view);
  }
  if (view === "differences") showDifferences(current);
}

function show(pair, scroll = true) {
  current = pair;
  for (const row of byId("pairs").tBodies[0].rows) markCurrent(row, row.pair === pair);
  byId("pair").hidden = false;
  byId("score").textContent = scoreText(pair.score);
  byId("same").hidden = !pair.identical;
  const badge = ([term, share]) => make("span", { className: "badge" }, make("b", {}, term), ` ${(100 * share).toFixed(1)}%`);
  byId("terms").replaceChildren(...pair.terms.map(badge));
  showView();
  SIDES.forEach((id, side) => {
    const [heading, share, box] = byId(id).children;
    heading.textContent = labelOf(pair[id]);
    if (pair.shares) {
      share.textContent = `${pair.shares[side]}% of this text is shared`;
      box.replaceChildren(markedText(pair, side));
    }
    box.scrollTop = 0;
    box.onclick = ({ target }) => target.span && choosePassage(target.span, side);
  });
  if (scroll) byId("pair").scrollIntoView({ block: "nearest" });
}

for (const view of ["passages", "differences"]) {
  byId(`show-${view}`).onclick = () => {
    chosenView = view;
    showView();
  };
}
