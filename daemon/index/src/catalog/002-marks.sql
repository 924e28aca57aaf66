-- A vowel sign is a part of its word. With nothing on record, every transcript is read again.
DROP TRIGGER unsaid;
DROP TABLE words;
DELETE FROM said;
DELETE FROM skills;
DELETE FROM calls;
DELETE FROM threads;
DELETE FROM files;

CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);
CREATE TRIGGER unsaid AFTER DELETE ON said BEGIN
    DELETE FROM words WHERE rowid = old.id;
END;
