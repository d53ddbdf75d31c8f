// The histogram, and the threshold

const heights = all ?? listed;
const highest = Math.max(...heights);
const percent = (part, whole) => `${(100 * Math.log1p(part)) / Math.log1p(whole || 1)}%`;
const bars = heights.map((count, bin) => {
  const inner = make("div", { style: `height: ${percent(listed[bin], count)}` });
  const title = `${(bin / 100).toFixed(2)}: ${counted(count, "pair")}`;
  return make("div", { style: `height: ${percent(count, highest)}`, title }, inner);
});
byId("bars").append(...bars);
for (const count of highest < 10 ? new Set([0, highest]) : [1, 10, 100, 1e3, 1e4, 1e5, 1e6].filter((each) => each <= highest)) {
  const label = count.toLocaleString("en", { notation: "compact" });
  byId("counts").append(make("span", { style: `bottom: ${percent(count, highest)}` }, label));
}

function applyThreshold() {
  const least = byId("least").valueAsNumber;
  const reaching = (counts) => counts.slice(least).reduce((sum, count) => sum + count);
  bars.forEach((bar, bin) => bar.classList.toggle("under", bin < least));
  narrowTables();
  const outcome = all ? `gives ${counted(reaching(all), "pair")}` : `keeps ${counted(reaching(listed), "pair")} of those found`;
  byId("kept").replaceChildren(make("code", {}, `--threshold ${(least / 100).toFixed(2)}`), ` ${outcome}.`);
}

byId("least").value = Math.max(listed.findIndex(Boolean), 0);
byId("least").oninput = applyThreshold;
applyThreshold();

// The heat map

const LABEL_LENGTH = 28;
const canvas = Object.assign(byId("map"), { width: map.columns.length || 1, height: map.rows.length || 1 });
const cellPixels = Math.min(Math.max(Math.floor(560 / Math.max(canvas.width, canvas.height)), 15), 40);
byId("labelled").style.setProperty("--cell", `${cellPixels}px`);
Object.assign(canvas.style, { width: `${canvas.width * cellPixels}px`, height: `${canvas.height * cellPixels}px` });

function labelMap() {
  const passes = nameFilter();
  const label = (number) => {
    const characters = Array.from(nameOf(number)); // names tend to differ at their ends
    const text = characters.length > LABEL_LENGTH ? `…${characters.slice(1 - LABEL_LENGTH).join("")}` : nameOf(number);
    return make("div", { title: names[number], className: byId("filter").value && passes(number) ? "found" : "" }, text);
  };
  byId("down").replaceChildren(...map.rows.map(label));
  byId("across").replaceChildren(...map.columns.map(label));
}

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
  return { pair, text: `${pair || score ? scoreText(score) : "No match"}: ${nameOf(a)} and ${nameOf(b)}` };
}

canvas.onmousemove = (event) => {
  const { pair, text } = cellAt(event);
  byId("cell").textContent = text;
  canvas.style.cursor = pair ? "pointer" : "";
};
canvas.onclick = (event) => cellAt(event).pair && show(cellAt(event).pair);
matchMedia("(prefers-color-scheme: dark)").onchange = drawMap;
drawMap();
byId("filter").addEventListener("input", labelMap);
labelMap();
