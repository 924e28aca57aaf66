-- When a call began to run, if that was after a wait for permission.
ALTER TABLE calls ADD COLUMN began INTEGER;
-- With nothing on record, every transcript is read again.
DELETE FROM files;
