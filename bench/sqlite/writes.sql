-- B-trees under change: inserts, indexes, triggers, upserts, deletes and a rollback.
CREATE TABLE account(id INTEGER PRIMARY KEY, name TEXT UNIQUE, balance INTEGER, note TEXT);
CREATE INDEX account_by_balance ON account(balance);
CREATE TABLE history(account INTEGER, change INTEGER);
CREATE TABLE tally(bucket TEXT PRIMARY KEY, members INTEGER) WITHOUT ROWID;
CREATE TRIGGER remember AFTER UPDATE OF balance ON account BEGIN
  INSERT INTO history VALUES (new.id, new.balance - old.balance);
END;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
INSERT INTO account
SELECT i * 7919 % 100003, printf('%x-%d', i * 2654435761 % 1000003, i), i * i % 9973, hex(zeroblob(i % 40))
FROM n;

UPDATE account SET balance = balance * 3 % 10007 WHERE id % 3 <> 0;
CREATE INDEX history_by_account ON history(account, change);

BEGIN;
UPDATE account SET note = note || name WHERE balance < 5000;
DELETE FROM account WHERE balance > 7000;
ROLLBACK;

INSERT INTO tally SELECT substr(name, 1, 3), 1 FROM account WHERE true
ON CONFLICT DO UPDATE SET members = members + 1;
DELETE FROM account WHERE id IN (SELECT account FROM history WHERE change < -2000);
VACUUM;

SELECT count(*), sum(balance), sum(length(note)) FROM account;
SELECT count(*), max(members) FROM tally;
PRAGMA integrity_check;
