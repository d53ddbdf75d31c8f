// The documents, the groups and the pairs, and what narrows them.

const largest = (pair) => Math.max(...pair.shares);
const listedPairs = pairs.filter(({ repeat }) => !repeat);

function mainMatchColumn({ number, partners }) {
  const [first] = matchesOf.get(number);
  const others = partners > 1 ? [" ", make("span", { className: "muted others" }, `+${numberText(partners - 1)}`)] : [];
  return first ? { value: nameOf(first.other), cell: [nameOf(first.other), ...others] } : { value: "", cell: [] };
}

const documentTable = sortableTable(
  "documents",
  ranked,
  {
    name: ({ number }) => nameColumn(number),
    match: mainMatchColumn,
    share: ({ share }) => ({ value: share, cell: [make("meter", { max: 100, value: share }), make("span", {}, percentText(share))] }),
  },
  (entry) => {
    showDocument(entry);
    byId("document").scrollIntoView({ block: "nearest" });
  },
  "share",
);

const pairTable = sortableTable(
  "pairs",
  [...listedPairs],
  {
    left: (pair) => nameColumn(pair.left),
    right: (pair) => nameColumn(pair.right),
    passages: ({ spans }) => ({ value: spans.length, cell: [numberText(spans.length)] }),
    shares: (pair) => ({ value: largest(pair), cell: [pair.shares.map(percentText).join(" · ")] }),
  },
  (pair) => showPair(matchesOf.get(pair.left).find((match) => match.pair === pair), 0),
  "shares",
);

function groupRow(group, passes) {
  const { links, members, weakest } = group;
  const range = [...new Set([weakest, links[0]].map((pair) => percentText(largest(pair))))].join(" to ");
  // What most of the others match is likely their source.
  const degrees = Map.groupBy(links.flatMap(({ left, right }) => [left, right]), (number) => number);
  const inOrder = [...members].sort((a, b) => passes(b) - passes(a) || degrees.get(b).length - degrees.get(a).length);
  return groupChoice(group, make("span", {}, range), inOrder.map(nameOf), () => byId("answer").scrollIntoView());
}

function narrowTables() {
  const passes = nameFilter();
  // A source has no row of its own, so its name finds those that copied from it.
  const isWanted = (number) => passes(number) || (searched && matchesOf.get(number).some(({ other }) => passes(other)));
  documentTable.narrow(({ number }) => inGroup(number) && isWanted(number));
  pairTable.narrow(({ left, right }) => inGroup(left) && inGroup(right) && (passes(left) || passes(right)));
  byId("document-count").textContent = documentTable.countText();
  byId("pair-count").textContent = pairTable.countText();
  const hint = searched ? "Click one to read it." : "Click one to read it. The texts cannot tell who wrote first.";
  showScope(byId("scope"), hint);
  const { shown, current } = documentTable;
  if (shown.length && !shown.includes(current)) showDocument(shown[0]);
}

function narrowAll() {
  const passes = nameFilter();
  const groups = connected(listedPairs.filter((pair) => largest(pair) >= byId("link").valueAsNumber));
  const shown = groups.filter(({ members }) => [...members].some(passes));
  chosenGroup = null;
  fill(byId("groups"), shown, (group) => groupRow(group, passes));
  byId("group-count").textContent = shown.length ? numberText(shown.length) : "none";
  narrowTables();
}

byId("filter").oninput = byId("link").oninput = narrowAll;
narrowAll();
