-- The tables that format 1 kept in six other files. `format_1.rs` fills them, in the same transaction.

-- The files of format 1 that have been copied, and are yet to be deleted.
CREATE TABLE copied_files (name TEXT PRIMARY KEY) STRICT;

---- History

-- Each session as it was last seen, as JSON. Times count
-- microseconds from the Unix epoch.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    ended      INTEGER NOT NULL,
    since_usec INTEGER NOT NULL,
    record     TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_end ON sessions (ended, since_usec);

CREATE TABLE session_events (
    id        INTEGER PRIMARY KEY,
    time_usec INTEGER NOT NULL,
    session   TEXT NOT NULL,
    name      TEXT NOT NULL,
    kind      TEXT NOT NULL,
    state     TEXT NOT NULL,
    detail    TEXT NOT NULL,
    run       TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_session ON session_events (session, id);

-- The desktop notifications on screen, so that the next daemon can take them over after a crash.
-- One that was dismissed has no server.
CREATE TABLE notifications (
    session    TEXT PRIMARY KEY,
    since_usec INTEGER NOT NULL,
    server     TEXT NOT NULL,
    id         INTEGER NOT NULL
) STRICT;

---- Chats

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

-- The rules that the user has granted with "Always" in a folder that is not trusted. Claude Code saves them
-- in that folder, where they must not count as configuration that the folder brings.
CREATE TABLE granted_rules (
    root TEXT NOT NULL,
    rule TEXT NOT NULL,
    PRIMARY KEY (root, rule)
) STRICT, WITHOUT ROWID;

---- The inbox

-- How each request left the inbox, as JSON. `answer` is what
-- Claude Code is to be told, for a daemon that dies between deciding and telling.
CREATE TABLE decisions (
    id      TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    record  TEXT NOT NULL,
    answer  TEXT
) STRICT;

---- Focus and work

-- What each session works towards. A row that has been cleared stays, so that a fork does not inherit again.
-- An agent that has no conversation yet has the key `agent:ID`, until its first one takes that over.
CREATE TABLE objectives (
    session TEXT PRIMARY KEY,
    record  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A settings file of Claude Code's, before and after it got Bullpen's status line. One that did not exist has no `before`.
CREATE TABLE status_lines (
    path   TEXT PRIMARY KEY,
    before TEXT,
    after  TEXT NOT NULL
) STRICT;

---- The library

-- Where each imported definition came from, by its path.
CREATE TABLE imports (path TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE workflow_runs (id TEXT PRIMARY KEY, record TEXT NOT NULL);

---- The hive

-- `node` is this node's name, and `epoch` tells this database from an earlier one of the same node.
CREATE TABLE hive_settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO hive_settings VALUES ('epoch', lower(hex(randomblob(8))));

CREATE TABLE members (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Another node's member is name@node.
    name TEXT NOT NULL,
    -- The name in lower case, until the member is removed.
    folded TEXT UNIQUE,
    kind TEXT NOT NULL,
    -- Of an agent or a freelancer: its figure, and the process that last spoke for it.
    persona TEXT UNIQUE,
    pid INTEGER NOT NULL DEFAULT 0,
    has_chosen_name INTEGER NOT NULL DEFAULT 0,
    has_joined INTEGER NOT NULL DEFAULT 0,
    roles TEXT NOT NULL DEFAULT '[]',
    token TEXT UNIQUE,
    -- Its mail up to this seq has been read, or has arrived in its conversation.
    read INTEGER NOT NULL DEFAULT 0,
    -- The mail that is on its way there, and the seq for which its process was last started.
    push TEXT,
    woken INTEGER NOT NULL DEFAULT 0,
    -- The name that the user gave a freelancer's session, and the process that was last seen with it.
    given_name TEXT NOT NULL DEFAULT '',
    process INTEGER NOT NULL DEFAULT 0
);
INSERT INTO members (id, name, folded, kind, has_joined) VALUES (1, 'user', 'user', 'user', 1);

-- An MCP session over HTTP, or a `bullpen mcp` with its pid.
CREATE TABLE bindings (connection TEXT PRIMARY KEY, member INTEGER NOT NULL, pid INTEGER NOT NULL) WITHOUT ROWID;

-- A task's history is a room too, with the task's id.
CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    folded TEXT UNIQUE,
    latest INTEGER NOT NULL DEFAULT 0,
    pace TEXT,
    -- The seq that paused it, and whether the user has chosen to leave it so.
    paused INTEGER NOT NULL DEFAULT 0,
    stays_paused INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX paused_rooms ON rooms (paused) WHERE paused;
INSERT INTO rooms (id, kind, name, folded) VALUES ('lobby', 'lobby', 'lobby', 'lobby');

CREATE TABLE seats (room TEXT, member INTEGER, PRIMARY KEY (room, member)) WITHOUT ROWID;
INSERT INTO seats VALUES ('lobby', 1);

CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time_usec INTEGER NOT NULL,
    room TEXT NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX events_by_room ON events (room);

CREATE TABLE mail (member INTEGER, seq INTEGER, PRIMARY KEY (member, seq)) WITHOUT ROWID;
CREATE TABLE artifacts (room TEXT, name TEXT, content TEXT NOT NULL, PRIMARY KEY (room, name));

-- Another node's task is id@node, and a copy of the one there.
CREATE TABLE tasks (id TEXT PRIMARY KEY, is_open INTEGER NOT NULL, changed_usec INTEGER NOT NULL, record TEXT NOT NULL);
CREATE INDEX tasks_by_age ON tasks (is_open, changed_usec);

CREATE TABLE leases (path TEXT PRIMARY KEY, member INTEGER NOT NULL, until_usec INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE calls (member INTEGER, key TEXT, digest INTEGER NOT NULL, result TEXT NOT NULL, UNIQUE (member, key));

CREATE TABLE peers (name TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE outbound (number INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX outbound_by_node ON outbound (node);
-- The last update that took effect. It outlasts the peer's removal.
CREATE TABLE inbound (node TEXT PRIMARY KEY, epoch TEXT NOT NULL, number INTEGER NOT NULL) WITHOUT ROWID;
