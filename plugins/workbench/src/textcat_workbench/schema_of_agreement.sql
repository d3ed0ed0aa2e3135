-- The step that lets rows be coded twice, commented on, and referred to a lead.

-- The rows that were drawn to be coded twice.
CREATE TABLE doubles (
    row INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files,
    place REAL NOT NULL, -- in the queue, should nothing else put it there
    sample INTEGER, -- the one that has drawn the row only for this
    -- These three are set by the second coding, whose event is never in force.
    first INTEGER,
    second INTEGER,
    guess TEXT, -- JSON: the answer of a model that had not learned the row, in `second`'s edition
    settled INTEGER -- the event of the lead who settled their disagreement
);
CREATE INDEX doubles_by_file ON doubles (file);
CREATE INDEX events_by_row ON events (row);

CREATE TABLE comments (
    id INTEGER PRIMARY KEY,
    row INTEGER NOT NULL,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    refers INTEGER NOT NULL, -- it asks a lead to decide the row
    settled INTEGER -- the event of the lead who did
);
CREATE INDEX comments_by_row ON comments (row);

-- Work on an open batch that only some people may do, which agreement/tasks.py derives.
CREATE TABLE tasks (
    row INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('second', 'dispute', 'referred')),
    not_for TEXT NOT NULL -- whoever coded it first, or referred it
);
CREATE INDEX tasks_by_kind ON tasks (kind, not_for);

ALTER TABLE files ADD COLUMN closed_agreement TEXT; -- JSON: its figures when it was last closed
