const cards = [...document.querySelectorAll(".pair")];
const keys = new Map(cards.map((card) => [card, JSON.parse(card.dataset.key)]));
const changes = new Map(JSON.parse(recall() || "[]"));
let current = cards[0];

// A later line overrules an earlier one, so the reviewer's changes come last.
function decisions() {
  const all = new Map();
  const passedIn = earlier.map(([key, isAccepted]) => [key, isAccepted ? "accept" : "reject"]);
  for (const [key, decision] of [...passedIn, ...changes]) {
    all.delete(key);
    all.set(key, decision);
  }
  return [...all];
}

function update() {
  for (const card of cards) {
    const decision = changes.get(keys.get(card)) ?? card.dataset.earlier ?? "";
    if (card.dataset.decision === decision) continue;
    card.dataset.decision = decision;
    for (const button of card.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === decision);
    }
  }
  const count = (wanted) => decisions().filter(([, decision]) => decision === wanted).length.toLocaleString("en");
  document.getElementById("outcome").textContent = `${count("accept")} accepted, ${count("reject")} rejected.`;
}

function decide(card, decision) {
  if (decision) changes.set(keys.get(card), decision);
  else changes.delete(keys.get(card));
  remember(JSON.stringify([...changes]));
  update();
}

function select(card) {
  current?.classList.remove("current");
  current = card;
  current?.classList.add("current");
}

function move(step) {
  select(cards[cards.indexOf(current) + step] ?? current);
  current.focus({ preventScroll: true });
  current.scrollIntoView({ block: "center" });
}

function isInView(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > 0 && top < document.querySelector("footer").getBoundingClientRect().top;
}

function save() {
  // By the byte order mark, Excel knows the encoding.
  const lines = [`\ufeff${header}`, ...decisions().map((cells) => cells.join(","))];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines.map((line) => `${line}\n`), { type: "text/csv" }));
  link.download = "decisions.csv";
  link.click();
}

for (const card of cards) {
  card.addEventListener("focusin", () => select(card));
  card.addEventListener("click", ({ target }) => {
    select(card);
    if (target.matches("button")) decide(card, target.value === card.dataset.decision ? "" : target.value);
  });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const decision = { a: "accept", r: "reject", u: "" }[key];
  const step = { a: 1, r: 1, u: 0, j: 1, k: -1 }[key];
  if (event.repeat && key !== "j" && key !== "k") return;
  if (key === "s") save();
  if (step === undefined || !current) return;
  // No key decides a pair that the reviewer cannot see.
  if (!isInView(current)) {
    select(cards.find(isInView) ?? current);
    move(0);
    return;
  }
  if (decision !== undefined) decide(current, decision);
  move(step);
});

document.getElementById("save").addEventListener("click", save);
select(current);
update();
