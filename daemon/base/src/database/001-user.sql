-- The agents made with `bullpen agent add` or in the window, in the order of their making.
CREATE TABLE agents (
    id     TEXT PRIMARY KEY,
    name   TEXT NOT NULL,
    folder TEXT NOT NULL UNIQUE,
    role   TEXT NOT NULL,
    room   TEXT NOT NULL
) STRICT;

-- Of these agents, and of those in agents.yaml.
CREATE TABLE stars (
    agent TEXT PRIMARY KEY
) STRICT;

-- The last text of each settings file that had no mistake, for a start with one that has.
CREATE TABLE good_files (
    name TEXT PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

-- The mode and the model of an agent's chat. A row is only ever about the agent that had this id
-- and this folder. `declared_mode` is what agents.yaml said when the mode was chosen.
CREATE TABLE choices (
    agent         TEXT PRIMARY KEY,
    folder        TEXT NOT NULL,
    declared_mode TEXT NOT NULL,
    mode          TEXT,
    model         TEXT
) STRICT;

-- The kinds of desktop notification that are switched off.
CREATE TABLE silenced (
    kind TEXT PRIMARY KEY
) STRICT;
