-- The cache is small, so pages keep moving between the files and the heap, and sorts spill.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA cache_size = 100;
PRAGMA threads = 2;

CREATE TABLE entry(id INTEGER PRIMARY KEY, account INTEGER, amount INTEGER, note TEXT);
CREATE TABLE balance(account INTEGER PRIMARY KEY, total INTEGER);
CREATE TRIGGER post AFTER INSERT ON entry BEGIN
    INSERT INTO balance VALUES (new.account, new.amount)
        ON CONFLICT DO UPDATE SET total = total + new.amount;
END;

WITH RECURSIVE series(id, state) AS (
    VALUES (1, 1) UNION ALL SELECT id + 1, state * 16807 % 2147483647 FROM series LIMIT 50000)
INSERT INTO entry
    SELECT id, state % 997, state % 2001 - 1000, printf('%x %.*c', state, state % 90, '.')
    FROM series;
CREATE INDEX by_note ON entry(note);

BEGIN;
DELETE FROM entry WHERE id % 3 = 0;
SELECT count(*) FROM entry;
ROLLBACK;
VACUUM;

SELECT account, total, rank() OVER (ORDER BY total DESC) AS place
    FROM balance ORDER BY place, account LIMIT 5;
SELECT hex(sha3_query('SELECT note, sum(amount) OVER (ORDER BY account, id) FROM entry'));
PRAGMA integrity_check;
