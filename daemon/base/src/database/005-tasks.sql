-- The agent was started for one task, and owns no other session of its folder.
ALTER TABLE agents ADD COLUMN for_task INTEGER NOT NULL DEFAULT 0;
