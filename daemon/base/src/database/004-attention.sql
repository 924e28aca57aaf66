-- What each session has for the user, and what the user has seen of it, as JSON.
CREATE TABLE attention (session TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- No turn that ended before this time, in milliseconds, is news.
CREATE TABLE attention_epoch (millis INTEGER NOT NULL) STRICT;
INSERT INTO attention_epoch VALUES (CAST(unixepoch('subsec') * 1000 AS INTEGER));

-- The notifications that `notify_command` has had, for as long as what they tell of lasts.
CREATE TABLE forwarded (key TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- How each limit of each account has been used, as JSON.
CREATE TABLE limits (
    account TEXT NOT NULL,
    window  TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (account, window)
) STRICT, WITHOUT ROWID;

-- Each agent's budget, as JSON. The row with no agent has what was granted beyond the daily budget.
CREATE TABLE budgets (agent TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT, WITHOUT ROWID;
