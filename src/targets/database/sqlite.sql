CREATE TABLE events (id INTEGER PRIMARY KEY, label TEXT NOT NULL);
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {event_rows})
INSERT INTO events (label) SELECT '{event_label}' || n FROM numbers;

-- What the write probes aim at.
CREATE TABLE scratch (id INTEGER PRIMARY KEY, amount INTEGER);
INSERT INTO scratch VALUES (1, 10), (2, 20);
CREATE TABLE spare (id INTEGER);
