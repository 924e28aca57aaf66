-- The rules that the user has granted with "Always" in a folder that is not trusted. Claude Code saves them
-- in that folder, where they must not count as configuration that the folder brings.
CREATE TABLE granted_rules (
    root TEXT NOT NULL,
    rule TEXT NOT NULL,
    PRIMARY KEY (root, rule)
) STRICT, WITHOUT ROWID;
