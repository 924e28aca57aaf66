-- What each session works towards. A row that has been cleared stays, so that a fork does not inherit again.
-- An agent that has no conversation yet has the key `agent:ID`, until its first one takes that over.
CREATE TABLE aims (
    session TEXT PRIMARY KEY,
    aim     TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A settings file of Claude Code's, before and after it got Bullpen's status line. One that did not exist has no `before`.
CREATE TABLE status_lines (
    path   TEXT PRIMARY KEY,
    before TEXT,
    after  TEXT NOT NULL
) STRICT;
