// The groups, the pairs and the documents, and what narrows them.

const identicalBadge = () => make("span", { className: "badge good", title: "Equal but for white space" }, "identical");

const scoreColumn = ({ score, identical }) => ({ value: score + identical, cell: [identical ? identicalBadge() : scoreText(score)] });

const pairTable = sortableTable(
  "pairs",
  [...pairs],
  {
    left: (pair) => nameColumn(pair.left),
    right: (pair) => nameColumn(pair.right),
    shared: ({ shares }) => ({ value: Math.max(...shares), cell: [`${shares[0]}% · ${shares[1]}%`] }),
    score: scoreColumn,
  },
  show,
  "score",
);

const bestPairs = new Map();
for (const pair of pairs) {
  for (const number of [pair.left, pair.right]) {
    if (!bestPairs.has(number) && (!searched || newOnes.has(number))) bestPairs.set(number, pair);
  }
}
const documentTable = sortableTable(
  "documents",
  [...bestPairs.keys()],
  {
    name: nameColumn,
    match: (number) => nameColumn(bestPairs.get(number)[bestPairs.get(number).left === number ? "right" : "left"]),
    shared: (number) => ({
      value: shares[number],
      cell: [make("meter", { max: 100, value: shares[number] }), make("span", {}, `${shares[number]}%`)],
    }),
    score: (number) => scoreColumn(bestPairs.get(number)),
  },
  (number) => show(bestPairs.get(number)),
  "shared",
);

// Sets of identical documents come first, and may be part of a wider group too.
function findGroups() {
  const copies = connected(pairs.filter(({ identical }) => identical));
  const linked = connected(pairs.filter(({ score }) => score >= byId("link").valueAsNumber));
  const wider = linked.filter(({ weakest }) => !weakest.identical);
  return [...copies, ...wider.sort((a, b) => b.weakest.score - a.weakest.score)];
}

function groupRow(group, passes) {
  const { links, members, weakest } = group;
  const range = [...new Set([weakest, links[0]].map(({ score }) => scoreText(score)))].join(" to ");
  const labels = [...members].sort((a, b) => passes(b) - passes(a)).map(labelOf);
  return groupChoice(group, weakest.identical ? identicalBadge() : make("span", {}, range), labels);
}

function narrowGroups() {
  const passes = nameFilter();
  const shown = findGroups().filter(({ members }) => [...members].some(passes));
  chosenGroup = null;
  fill(byId("groups"), shown, (group) => groupRow(group, passes));
  byId("group-count").textContent = shown.length ? numberText(shown.length) : "none";
}

function narrowTables() {
  const passes = nameFilter();
  const least = byId("least").valueAsNumber / 100;
  pairTable.narrow(({ left, right, score }) => score >= least && inGroup(left) && inGroup(right) && (passes(left) || passes(right)));
  documentTable.narrow((number) => bestPairs.get(number).score >= least && inGroup(number) && passes(number));
  byId("pair-count").textContent = pairTable.countText();
  byId("document-count").textContent = documentTable.countText();
  showScope(byId("pair-scope"), "Click one to read it below.");
  if (pairTable.shown.length && !pairTable.shown.includes(current)) show(pairTable.shown[0], false);
  byId("pair").hidden = !pairTable.shown.length;
}

function step(by) {
  const { shown } = pairTable;
  if (shown.length) show(shown.at((shown.indexOf(current) + by) % shown.length));
}

function narrowAll() {
  narrowGroups();
  narrowTables();
}

byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("filter").addEventListener("input", narrowAll);
byId("link").oninput = narrowAll;
narrowGroups();
