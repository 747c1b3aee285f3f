-- The planner and the virtual machine: joins, grouping, sorting, windows, text, dates and JSON.
CREATE TABLE product(id INTEGER PRIMARY KEY, name TEXT, kind INTEGER, price REAL);
CREATE TABLE sale(id INTEGER PRIMARY KEY, product INTEGER, customer INTEGER, day TEXT, count INTEGER);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
INSERT INTO product SELECT i, char(97 + i % 26, 97 + i * 7 % 26) || ' model ' || (i * 37 % 101), i % 17, i * 13 % 400 / 4.0
FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
INSERT INTO sale SELECT i, i * i % 499 + 1, i * 7919 % 701, date('2020-01-01', '+' || (i * 31 % 900) || ' days'), i % 7 + 1
FROM n;
CREATE INDEX sale_by_customer ON sale(customer);
ANALYZE;

SELECT kind, count(DISTINCT customer), round(sum(price * count), 2) AS revenue
FROM sale JOIN product ON product.id = product GROUP BY kind ORDER BY revenue DESC, kind LIMIT 3;

SELECT strftime('%Y-%m', day) AS month, sum(count) FROM sale GROUP BY month ORDER BY 2 DESC, 1 LIMIT 3;

SELECT count(*) FROM sale a JOIN sale b USING (customer) WHERE a.day < b.day AND a.count > b.count;

SELECT max(running), sum(place) FROM (
  SELECT sum(count) OVER recent AS running, rank() OVER recent AS place
  FROM sale WINDOW recent AS (PARTITION BY product ORDER BY day, id ROWS 5 PRECEDING));

SELECT count(*), max(upper(replace(name, 'model', day))) FROM sale JOIN product ON product.id = product
WHERE name LIKE '%el 1%' OR name GLOB '[a-f]*[05]';

SELECT sum(value ->> 'count') FROM json_each(
  (SELECT json_group_array(json_object('day', day, 'count', count)) FROM sale WHERE id % 3 = 0));

SELECT count(*) FROM product p
WHERE price > (SELECT avg(price) FROM product WHERE kind = p.kind) AND id % 4 = 0;
