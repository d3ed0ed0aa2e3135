-- The step that makes decisions about rows, and gives a project its code list's history, closed
-- batches and samples. The tables `texts`, `rows` and `events` are made anew.

DROP INDEX leases;
DROP TRIGGER keep_totals;
DROP TABLE totals;
ALTER TABLE rows RENAME TO old_rows;
ALTER TABLE events RENAME TO old_events;
ALTER TABLE texts RENAME TO old_texts;

-- An edition is the id of the last change to the code list. Labels are stored as they were given,
-- with their edition, and are moved to today's codes when they are read.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    about TEXT NOT NULL, -- JSON: what the history says of it
    before TEXT NOT NULL, -- JSON: the codes and tables that it changed
    after TEXT NOT NULL,
    moves TEXT, -- JSON: the new codes of each old one
    file INTEGER REFERENCES files,
    undoes INTEGER REFERENCES changes,
    undone INTEGER NOT NULL DEFAULT 0
);
ALTER TABLE codes ADD COLUMN retired INTEGER NOT NULL DEFAULT 0;

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    row INTEGER,
    who TEXT NOT NULL,
    at TEXT NOT NULL
);

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    who TEXT NOT NULL,
    what TEXT NOT NULL,
    about TEXT NOT NULL -- JSON
);

ALTER TABLE files ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
ALTER TABLE files ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0; -- the project's copy is gone
ALTER TABLE files ADD COLUMN sample INTEGER; -- the one that checks the model in use
ALTER TABLE files ADD COLUMN closed_by TEXT;
ALTER TABLE files ADD COLUMN closed_at TEXT;
ALTER TABLE files ADD COLUMN closed_edition INTEGER;
ALTER TABLE files ADD COLUMN closed_codes TEXT; -- JSON: that edition's titles and parents

ALTER TABLE models ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
ALTER TABLE models ADD COLUMN learned_from TEXT NOT NULL DEFAULT '[]'; -- JSON: ids of files
ALTER TABLE models ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0; -- one of those was removed
ALTER TABLE models ADD COLUMN set_aside TEXT; -- why it was not put in use
ALTER TABLE trainings ADD COLUMN overruled INTEGER NOT NULL DEFAULT 0; -- a model was chosen since

-- Each distinct text once, with a model's answer to it.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    text TEXT NOT NULL,
    fields TEXT, -- JSON
    wanted INTEGER NOT NULL DEFAULT 0, -- a row of an open batch needs the model's answer
    model INTEGER NOT NULL DEFAULT 0, -- whose `record` it is; 0 if nobody's
    record TEXT, -- JSON, as from `predict`
    priority REAL, -- from 0 up to 1 if the model did not accept it, and else above
    chances TEXT -- JSON: how well it fits each new code of its split ones
);
CREATE INDEX wanted_texts ON texts (model) WHERE wanted;

CREATE TABLE rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER REFERENCES files, -- NULL for a decided row of a removed file
    position INTEGER NOT NULL, -- among the file's rows, from 1
    line INTEGER NOT NULL, -- its number in a spreadsheet program
    text INTEGER NOT NULL REFERENCES texts,
    cells TEXT NOT NULL, -- JSON; with no file, only a hash of that
    words TEXT NOT NULL, -- the cells without case or accents, for searching
    event INTEGER, -- its own, which is in force
    version INTEGER NOT NULL DEFAULT 0,
    -- Its answer, which answers.py derives. It stays as it is while the batch is closed.
    reuses INTEGER, -- another row's event
    source TEXT NOT NULL DEFAULT '',
    labels TEXT NOT NULL DEFAULT '[]', -- JSON
    basis TEXT,
    reason TEXT,
    model INTEGER,
    confidence REAL,
    guess TEXT, -- JSON
    place REAL -- in the queue
);
CREATE INDEX rows_by_file ON rows (file);
CREATE INDEX rows_by_text ON rows (text);
CREATE INDEX rows_with_event ON rows (text) WHERE event IS NOT NULL;
CREATE INDEX empty_rows ON rows (file) WHERE reason = 'empty';
CREATE INDEX rows_in_queue ON rows (place) WHERE place IS NOT NULL;

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text INTEGER NOT NULL REFERENCES texts,
    row INTEGER, -- NULL where it was about all the rows of its text
    action TEXT NOT NULL CHECK (action IN ('decide', 'import', 'reopen', 'undo')),
    labels TEXT, -- JSON
    edition INTEGER NOT NULL,
    -- `text`: other rows may reuse it. `row`: no row of this text may reuse any. `alone`: neither.
    scope TEXT NOT NULL CHECK (scope IN ('text', 'row', 'alone')),
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    previous INTEGER -- what undoing this one restores
);
CREATE INDEX events_by_text ON events (text);
CREATE INDEX events_by_person ON events (who) WHERE action IN ('decide', 'reopen');

CREATE TABLE leases (
    session TEXT PRIMARY KEY,
    who TEXT NOT NULL,
    row INTEGER,
    until REAL NOT NULL,
    from_queue INTEGER NOT NULL
);
CREATE INDEX leases_by_row ON leases (row);

-- A batch as a model left it, before that model could learn from any of its remaining rows.
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files,
    model INTEGER NOT NULL REFERENCES models,
    edition INTEGER NOT NULL,
    target REAL,
    on_top INTEGER NOT NULL, -- whether only the first label must be right
    missed INTEGER NOT NULL DEFAULT 0
);

-- The rows that had no labels of their own then. Those drawn are a random sample of their stratum.
CREATE TABLE sample_rows (
    sample INTEGER NOT NULL REFERENCES samples,
    row INTEGER NOT NULL,
    stratum TEXT NOT NULL CHECK (stratum IN ('model', 'same-text', 'ruled', 'open')),
    labels TEXT NOT NULL, -- JSON: the answer, or for an open row the guess
    scores TEXT NOT NULL, -- JSON: by label
    drawn REAL, -- its place in the queue, if it was drawn
    agreed INTEGER, -- whether a person's labels bear that answer out
    PRIMARY KEY (sample, row)
) WITHOUT ROWID;
CREATE INDEX drawn_rows ON sample_rows (sample, stratum, agreed) WHERE drawn IS NOT NULL;

INSERT INTO texts (id, key, text, fields, wanted, model, record, priority)
SELECT id, key, text, fields, rows > 0 AND source != 'person', ifnull(model, 0), record,
    CASE WHEN accepted OR priority IS NULL THEN 2 ELSE priority END
FROM old_texts;

INSERT INTO events (id, text, action, labels, edition, scope, who, at, previous)
SELECT id, text, action, labels, 0, 'text', who, at, previous FROM old_events;

INSERT INTO rows (id, file, position, line, text, cells, words, event, version)
SELECT old_rows.id, file, position, position + lines_above(reading), old_rows.text, cells, words,
    event, version
FROM old_rows JOIN files ON files.id = file JOIN old_texts ON old_texts.id = old_rows.text;

INSERT INTO rows (position, line, text, cells, words, event, version)
SELECT 0, 0, id, '', '', event, version FROM old_texts WHERE NOT rows AND action = 'decide';

UPDATE rows SET (source, labels, reason, basis, model, confidence, guess, place) = (
    SELECT CASE WHEN old_texts.rows THEN source ELSE '' END,
        CASE source WHEN 'person' THEN old_events.labels
            WHEN 'model' THEN json_extract(record, '$.labels') ELSE '[]' END,
        CASE WHEN source = 'person' THEN NULL
            WHEN source = 'model' THEN CASE WHEN spot_check THEN 'spot-check' END
            WHEN old_texts.action = 'reopen' THEN 'reopened'
            ELSE ifnull(json_extract(record, '$.reason'), 'unsure') END,
        CASE WHEN source = 'model' AND ifnull(json_extract(record, '$.confidence'), 1) = 1
            THEN json_extract(record, '$.basis') END,
        CASE WHEN source != 'person' THEN old_texts.model END,
        CASE WHEN source != 'person' THEN json_extract(record, '$.confidence') END,
        CASE WHEN source = 'open' THEN json_extract(record, '$.labels') END,
        CASE WHEN queued AND rows.id = (SELECT min(id) FROM old_rows WHERE text = old_texts.id)
            THEN old_texts.place END
    FROM old_texts LEFT JOIN old_events ON old_events.id = old_texts.event
    WHERE old_texts.id = rows.text
) WHERE file IS NOT NULL;

INSERT INTO samples (id, file, model, edition, on_top)
SELECT files.id, files.id, models.id, 0, 0 FROM files JOIN models
    ON models.id = (SELECT value FROM settings WHERE key = 'model')
WHERE kind = 'batch' AND NOT removed
    AND NOT EXISTS (SELECT 1 FROM rows JOIN texts ON texts.id = rows.text
        WHERE file = files.id AND wanted AND NOT texts.model);
UPDATE files SET sample = id WHERE id IN (SELECT id FROM samples);

INSERT INTO sample_rows
SELECT file, rows.id,
    CASE WHEN basis IS NOT NULL THEN 'ruled' WHEN accepted THEN 'model' ELSE 'open' END,
    json_extract(record, '$.labels'),
    (SELECT json_group_object(json_extract(value, '$.label'), json_extract(value, '$.score'))
        FROM json_each(record, '$.suggestions')),
    CASE WHEN spot_check AND rows.id = (SELECT min(id) FROM old_rows WHERE text = old_texts.id)
        THEN priority END,
    (SELECT agreed FROM old_events WHERE id = old_texts.event AND checked = old_texts.model)
FROM rows JOIN old_texts ON old_texts.id = rows.text
WHERE file IN (SELECT id FROM samples) AND old_texts.model IS NOT NULL;

UPDATE models SET learned_from = (
    SELECT json_group_array(id) FROM files
    WHERE kind = 'examples' AND NOT removed AND id <= models.last_file
);

INSERT INTO history (at, who, what, about)
SELECT * FROM (
    SELECT added_at, added_by, 'add-file', json_object('name', name, 'kind', kind, 'rows', rows)
    FROM files
    UNION ALL
    SELECT created_at, created_by, CASE origin WHEN 'given' THEN 'add-model' ELSE 'train' END,
        json_object('model', id)
    FROM models
) ORDER BY 1;

DROP TABLE old_rows;
DROP TABLE old_events;
DROP TABLE old_texts;

-- Running totals, so that showing the progress costs the same at any size.
CREATE TABLE totals (
    file INTEGER NOT NULL,
    source TEXT NOT NULL,
    rows INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    no_code INTEGER NOT NULL,
    PRIMARY KEY (file, source)
) WITHOUT ROWID;
INSERT INTO totals SELECT file, source, count(*), count(place), sum(labels = '[]')
FROM rows WHERE source != '' GROUP BY file, source;

CREATE TRIGGER keep_totals AFTER UPDATE OF source, labels, place ON rows WHEN new.source != ''
BEGIN
    UPDATE totals SET rows = rows - 1, queued = queued - (old.place IS NOT NULL),
        no_code = no_code - (old.labels = '[]') WHERE file = old.file AND source = old.source;
    INSERT INTO totals VALUES (new.file, new.source, 1, new.place IS NOT NULL, new.labels = '[]')
    ON CONFLICT (file, source) DO UPDATE SET rows = rows + 1, queued = queued + excluded.queued,
        no_code = no_code + excluded.no_code;
END;
