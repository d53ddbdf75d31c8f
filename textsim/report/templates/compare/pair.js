// One pair: its shared passages side by side, or its differences.

const NEAR_DUPLICATE = 70; // percent of both texts; such a pair opens on its differences
let current = null;
let chosenView = null; // once the reader has chosen one

// The longest passages come first, and win where two overlap.
function sharedText(pair, side) {
  const mark = (at, text, adjoins) => make("mark", { span: pair.spans[at], className: adjoins ? "adjoining" : "" }, text);
  return markedText(texts[pair[SIDES[side]]], spansOn(pair, side), mark);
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
  pairTable.mark(pair);
  byId("pair").hidden = false;
  byId("score").textContent = scoreText(pair.score);
  byId("same").hidden = !pair.identical;
  const badge = ([term, share]) => make("span", { className: "badge" }, make("b", {}, term), ` ${(100 * share).toFixed(1)}%`);
  const meaning = pair.meaning > 0 && pair.score > 0 && !pair.identical
    ? [make("span", { className: "badge good", title: "The embeddings' share of the score" }, `by meaning ${(100 * pair.meaning).toFixed(1)}%`)]
    : [];
  byId("terms").replaceChildren(...meaning, ...pair.terms.map(badge));
  showView();
  SIDES.forEach((id, side) => {
    const [heading, share, box] = byId(id).children;
    heading.textContent = labelOf(pair[id]);
    if (pair.shares) {
      share.textContent = `${pair.shares[side]}% of this text is shared`;
      box.replaceChildren(sharedText(pair, side));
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
