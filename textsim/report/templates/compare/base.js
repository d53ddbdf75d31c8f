// What only this page's parts share.

const { shares, map, listed, all } = data;
const scoreText = (score) => (score >= 1 ? 1 : Math.min(score, 0.9999)).toFixed(4);
// A new document may have an old one's name.
const newOnes = new Set(searched ? pairs.map(({ left }) => left) : []);
const labelOf = (number) => nameOf(number) + (newOnes.has(number) ? " (new)" : "");
