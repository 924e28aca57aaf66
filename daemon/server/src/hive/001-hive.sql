-- `node` is this node's name, and `epoch` tells this file from an earlier one of the same node.
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO settings VALUES ('epoch', lower(hex(randomblob(8))));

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
    woken INTEGER NOT NULL DEFAULT 0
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
CREATE TABLE outbound (number INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL, letter TEXT NOT NULL);
CREATE INDEX outbound_by_node ON outbound (node);
-- The last letter that took effect. It outlasts the peer's removal.
CREATE TABLE inbound (node TEXT PRIMARY KEY, epoch TEXT NOT NULL, number INTEGER NOT NULL) WITHOUT ROWID;
