-- Bounds what grows with every run.
DELETE FROM runs WHERE saved NOT IN (SELECT saved FROM runs ORDER BY saved DESC LIMIT 400);
DELETE FROM rounds WHERE rowid NOT IN (SELECT rowid FROM rounds ORDER BY saved DESC LIMIT 5000);
DELETE FROM findings WHERE change != '' AND change IN (
    SELECT change FROM findings GROUP BY change
    HAVING max(saved) < (SELECT max(saved) FROM findings) - 90 * 86400 * 1000000
);
