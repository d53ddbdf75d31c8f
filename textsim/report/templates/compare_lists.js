// The groups, the pairs and the documents, and what narrows them.

const ROWS_AT_ONCE = 100;
const NAMES_IN_GROUP = 8;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const identicalBadge = () => make("span", { className: "badge good", title: "Equal but for white space" }, "identical");
let chosenGroup = null;

// Fill a list a part at a time: thousands of rows would make every keystroke in the filter slow.
function fill(list, items, makeRow) {
  const more = list.closest(".scrolling").querySelector(".more");
  more.onclick = () => {
    const start = list.children.length;
    list.append(...items.slice(start, start + Math.max(ROWS_AT_ONCE, start)).map(makeRow));
    const left = items.length - list.children.length;
    Object.assign(more, { hidden: !left, textContent: `Show more (${numberText(left)} left)` });
  };
  list.replaceChildren();
  more.onclick();
}

function choice(tag, choose, ...children) {
  const onkeydown = ({ key, target, currentTarget }) => key === "Enter" && target === currentTarget && choose();
  return make(tag, { className: "choice", tabIndex: 0, onclick: choose, onkeydown }, ...children);
}

// A table of items that each stand for a pair. `columns` gives, by header, an item's sort value and its cell.
function sortableTable(id, items, columns, pairOf, firstKey) {
  const headers = [...byId(id).querySelectorAll("th")];
  const table = { shown: [], keeps: () => true };
  const makeRow = (item) => {
    const cells = headers.map(({ className, dataset }) => make("td", { className }, ...columns[dataset.key](item).cell));
    const row = Object.assign(choice("tr", () => show(pairOf(item)), ...cells), { pair: item });
    markCurrent(row, item === current);
    return row;
  };
  table.narrow = (keeps) => {
    Object.assign(table, { keeps, shown: items.filter(keeps) });
    fill(byId(id).tBodies[0], table.shown, makeRow);
  };
  function sortBy(header) {
    const sorted = header.getAttribute("aria-sort");
    const isNumber = header.className === "number";
    const sign = (sorted ? sorted === "descending" : !isNumber) ? 1 : -1;
    const values = new Map(items.map((item) => [item, columns[header.dataset.key](item).value]));
    items.sort((a, b) => sign * (isNumber ? values.get(a) - values.get(b) : byName(values.get(a), values.get(b))));
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    table.narrow(table.keeps);
  }
  for (const header of headers) header.onclick = () => sortBy(header);
  sortBy(headers.find(({ dataset }) => dataset.key === firstKey) ?? headers.at(-1));
  return table;
}

const nameColumn = (number) => ({ value: nameOf(number), cell: [nameOf(number)] });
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
  (pair) => pair,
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
  (number) => bestPairs.get(number),
  "shared",
);

// The sets of documents that `links` connect, each with its links in their order.
function connected(links) {
  const parents = new Map();
  function root(number) {
    let top = number;
    while (parents.has(top)) top = parents.get(top);
    if (top !== number) parents.set(number, top);
    return top;
  }
  for (const { left, right } of links) if (root(left) !== root(right)) parents.set(root(right), root(left));
  return [...Map.groupBy(links, ({ left }) => root(left)).values()].map((own) => ({
    links: own,
    members: new Set(own.flatMap(({ left, right }) => [left, right])),
    weakest: own.at(-1),
  }));
}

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
  const named = [...members].sort((a, b) => passes(b) - passes(a)).slice(0, NAMES_IN_GROUP);
  const list = named.flatMap((number, at) => [at ? ", " : "", make("span", {}, labelOf(number))]);
  const others = members.size - named.length;
  const row = choice(
    "li",
    () => chooseGroup(group === chosenGroup ? null : group),
    make("div", {}, counted(members.size, "document"), weakest.identical ? identicalBadge() : make("span", {}, range)),
    ...list,
    others ? ` and ${numberText(others)} more` : "",
  );
  markCurrent(row, group === chosenGroup);
  return Object.assign(row, { group });
}

function chooseGroup(group) {
  chosenGroup = group;
  for (const row of byId("groups").children) markCurrent(row, row.group === group);
  narrowTables();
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
  const inGroup = (number) => chosenGroup?.members.has(number) ?? true;
  pairTable.narrow(({ left, right, score }) => score >= least && inGroup(left) && inGroup(right) && (passes(left) || passes(right)));
  documentTable.narrow((number) => bestPairs.get(number).score >= least && inGroup(number) && passes(number));
  const countText = ({ shown }, total) => numberText(shown.length) + (shown.length < total ? ` of ${numberText(total)}` : "");
  byId("pair-count").textContent = countText(pairTable, pairs.length);
  byId("document-count").textContent = countText(documentTable, bestPairs.size);
  const showAll = make("button", { type: "button", className: "link", onclick: () => chooseGroup(null) }, "Show all");
  byId("pair-scope").replaceChildren(...(chosenGroup ? ["Only the chosen group's. ", showAll] : ["Click one to read it below."]));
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
byId("folder").textContent = folder && `All are in ${folder}`;
narrowGroups();
