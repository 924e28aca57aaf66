-- Where each imported definition came from, by its path.
CREATE TABLE imports (path TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE runs (id TEXT PRIMARY KEY, record TEXT NOT NULL);
