-- Every transcript that was ever read. A row stays when its file goes.
CREATE TABLE files (
    id      INTEGER PRIMARY KEY,
    path    BLOB NOT NULL UNIQUE,
    session TEXT NOT NULL,
    run     TEXT NOT NULL,
    length  INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL DEFAULT 0,
    offset  INTEGER NOT NULL DEFAULT 0,
    seam    INTEGER NOT NULL DEFAULT 0,
    -- The first working folder that it names.
    cwd     TEXT NOT NULL DEFAULT '',
    -- When it began, in milliseconds, and its length at the first reading that found a reply. Of
    -- two files with one reply, the earlier and then the shorter is the original.
    born         INTEGER,
    first_length INTEGER
) STRICT;
CREATE INDEX files_by_session ON files (session, run);

CREATE TABLE models (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

-- Each reply once, however many lines and files have it.
CREATE TABLE replies (
    -- XXH3-64 of the message's id.
    id             INTEGER PRIMARY KEY,
    file           INTEGER NOT NULL,
    -- Its line in that file says that it came from another session.
    copied         INTEGER NOT NULL,
    -- Quarters of an hour from the Unix epoch: every time zone's days begin on one.
    quarter        INTEGER NOT NULL,
    model          INTEGER NOT NULL,
    fast           INTEGER NOT NULL,
    input          INTEGER NOT NULL,
    output         INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    cache_write    INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL
) STRICT;

-- The replies summed by all that a price or a report can depend on. The table of prices is not stored, so a
-- corrected one applies to the past too.
CREATE TABLE totals (
    file           INTEGER NOT NULL,
    quarter        INTEGER NOT NULL,
    model          INTEGER NOT NULL,
    -- The size of the prompt, in steps of 100,000 tokens.
    band           INTEGER NOT NULL,
    fast           INTEGER NOT NULL,
    input          INTEGER NOT NULL,
    output         INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    cache_write    INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    replies        INTEGER NOT NULL,
    PRIMARY KEY (file, quarter, model, band, fast)
) STRICT, WITHOUT ROWID;
