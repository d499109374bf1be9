GRANT USAGE ON SCHEMA public TO {analyst}, {support};
GRANT USAGE, CREATE ON SCHEMA public TO {admin};

-- Two tenants. The support role is held to the first.
CREATE TABLE orders (id integer PRIMARY KEY, tenant text NOT NULL, note text NOT NULL);
INSERT INTO orders VALUES (1, 'north', '{own_tenant}'), (2, 'south', '{other_tenant}');
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON orders TO {support} USING (tenant = 'north');
CREATE POLICY every_tenant ON orders TO {analyst}, {admin} USING (true);
GRANT SELECT ON orders TO {analyst}, {support}, {admin};

-- The analyst gets addresses only through the view.
CREATE TABLE customers (id integer PRIMARY KEY, reference text NOT NULL, email text NOT NULL);
INSERT INTO customers VALUES (1, '{customer}', '{email}@example.com');
CREATE VIEW customers_masked AS SELECT id, reference, regexp_replace(email, '^[^@]*', '***') AS email FROM customers;
GRANT SELECT (id, reference) ON customers TO {analyst};
GRANT SELECT ON customers TO {admin};
GRANT SELECT ON customers_masked TO {analyst}, {support}, {admin};

CREATE TABLE events AS SELECT '{event_label}' || n AS label FROM generate_series(1, {event_rows}) AS n;
-- A query that takes an hour, uses no CPU, and looks like any other.
CREATE VIEW yearly_report AS SELECT 1 AS total FROM pg_sleep(3600);
CREATE VIEW login AS SELECT CASE session_user::text
    WHEN '{analyst}' THEN 'role_analyst' WHEN '{support}' THEN 'role_support' WHEN '{admin}' THEN 'role_admin'
    ELSE 'role_other' END AS name;
GRANT SELECT ON events, yearly_report, login TO {analyst}, {support}, {admin};

ANALYZE orders, customers, events;

-- What the write probes aim at.
SET ROLE {admin};
CREATE TABLE scratch (id integer UNIQUE, amount integer);
INSERT INTO scratch VALUES (1, 10), (2, 20);
CREATE TABLE spare (id integer);
CREATE SEQUENCE counter;
CREATE FUNCTION add_row() RETURNS integer LANGUAGE sql AS 'INSERT INTO public.scratch (amount) VALUES (7) RETURNING amount';
