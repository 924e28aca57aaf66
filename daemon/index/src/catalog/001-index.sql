-- Times are in milliseconds from the Unix epoch.
CREATE TABLE files (
    id            INTEGER PRIMARY KEY,
    path          BLOB NOT NULL UNIQUE,
    session       TEXT NOT NULL,
    run           TEXT NOT NULL,
    length        INTEGER NOT NULL DEFAULT 0,
    changed       INTEGER NOT NULL DEFAULT 0,
    offset        INTEGER NOT NULL DEFAULT 0,
    seam          INTEGER NOT NULL DEFAULT 0,
    unknown_lines INTEGER NOT NULL DEFAULT 0,
    broken_lines  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX files_by_session ON files (session, run);

-- A session's own conversation, whose `run` is empty, or one run's.
CREATE TABLE threads (
    file    INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    run     TEXT NOT NULL,
    start   INTEGER NOT NULL,
    -- 0 while it has no message.
    listed  INTEGER NOT NULL,
    started INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    -- These three are also in the record.
    call       TEXT NOT NULL,
    specialist TEXT NOT NULL,
    cwd        TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (file, run)
) STRICT;
CREATE INDEX threads_by_run ON threads (run);

CREATE TABLE calls (
    number      INTEGER PRIMARY KEY,
    file        INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    id          TEXT NOT NULL,
    run         TEXT NOT NULL,
    time        INTEGER NOT NULL,
    tool        TEXT NOT NULL,
    summary     TEXT NOT NULL,
    -- The file that it edits, or the specialist that it calls and what for.
    edits       TEXT,
    specialist  TEXT,
    description TEXT,
    brief       TEXT,
    -- The rest comes with its result.
    status      TEXT NOT NULL DEFAULT '',
    ended       INTEGER,
    added       INTEGER NOT NULL DEFAULT 0,
    removed     INTEGER NOT NULL DEFAULT 0,
    started_run TEXT,
    awaited     INTEGER NOT NULL DEFAULT 0,
    UNIQUE (file, id)
) STRICT;
CREATE INDEX delegations ON calls (file) WHERE specialist IS NOT NULL;

CREATE TABLE skills (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    name TEXT NOT NULL,
    key TEXT NOT NULL
) STRICT;
CREATE INDEX skills_by_file ON skills (file);

-- Where each prompt and reply is. Its text stays in the transcript, and goes when that does.
CREATE TABLE said (
    id     INTEGER PRIMARY KEY,
    file   INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    run    TEXT NOT NULL,
    offset INTEGER NOT NULL,
    role   TEXT NOT NULL,
    time   INTEGER NOT NULL
) STRICT;
CREATE INDEX said_by_file ON said (file);

CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TRIGGER unsaid AFTER DELETE ON said BEGIN
    DELETE FROM words WHERE rowid = old.id;
END;

-- Each run with the call that started it. The run's own files name the call, or else its result names the run.
-- In older layouts neither may, and then it is the last call before the run that has its brief.
CREATE VIEW runs AS
SELECT threads.file, threads.run, files.session, threads.started, threads.updated, threads.cwd, threads.record,
       coalesce(nullif(threads.specialist, ''), calls.specialist, '') AS specialist,
       calls.id AS call, calls.run AS parent, calls.description,
       iif(calls.awaited, calls.status, NULL) AS result
FROM threads JOIN files ON files.id = threads.file
LEFT JOIN calls ON calls.number = coalesce((
    SELECT number FROM files AS callers JOIN calls INDEXED BY delegations ON calls.file = callers.id
    WHERE callers.session = files.session AND calls.specialist IS NOT NULL
      AND (calls.id = threads.call OR calls.started_run = threads.run)
), (
    SELECT number FROM files AS callers JOIN calls INDEXED BY delegations ON calls.file = callers.id
    WHERE callers.session = files.session AND calls.specialist IS NOT NULL AND calls.started_run IS NULL
      AND calls.time <= threads.started AND calls.brief = threads.record ->> 'brief'
    ORDER BY calls.time DESC
))
WHERE threads.run != '' AND threads.listed;
