-- How each request left the inbox, as JSON with the keys of the wire record. `answer` is what
-- Claude Code is to be told, for a daemon that dies between deciding and telling.
CREATE TABLE decisions (
    id      TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    record  TEXT NOT NULL,
    answer  TEXT
) STRICT;
