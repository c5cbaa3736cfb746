CREATE TABLE rows (
    tbl TEXT NOT NULL,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    payload BLOB NOT NULL,
    PRIMARY KEY (tbl, key, name)
) WITHOUT ROWID;

-- Every topic, in the order of writing. A record's offset is its place in this one log, so the
-- offsets of a topic rise with gaps.
CREATE TABLE log (
    offset INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    key TEXT NOT NULL,
    at INTEGER NOT NULL,
    written INTEGER NOT NULL,
    payload BLOB NOT NULL
);

-- The next offset that a reader will take from a topic.
CREATE TABLE positions (
    reader TEXT NOT NULL,
    topic TEXT NOT NULL,
    next INTEGER NOT NULL,
    PRIMARY KEY (reader, topic)
) WITHOUT ROWID;

-- Records from other processes, which the runner moves into the log.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    key TEXT NOT NULL,
    payload BLOB NOT NULL
);
