-- Each agent's own conversation, and those of freelancers that were taken over, as JSON.
CREATE TABLE chats (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

-- Accepted messages, oldest first. `record` is JSON. The images are dropped once a message has ended.
CREATE TABLE deliveries (
    id     TEXT PRIMARY KEY,
    ended  INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;

CREATE TABLE contents (
    id     TEXT PRIMARY KEY REFERENCES deliveries ON DELETE CASCADE,
    text   TEXT NOT NULL,
    images TEXT NOT NULL
) STRICT;
