-- The step that lets a project propose its codes.

-- Each search for themes and each edit of them, with the draft that it led to.
CREATE TABLE theme_steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    search TEXT, -- JSON: what is to be found in the background
    starts INTEGER NOT NULL DEFAULT 0, -- how many servers have begun that
    problem TEXT,
    draft TEXT, -- JSON; NULL until it is found
    change INTEGER REFERENCES changes -- the one that adopted it
);

-- The parts of texts that became the notes of adopted codes.
CREATE TABLE quotes (
    text INTEGER NOT NULL,
    quote TEXT NOT NULL,
    change INTEGER NOT NULL REFERENCES changes,
    PRIMARY KEY (text, quote)
) WITHOUT ROWID;
