-- Version 1 of a project's database. Later changes are steps in migrations.py.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL); -- JSON

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('batch', 'examples', 'labels')),
    name TEXT NOT NULL,
    path TEXT NOT NULL, -- within the project's folder
    digest TEXT NOT NULL,
    reading TEXT NOT NULL, -- JSON: the options that it was read with
    header TEXT NOT NULL, -- JSON
    rows INTEGER NOT NULL,
    added_by TEXT NOT NULL,
    added_at TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE codes (
    label TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    parent TEXT,
    synonyms TEXT -- JSON
);

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('given', 'titles', 'trained')),
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    documents INTEGER NOT NULL,
    accepts REAL,
    figures TEXT NOT NULL, -- JSON
    last_event INTEGER NOT NULL, -- it was trained on what was there up to these
    last_file INTEGER NOT NULL
);

CREATE TABLE trainings (
    id INTEGER PRIMARY KEY,
    asked_by TEXT NOT NULL,
    asked_at TEXT NOT NULL,
    starts INTEGER NOT NULL DEFAULT 0, -- how many servers have begun it
    ended INTEGER NOT NULL DEFAULT 0,
    problem TEXT
);

-- Each distinct text once, however many rows have it.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    text TEXT NOT NULL,
    rows INTEGER NOT NULL DEFAULT 0,
    -- The model's answer. It is the answer of the model in use, or else `model` is NULL.
    model INTEGER REFERENCES models,
    record TEXT, -- JSON, as from `predict`
    accepted INTEGER NOT NULL DEFAULT 0,
    spot_check INTEGER NOT NULL DEFAULT 0,
    priority REAL, -- from 0 up to 1; NULL comes last
    -- People's: the event that is in force, and its action.
    event INTEGER REFERENCES events,
    action TEXT,
    version INTEGER NOT NULL DEFAULT 0,
    held_by TEXT,
    held_in TEXT,
    held_until REAL,
    source TEXT AS (
        CASE WHEN action = 'decide' THEN 'person'
             WHEN action IS NULL AND accepted THEN 'model'
             ELSE 'open' END
    ),
    queued INTEGER AS (
        rows > 0 AND record IS NOT NULL AND (source = 'open' OR source = 'model' AND spot_check)
    ),
    place REAL AS (CASE WHEN action = 'reopen' THEN -1 ELSE ifnull(priority, 2) END)
);
CREATE INDEX queue ON texts (place) WHERE queued;
CREATE INDEX unscored ON texts (id) WHERE model IS NULL AND source != 'person' AND rows > 0;
CREATE INDEX leases ON texts (held_in) WHERE held_in IS NOT NULL;

CREATE TABLE rows (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files,
    position INTEGER NOT NULL,
    text INTEGER NOT NULL REFERENCES texts,
    cells TEXT NOT NULL, -- JSON
    words TEXT NOT NULL -- the cells without case or accents, for searching
);
CREATE INDEX rows_of_file ON rows (file);
CREATE INDEX rows_of_text ON rows (text);

-- Only ever added to.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    text INTEGER NOT NULL REFERENCES texts,
    action TEXT NOT NULL CHECK (action IN ('decide', 'reopen', 'undo')),
    labels TEXT, -- JSON
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    previous INTEGER REFERENCES events, -- what undoing this one restores
    checked INTEGER REFERENCES models, -- for a spot check: whose answer, and whether it was right
    agreed INTEGER
);
CREATE INDEX events_of_text ON events (text);
CREATE INDEX checks ON events (checked) WHERE checked IS NOT NULL;

-- Running totals, so that showing the progress costs the same at any size.
CREATE TABLE totals (source TEXT PRIMARY KEY, rows INTEGER NOT NULL, queued INTEGER NOT NULL);
INSERT INTO totals VALUES ('person', 0, 0), ('model', 0, 0), ('open', 0, 0);

CREATE TRIGGER keep_totals AFTER UPDATE OF rows, record, accepted, spot_check, action ON texts
BEGIN
    UPDATE totals SET rows = rows - old.rows, queued = queued - old.queued
        WHERE source = old.source;
    UPDATE totals SET rows = rows + new.rows, queued = queued + new.queued
        WHERE source = new.source;
END;
