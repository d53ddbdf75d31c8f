const byId = (id) => document.getElementById(id);
const { names, texts, pairs, map, listed, all } = JSON.parse(byId("data").textContent);
const SIDES = ["left", "right"];
const scoreText = (score) => (score >= 1 ? 1 : Math.min(score, 0.9999)).toFixed(4);
const pairsText = (count) => `${count.toLocaleString("en")} pair${count === 1 ? "" : "s"}`;

// Documents' words only ever enter the page as text nodes.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// One pair, side by side

let current = null;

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
    pieces.append(owners[start] < 0 ? text : make("mark", { span: pair.spans[owners[start]], start, end }, text));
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

function show(pair, scroll = true) {
  current?.row.removeAttribute("aria-current");
  (current = pair).row.setAttribute("aria-current", "true");
  byId("pair").hidden = false;
  byId("score").textContent = scoreText(pair.score);
  const badge = ([term, share]) => make("span", { className: "badge" }, make("b", {}, term), ` ${(100 * share).toFixed(1)}%`);
  byId("terms").replaceChildren(...pair.terms.map(badge));
  SIDES.forEach((id, side) => {
    const [heading, box] = byId(id).children;
    heading.textContent = names[pair[id]];
    if (pair[id] in texts) box.replaceChildren(markedText(pair, side));
    box.scrollTop = 0;
    box.onclick = ({ target }) => target.span && choosePassage(target.span, side);
  });
  if (scroll) byId("pair").scrollIntoView({ block: "nearest" });
}

function step(by) {
  const shown = pairs.filter((pair) => !pair.row.hidden);
  if (shown.length) show(shown.at((shown.indexOf(current) + by) % shown.length));
}

byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);

// The list

const list = byId("pairs").tBodies[0];
for (const pair of pairs) {
  const cells = SIDES.map((side) => make("td", {}, names[pair[side]]));
  pair.row = make("tr", { tabIndex: 0 }, ...cells, make("td", { className: "number" }, scoreText(pair.score)));
  pair.row.onclick = () => show(pair);
  pair.row.onkeydown = ({ key }) => key === "Enter" && show(pair);
  list.append(pair.row);
}

const headers = byId("pairs").querySelectorAll("th");
const byName = new Intl.Collator("en", { numeric: true }).compare;
for (const header of headers) {
  header.onclick = () => {
    const key = header.dataset.key;
    const sorted = header.getAttribute("aria-sort");
    const sign = (sorted ? sorted === "descending" : key !== "score") ? 1 : -1;
    pairs.sort((a, b) => sign * (key === "score" ? a.score - b.score : byName(names[a[key]], names[b[key]])));
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    list.append(...pairs.map((pair) => pair.row));
  };
}

// The histogram, and the threshold

const heights = all ?? listed;
const bars = heights.map((count, bin) => {
  const percent = (part, whole) => `height: ${(100 * Math.log1p(part)) / Math.log1p(whole || 1)}%`;
  const inner = make("div", { style: percent(listed[bin], count) });
  const title = `${(bin / 100).toFixed(2)}: ${pairsText(count)}`;
  return make("div", { style: percent(count, Math.max(...heights)), title }, inner);
});
byId("bars").append(...bars);

function applyThreshold() {
  const least = byId("least").valueAsNumber;
  const reaching = (counts) => counts.slice(least).reduce((sum, count) => sum + count);
  bars.forEach((bar, bin) => bar.classList.toggle("under", bin < least));
  for (const pair of pairs) pair.row.hidden = pair.score < least / 100;
  const outcome = all ? `gives ${pairsText(reaching(all))}` : `keeps ${pairsText(reaching(listed))} of those found`;
  byId("kept").replaceChildren(make("code", {}, `--threshold ${(least / 100).toFixed(2)}`), ` ${outcome}.`);
}

byId("least").value = Math.max(listed.findIndex(Boolean), 0);
byId("least").oninput = applyThreshold;
applyThreshold();

// The heat map

const canvas = byId("map");
Object.assign(canvas, { width: map.columns.length, height: map.rows.length, hidden: !map.rows.length });
canvas.style.aspectRatio = Math.min(Math.max(canvas.width / canvas.height, 1), 8);

function drawMap() {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = getComputedStyle(canvas).color;
  map.cells.forEach((row, y) =>
    row.forEach((score, x) => {
      pen.globalAlpha = score;
      pen.fillRect(x, y, 1, 1);
    }),
  );
}

function cellAt({ offsetX, offsetY }) {
  const place = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
  const [x, y] = [place(offsetX / canvas.clientWidth, canvas.width), place(offsetY / canvas.clientHeight, canvas.height)];
  const [a, b] = [map.rows[y], map.columns[x]];
  const pair = pairs.find(({ left, right }) => (left === a && right === b) || (left === b && right === a));
  const score = map.cells[y][x];
  return { pair, text: `${pair || score ? scoreText(score) : "No match"}: ${names[a]} and ${names[b]}` };
}

canvas.onmousemove = (event) => {
  const { pair, text } = cellAt(event);
  byId("cell").textContent = text;
  canvas.style.cursor = pair ? "pointer" : "";
};
canvas.onclick = (event) => cellAt(event).pair && show(cellAt(event).pair);
matchMedia("(prefers-color-scheme: dark)").onchange = drawMap;
drawMap();

if (pairs.length) show(pairs[0], false);
