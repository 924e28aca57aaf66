-- A title is the first task, and a teammate's message is no prompt. With nothing on record, every transcript is read again.
DELETE FROM files;
