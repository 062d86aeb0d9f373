DELETE FROM findings;
DELETE FROM pending;
DELETE FROM notes WHERE key GLOB 'private/*';
VACUUM;
