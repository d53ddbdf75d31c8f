// The data of a page about documents, and what all its parts share.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { names, texts, pairs, searched, wordPattern } = data;
const SIDES = ["left", "right"];
const numberText = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

// Documents' words only ever enter the page as text nodes.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const markCurrent = (element, isCurrent) => (element.ariaCurrent = isCurrent ? "true" : null);

// The folder that all names start with is shown once.
const folder = Object.values(names)
  .reduce((shared, name) => {
    while (!name.startsWith(shared)) shared = shared.slice(0, -1);
    return shared;
  }, Object.values(names)[0] ?? "")
  .replace(/[^/\\]*$/, "");
const nameOf = (number) => names[number].slice(folder.length) || names[number];
byId("folder").textContent = folder && `All are in ${folder}`;

const folded = (text) => text.normalize("NFC").toLowerCase();

// Whether a document passes the filter, into which its whole path may be pasted.
function nameFilter() {
  const typed = folded(byId("filter").value.trim());
  const wanted = typed.startsWith(folded(folder)) ? typed.slice(folded(folder).length) : typed;
  return (number) => !wanted || folded(nameOf(number)).includes(wanted);
}
