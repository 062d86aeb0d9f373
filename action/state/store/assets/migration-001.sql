-- A `record` is JSON, as record/ writes it. `saved` is microseconds since 1970.
CREATE TABLE findings (
    change TEXT NOT NULL, -- '' for the default branch
    id TEXT NOT NULL,
    saved INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (change, id)
);

CREATE TABLE harnesses (
    name TEXT PRIMARY KEY,
    saved INTEGER NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE runs (
    saved INTEGER PRIMARY KEY,
    number INTEGER NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE rounds (
    saved INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (saved, record)
);

CREATE TABLE pending (
    harness TEXT NOT NULL,
    name TEXT NOT NULL,
    input BLOB NOT NULL,
    PRIMARY KEY (harness, name)
);

-- A removed note stays as NULL, so that merging an older state does not bring it back.
CREATE TABLE notes (
    key TEXT PRIMARY KEY,
    saved INTEGER NOT NULL,
    value TEXT
);
