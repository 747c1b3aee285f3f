-- What a profile is made from. It shares no statement with the timed scripts: a lending library.
CREATE TABLE book(id INTEGER PRIMARY KEY, title TEXT NOT NULL, shelf INTEGER, price REAL, loans INTEGER DEFAULT 0);
CREATE TABLE reader(card TEXT PRIMARY KEY, born INTEGER) WITHOUT ROWID;
CREATE TABLE loan(book INTEGER, card TEXT, day INTEGER, days INTEGER);
CREATE UNIQUE INDEX book_by_title ON book(title);
CREATE INDEX loan_by_card ON loan(card, day);
CREATE TRIGGER lend AFTER INSERT ON loan BEGIN
  UPDATE book SET loans = loans + 1 WHERE id = new.book;
END;

CREATE VIEW number AS WITH RECURSIVE up(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM up WHERE n < 9000) SELECT n FROM up;
INSERT INTO book(id, title, shelf, price)
SELECT n * 389 % 9001, 'The ' || hex(n * 31) || printf(' of %d', n), n % 57, n % 400 / 8.0 FROM number;
INSERT OR REPLACE INTO reader SELECT 'r' || (n * n % 1201), 1940 + n % 70 FROM number WHERE n % 4 = 0;
INSERT INTO loan SELECT n * n % 9001, 'r' || (n * 7 % 1201), n / 25, n % 31 FROM number;

SELECT shelf, count(*), round(avg(price), 2), max(title) FROM book GROUP BY shelf HAVING sum(loans) > 170 ORDER BY 3 DESC;
SELECT born / 10, count(DISTINCT book), sum(days * price)
FROM reader JOIN loan USING (card) JOIN book ON book.id = loan.book GROUP BY 1;
SELECT count(*) FROM book WHERE title LIKE '%3_3%of 1%' AND NOT EXISTS (SELECT 1 FROM loan WHERE book = id);
SELECT max(so_far) FROM (SELECT sum(days) OVER (PARTITION BY card ORDER BY day) AS so_far FROM loan);
SELECT lower(substr(title, 5)), CASE WHEN price < 9 THEN 'cheap' ELSE length(title) END FROM book ORDER BY price, title LIMIT 3 OFFSET 4000;
SELECT count(*) FROM (SELECT card FROM loan WHERE days BETWEEN 3 AND 20 UNION SELECT card FROM reader);

SAVEPOINT stocktaking;
UPDATE book SET title = replace(title, 'The', 'Another copy of the'), price = price * 1.1 WHERE shelf < 30;
ROLLBACK TO stocktaking;
RELEASE stocktaking;
DELETE FROM loan WHERE book IN (SELECT id FROM book WHERE shelf % 3 = 0);
CREATE INDEX loan_by_day ON loan(day, book);
SELECT count(*), total(days) FROM loan WHERE day > 100;
