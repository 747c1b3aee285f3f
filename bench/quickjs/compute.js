// Calls, loops, integer and floating-point arithmetic, arrays and objects.
"use strict";

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function countPrimes(limit) {
  const composite = new Uint8Array(limit);
  let count = 0;
  for (let n = 2; n < limit; n++) {
    if (composite[n]) continue;
    count++;
    for (let multiple = n * n; multiple < limit; multiple += n) composite[multiple] = 1;
  }
  return count;
}

class Body {
  constructor(seed) {
    this.x = seed % 7;
    this.y = (seed * 3) % 11;
    this.dx = 0;
    this.dy = 0;
  }

  pull(other) {
    const x = other.x - this.x;
    const y = other.y - this.y;
    const square = x * x + y * y + 0.1;
    const force = 0.01 / (square * Math.sqrt(square));
    this.dx += x * force;
    this.dy += y * force;
  }
}

function orbit(steps) {
  const bodies = Array.from({ length: 12 }, (_, seed) => new Body(seed));
  for (let step = 0; step < steps; step++) {
    for (const body of bodies) for (const other of bodies) body.pull(other);
    for (const body of bodies) {
      body.x += body.dx;
      body.y += body.dy;
    }
  }
  return bodies[0].x.toFixed(6);
}

function insert(tree, key) {
  if (tree === null) return { key, left: null, right: null };
  if (key < tree.key) tree.left = insert(tree.left, key);
  else tree.right = insert(tree.right, key);
  return tree;
}

function height(tree) {
  return tree === null ? 0 : 1 + Math.max(height(tree.left), height(tree.right));
}

function grow(keys) {
  let tree = null;
  for (let state = 1; keys > 0; keys--) {
    state = (Math.imul(state, 1103515245) + 12345) | 0;
    tree = insert(tree, state >>> 12);
  }
  return height(tree);
}

for (let round = 0; round < scale; round++) {
  print(fibonacci(23), countPrimes(60000), orbit(200), grow(5000));
}
