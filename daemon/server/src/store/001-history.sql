-- Each session as it was last seen, as JSON with the keys of the wire record. Times count
-- microseconds from the Unix epoch.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    ended      INTEGER NOT NULL,
    since_usec INTEGER NOT NULL,
    record     TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_end ON sessions (ended, since_usec);

CREATE TABLE events (
    id        INTEGER PRIMARY KEY,
    time_usec INTEGER NOT NULL,
    session   TEXT NOT NULL,
    name      TEXT NOT NULL,
    kind      TEXT NOT NULL,
    state     TEXT NOT NULL,
    detail    TEXT NOT NULL,
    run       TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_session ON events (session, id);

-- The desktop notifications on screen, so that the next daemon can take them over after a crash.
-- One that was dismissed has no server.
CREATE TABLE notifications (
    session    TEXT PRIMARY KEY,
    since_usec INTEGER NOT NULL,
    server     TEXT NOT NULL,
    id         INTEGER NOT NULL
) STRICT;
