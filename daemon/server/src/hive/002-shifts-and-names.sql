-- Changes of focus that a task has caused. A focus is in another database, so each change is stored here
-- with its task, and removed once it has been made there.
CREATE TABLE shifts (id INTEGER PRIMARY KEY, session TEXT NOT NULL, shift TEXT NOT NULL);

-- The name that the user gave a freelancer's session, and the process that was last seen with it.
ALTER TABLE members ADD COLUMN given_name TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN process INTEGER NOT NULL DEFAULT 0;
