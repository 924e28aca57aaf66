-- Agents that were started for one task may share a folder. SQLite drops a constraint only with its table.
CREATE TABLE new_agents (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL,
    folder   TEXT NOT NULL,
    role     TEXT NOT NULL,
    room     TEXT NOT NULL,
    account  TEXT NOT NULL DEFAULT '',
    -- The agent was started for one task, and owns no other session of its folder.
    for_task INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO new_agents SELECT id, name, folder, role, room, account, 0 FROM agents ORDER BY rowid;
DROP TABLE agents;
ALTER TABLE new_agents RENAME TO agents;
CREATE UNIQUE INDEX folder_owners ON agents (folder) WHERE NOT for_task;
