-- The step that lets a project count by its samples, and state a batch's quality.

-- Which of its sample's draws took the row. Each draw has a random order of its own.
ALTER TABLE sample_rows ADD COLUMN round INTEGER NOT NULL DEFAULT 0;

-- The batch's distinct undecided texts, those that the model found unfamiliar, and the share that
-- it found so in training. NULL where samples.py did not note them.
ALTER TABLE samples ADD COLUMN texts INTEGER;
ALTER TABLE samples ADD COLUMN unfamiliar INTEGER;
ALTER TABLE samples ADD COLUMN usually_unfamiliar REAL;

ALTER TABLE files ADD COLUMN enlarged_sample INTEGER; -- the last one for which the lead drew more
ALTER TABLE files ADD COLUMN closed_statement TEXT; -- JSON: its facts when it was closed
