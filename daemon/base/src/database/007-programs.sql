-- The name of the program that an agent runs.
ALTER TABLE agents ADD COLUMN program TEXT NOT NULL DEFAULT 'claude';
