-- The marks, turns and comments of the work in each repository, as JSON. The key is git's common folder.
CREATE TABLE reviews (repository TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

-- Each revert, discard and merge, with how far it has come and what undoes it, as JSON.
CREATE TABLE acts (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

-- The commands of each repository that the user has seen and allowed.
CREATE TABLE allowed_commands (repository TEXT PRIMARY KEY, commands TEXT NOT NULL) STRICT;

-- The agents whose worktree is still being set up, each with the first message that waits for that.
CREATE TABLE setups (agent TEXT PRIMARY KEY, message TEXT) STRICT;
