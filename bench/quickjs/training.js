// What a profile is made from. It shares no code with the timed scripts: a shop, a cellular automaton and a calculator.
"use strict";

let seed = 2024;
const draw = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

class Order {
  constructor(id) {
    this.id = id;
    this.buyer = "buyer-" + draw(400).toString(36);
    this.items = [];
    for (let i = draw(6); i >= 0; i--) this.items.push({ code: `item${draw(90)}`, price: draw(5000) / 100 });
  }
  get total() {
    return this.items.reduce((sum, { price }) => sum + price, 0);
  }
}

function shop(count) {
  const orders = [], spent = new Map(), sold = {};
  while (orders.length < count) orders.push(new Order(orders.length));
  for (const order of orders) {
    spent.set(order.buyer, (spent.get(order.buyer) || 0) + order.total);
    order.items.forEach((item) => (sold[item.code] = (sold[item.code] | 0) + 1));
  }
  orders.sort((a, b) => a.total - b.total);
  const copy = JSON.parse(JSON.stringify(orders.slice(0, count / 4)));
  return [spent.size, Object.keys(sold).length, copy.map((it) => it.buyer.toUpperCase()).join().length];
}

function life(side, steps) {
  let cells = new Uint8Array(side * side).map(() => draw(3) === 0), heat = 0.5;
  while (steps-- > 0) {
    const next = new Uint8Array(cells.length);
    for (let at = side + 1; at < cells.length - side - 1; at++) {
      let near = -cells[at];
      for (let row = at - side; row <= at + side; row += side) near += cells[row - 1] + cells[row] + cells[row + 1];
      next[at] = near === 3 || (near === 2 && cells[at]) ? 1 : 0;
      heat = heat * 0.99 + Math.sqrt(((near << 2) ^ (at >>> 3)) & 15) / 7;
    }
    cells = next;
  }
  return heat.toFixed(3);
}

const formula = (depth) => (depth ? `(${formula(depth - 1)} ${"+-*"[draw(3)]} ${formula(depth - 1)})` : String(draw(50)));

function* tokens(text) {
  const pattern = /\s*(\d+|[-+*()])/y;
  for (let found; (found = pattern.exec(text)); ) yield found[1];
}

function evaluate(source) {
  const first = source.next().value;
  if (first !== "(") return Number(first);
  const [left, operator, right] = [evaluate(source), source.next().value, evaluate(source)];
  source.next();
  switch (operator) {
    case "+": return left + right;
    case "-": return left - right;
    default: return (left * right) % 1009;
  }
}

const text = formula(12);
print(shop(5000), life(80, 15), evaluate(tokens(text)), text.replace(/\((\d+) . (\d+)\)/g, "$2").split(" ").length);
