// The words in which two texts differ. They are found when a pair is opened: most pairs never are.

const MOST_EDITS = 5000; // time and memory grow with its square
const CONTEXT_WORDS = 20;

// The runs that a shortest edit script leaves alone, as [start in a, start in b, length], or null past MOST_EDITS.
// Myers, "An O(ND) difference algorithm and its variations" (1986).
function commonRuns(a, b) {
  // furthest[d][i] is the largest x that d edits reach on the diagonal x - y = 2i - d.
  const furthest = [];
  const inserts = (d, i) => i === 0 || (i < d && furthest[d - 1][i - 1] < furthest[d - 1][i]);
  const afterEdit = (d, i) => (d === 0 ? 0 : inserts(d, i) ? furthest[d - 1][i] : furthest[d - 1][i - 1] + 1);

  function traceBack(edits, i) {
    const runs = [];
    for (let d = edits; d >= 0; d--) {
      const x = afterEdit(d, i);
      if (furthest[d][i] > x) runs.push([x, x - (2 * i - d), furthest[d][i] - x]);
      if (!inserts(d, i)) i--;
    }
    return runs.reverse();
  }

  for (let d = 0; d <= MOST_EDITS; d++) {
    furthest.push(new Int32Array(d + 1));
    for (let i = 0; i <= d; i++) {
      let x = afterEdit(d, i);
      let y = x - (2 * i - d);
      while (x < a.length && y < b.length && a[x] === b[y]) [x, y] = [x + 1, y + 1];
      furthest[d][i] = x;
      if (x >= a.length && y >= b.length) return traceBack(d, i);
    }
  }
  return null;
}

// The right text with the left one's own words struck out in it, and how many places differ; or null.
function markedDifferences(leftText, rightText) {
  const [left, right] = [leftText, rightText].map(wordsOf);
  const runs = commonRuns(...[left, right].map((words) => words.map(({ word }) => word)));
  if (!runs) return null;
  const joined = (words, start, end) => words.slice(start, end).map(({ whole }) => whole).join("");
  const pieces = new DocumentFragment();
  let [x, y, places] = [0, 0, 0];
  for (const [leftStart, start, length] of [...runs, [left.length, right.length, 0]]) {
    const [removed, added] = [joined(left, x, leftStart), joined(right, y, start)];
    if (removed && !added && y === right.length) pieces.append(" "); // the last word has no space after it
    if (removed) pieces.append(make("del", {}, removed.trimEnd()), added ? " " : removed.slice(removed.trimEnd().length));
    if (added) pieces.append(make("ins", {}, added.trimEnd()), added.slice(added.trimEnd().length));
    if (removed || added) places++;
    [x, y] = [leftStart + length, start + length];

    const [from, to] = [start + CONTEXT_WORDS, y - CONTEXT_WORDS];
    if (to - from < CONTEXT_WORDS) {
      pieces.append(joined(right, start, y));
    } else {
      const onclick = ({ target }) => target.replaceWith(joined(right, from, to));
      const fold = make("button", { type: "button", onclick }, `Show ${counted(to - from, "unchanged word")}`);
      pieces.append(joined(right, start, from), fold, joined(right, to, y));
    }
  }
  return { pieces, places };
}
