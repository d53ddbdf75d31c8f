// The page's data, and what all its parts share.

const byId = (id) => document.getElementById(id);
const { names, texts, shares, pairs, searched, wordPattern, map, listed, all } = JSON.parse(byId("data").textContent);
const SIDES = ["left", "right"];
const scoreText = (score) => (score >= 1 ? 1 : Math.min(score, 0.9999)).toFixed(4);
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
// A new document may have an old one's name.
const newOnes = new Set(searched ? pairs.map(({ left }) => left) : []);
const labelOf = (number) => nameOf(number) + (newOnes.has(number) ? " (new)" : "");

const folded = (text) => text.normalize("NFC").toLowerCase();

// Whether a document passes the filter, into which its whole path may be pasted.
function nameFilter() {
  const typed = folded(byId("filter").value.trim());
  const wanted = typed.startsWith(folded(folder)) ? typed.slice(folded(folder).length) : typed;
  return (number) => !wanted || folded(nameOf(number)).includes(wanted);
}
