const boxes = [...document.querySelectorAll(".near input")];
const command = document.getElementById("command");
const copyButton = document.getElementById("copy");
const zoom = document.getElementById("zoom");

function ranges(numbers) {
  const runs = [];
  for (const number of numbers.sort((a, b) => a - b)) {
    if (runs.at(-1)?.last === number - 1) runs.at(-1).last = number;
    else runs.push({ first: number, last: number });
  }
  return runs.map(({ first, last }) => (first === last ? first : `${first}-${last}`)).join(",");
}

function pages(count, kind) {
  return `${count.toLocaleString("en")} ${kind} page${count === 1 ? "" : "s"}`;
}

function update() {
  const ticked = boxes.filter((box) => box.checked);
  const byFile = settings.also.map(() => []);
  for (const box of ticked) byFile[box.dataset.file].push(Number(box.value));
  const also = settings.also.map(([before, after], file) =>
    byFile[file].length ? ` --also ${before}${ranges(byFile[file])}${after}` : "");
  command.textContent = settings.command + also.join("");
  document.getElementById("outcome").textContent =
    `This command writes a copy without ${pages(identical, "identical")} and ${pages(ticked.length, "ticked")}. ` +
    "The input is not changed.";
  copyButton.textContent = "Copy command";
  remember(boxes.map((box) => Number(box.checked)).join(""));
}

function tick(isTicked) {
  boxes.forEach((box, position) => { box.checked = isTicked(position); });
  update();
}

for (const copy of document.querySelectorAll("[data-copy-of]")) {
  copy.src = document.getElementById(copy.dataset.copyOf).src;
}

document.querySelector("main").addEventListener("click", ({ target }) => {
  const sheet = target.closest(".sheet");
  if (zoom.open) {
    zoom.close();
  } else if (sheet) {
    const group = sheet.closest(".group");
    const [original, firstRepeat] = group.querySelectorAll(".sheet");
    const pair = [original, sheet === original ? firstRepeat : sheet].filter(Boolean);
    zoom.firstElementChild.replaceChildren(...pair.map((each) => each.cloneNode(true)));
    zoom.showModal();
  }
});

copyButton.addEventListener("click", async () => {
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    copyButton.textContent = "Copied";
  } catch {
    copyButton.textContent = "Selected: press Ctrl+C";
  }
});

document.addEventListener("change", update);
document.getElementById("tick-all")?.addEventListener("click", () => tick(() => true));
document.getElementById("tick-similar")?.addEventListener("click", () =>
  tick((position) => boxes[position].checked || boxes[position].closest(".similar") !== null));
document.getElementById("tick-none")?.addEventListener("click", () => tick(() => false));
const saved = recall();
tick((position) => saved[position] === "1");
