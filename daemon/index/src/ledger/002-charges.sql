-- The bits of `Terms`, of which the first is fast mode.
ALTER TABLE replies RENAME COLUMN fast TO terms;
ALTER TABLE totals RENAME COLUMN fast TO terms;

ALTER TABLE replies ADD COLUMN searches INTEGER NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN searches INTEGER NOT NULL DEFAULT 0;

-- As in `totals`. A reply of several requests has the band of the last, and not that of their sum.
ALTER TABLE replies ADD COLUMN band INTEGER NOT NULL DEFAULT 0;
UPDATE replies SET band = (input + cache_read + cache_write - 1) / 100000 WHERE input + cache_read + cache_write > 100000;

-- The time of its first line, in milliseconds. Another reply with the same message id has the hash of
-- both as its own `id`. It is null if the line has no time, or has not been read since format 1.
ALTER TABLE replies ADD COLUMN began INTEGER;

-- What the next reading needs to know of the last one.
ALTER TABLE files ADD COLUMN carry TEXT NOT NULL DEFAULT '';

-- Every transcript that is still there is read again, for the charges that format 1 left out.
UPDATE files SET length = 0, changed = 0, offset = 0, seam = 0;

-- The conversations that went on under another id.
CREATE TABLE continuations (
    session TEXT PRIMARY KEY,
    next    TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX continuations_by_next ON continuations (next);

-- The project of each working folder. A worktree that has been removed no longer tells its repository.
CREATE TABLE projects (
    cwd     TEXT PRIMARY KEY,
    project TEXT NOT NULL
) STRICT, WITHOUT ROWID;
