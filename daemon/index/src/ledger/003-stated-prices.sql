-- The price that a program has stated for a reply, in billionths of a US dollar.
ALTER TABLE replies ADD COLUMN stated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN stated INTEGER NOT NULL DEFAULT 0;
