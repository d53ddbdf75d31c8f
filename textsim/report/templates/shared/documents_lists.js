// Long lists, sortable tables, and groups of documents.

const ROWS_AT_ONCE = 100;
const NAMES_IN_GROUP = 8;
const byName = new Intl.Collator("en", { numeric: true }).compare;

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

// A table of items to `choose` from. `columns` gives, by header, an item's sort value and its cell.
function sortableTable(id, items, columns, choose, firstKey) {
  const headers = [...byId(id).querySelectorAll("th")];
  const table = { shown: [], keeps: () => true, current: null };
  const makeRow = (item) => {
    const cells = headers.map(({ className, dataset }) => make("td", { className }, ...columns[dataset.key](item).cell));
    const row = Object.assign(choice("tr", () => choose(item), ...cells), { item });
    markCurrent(row, item === table.current);
    return row;
  };
  table.narrow = (keeps) => {
    Object.assign(table, { keeps, shown: items.filter(keeps) });
    fill(byId(id).tBodies[0], table.shown, makeRow);
  };
  table.mark = (item) => {
    table.current = item;
    for (const row of byId(id).tBodies[0].rows) markCurrent(row, row.item === item);
  };
  table.countText = () => numberText(table.shown.length) + (table.shown.length < items.length ? ` of ${numberText(items.length)}` : "");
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

function someNames(labels) {
  const list = labels.slice(0, NAMES_IN_GROUP).flatMap((label, at) => [at ? ", " : "", make("span", {}, label)]);
  return [...list, labels.length > NAMES_IN_GROUP ? ` and ${numberText(labels.length - NAMES_IN_GROUP)} more` : ""];
}

// A chosen group narrows the tables, through the `narrowTables` that each page defines.
let chosenGroup = null;
const inGroup = (number) => chosenGroup?.members.has(number) ?? true;

function chooseGroup(group) {
  chosenGroup = group;
  for (const row of byId("groups").children) markCurrent(row, row.group === group);
  narrowTables();
}

// A row in the list of groups. A second click on it shows all again.
function groupChoice(group, summary, labels, onChosen) {
  function toggle() {
    chooseGroup(group === chosenGroup ? null : group);
    if (chosenGroup) onChosen?.();
  }
  const row = choice("li", toggle, make("div", {}, counted(group.members.size, "document"), summary), ...someNames(labels));
  markCurrent(row, group === chosenGroup);
  return Object.assign(row, { group });
}

function showScope(element, hint) {
  const showAll = make("button", { type: "button", className: "link", onclick: () => chooseGroup(null) }, "Show all");
  element.replaceChildren(...(chosenGroup ? ["Only the chosen group's. ", showAll] : [hint]));
}
