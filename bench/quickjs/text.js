// Strings, regular expressions, maps, sorting and JSON.
"use strict";

let state = 1;

function random(limit) {
  state = (Math.imul(state, 1103515245) + 12345) | 0;
  return (state >>> 12) % limit;
}

function makeWord() {
  let word = "";
  for (let letters = 2 + random(7); letters > 0; letters--) word += "etaoinshrdlu"[random(12)];
  return word;
}

const words = Array.from({ length: 800 }, makeWord);

function makeLine(number) {
  const text = Array.from({ length: 8 }, () => words[random(1 + random(words.length))]);
  return `${number}: ${text.join(" ")} <${text[0]}@${text[1]}.example> ${random(9999) / 8}`;
}

function commonest(text) {
  const counts = new Map();
  for (const word of text.split(/\W+/)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))[0];
}

function parse(line) {
  const [, number, text, user, amount] = /^(\d+): (.*) <(\w+)@[\w.]+> ([\d.]+)$/.exec(line);
  return { number: +number, words: text.toUpperCase().split(" "), user, amount: +amount };
}

for (let round = 0; round < scale; round++) {
  const lines = Array.from({ length: 800 }, (_, number) => makeLine(number));
  const text = lines.join("\n");
  const records = JSON.parse(JSON.stringify(lines.map(parse)));
  const total = records.filter((it) => it.user.includes("e")).reduce((sum, it) => sum + it.amount, 0);
  print(commonest(text), total, text.replace(/[aeiou]{2,}/g, (run) => run.length).length);
}
