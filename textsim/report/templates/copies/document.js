// One document, with its passages coloured by source.

const { ranked, templates } = data;
const HUES = [85, 240, 350, 150, 300, 40, 195, 120]; // neighbours differ most
const percentText = (share) => (share > 0 && share < 1 ? "<1%" : `${share === 100 ? 100 : Math.min(Math.round(share), 99)}%`);

// By document, its pairs as it sees them: `side` is its own. Those that cover most of it come first.
const matchesOf = new Map(Object.keys(names).map((number) => [Number(number), []]));
for (const pair of pairs) {
  for (const side of searched ? [0] : [0, 1]) {
    matchesOf.get(pair[SIDES[side]]).push({ pair, side, other: pair[SIDES[1 - side]], share: pair.shares[side] });
  }
}
for (const matches of matchesOf.values()) {
  matches.sort((a, b) => b.share - a.share);
  matches.forEach((match, place) => Object.assign(match, { label: place + 1, hue: HUES[place % HUES.length] }));
}

// A text whose template is greyed, even within a passage. `mark` is as in `markedText`.
function greyedText(number, spans, mark) {
  const greyed = templates[number];
  const grey = (text) => make("span", { className: "template", title: "Template" }, text);
  return markedText(texts[number], [...greyed, ...spans], (at, text) => (at < greyed.length ? grey(text) : mark(at - greyed.length, text)));
}

// The label is drawn by the style, so that it is not copied with the text.
function labelledMark(label, properties, ...children) {
  const mark = make("mark", properties, ...children);
  mark.dataset.label = label;
  return mark;
}

// Where passages overlap, the first of the matches wins.
function paintDocument(number, matches) {
  const passages = matches.flatMap((match) => spansOn(match.pair, match.side).map((span, at) => ({ match, span, at })));
  const mark = (index, text) => {
    if (!text.trim()) return make("span", {}, text); // left between two passages of an earlier source
    const { match, at } = passages[index];
    const onclick = () => getSelection().isCollapsed && showPair(match, at);
    return labelledMark(match.label, { style: `--hue: ${match.hue}`, title: nameOf(match.other), onclick }, text);
  };
  const box = byId("document").querySelector(".text");
  box.hidden = !matches.length;
  box.replaceChildren(matches.length ? greyedText(number, passages.map(({ span }) => span), mark) : "");
  return box;
}

function describeDocument({ number, share, partners }) {
  if (!partners) return "No copied passage.";
  const held = matchesOf.get(number).length;
  const where = searched ? `is in ${counted(partners, "source")}` : `is also in ${counted(partners, "other document")}`;
  const cut = held < partners ? `, of which this page holds ${held ? numberText(held) : "none"}` : "";
  return `${percentText(share)} of this text ${where}${cut}.${held ? " Click a passage to compare." : ""}`;
}

function showDocument(entry) {
  const matches = matchesOf.get(entry.number);
  let alone = null; // the source whose passages alone are shown
  function paint() {
    const box = paintDocument(entry.number, alone ? [alone] : matches);
    box.scrollTop = (box.querySelector("mark")?.offsetTop ?? 0) - box.clientHeight / 3;
    for (const row of byId("sources").children) markCurrent(row, row.match === alone);
    showPair(alone ?? matches[0]);
  }
  function sourceRow(match) {
    const choose = () => {
      alone = match === alone ? null : match;
      paint();
    };
    const open = (event) => {
      event.stopPropagation();
      showPair(match, 0);
    };
    const row = choice(
      "li",
      choose,
      make("b", { className: "key", style: `--hue: ${match.hue}` }, match.label),
      make("span", {}, nameOf(match.other)),
      make("span", { className: "number" }, percentText(match.share)),
      make("button", { type: "button", className: "link", onclick: open }, "Side by side"),
    );
    return Object.assign(row, { match, title: "Show only its passages" });
  }
  documentTable.mark(entry);
  const [heading, description] = byId("document").children;
  heading.textContent = nameOf(entry.number);
  description.textContent = describeDocument(entry);
  fill(byId("sources"), matches, sourceRow);
  byId("sources").parentElement.scrollTop = 0;
  paint();
}
