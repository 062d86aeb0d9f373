-- A verdict follows from a finding's evidence, so what only the verdict held becomes evidence.
-- Each finding gets its alias.
-- The next run tests again the calls of a written harness that was doubted.
UPDATE findings SET record = json_set(record,
    '$.evidence', json_object(
        'repeat', CASE
            WHEN json_extract(record, '$.rule_verdict') = 'non_reproducible' THEN 'never'
            ELSE 'always' END,
        'calls', CASE
            WHEN json_extract(record, '$.harness.origin') IN ('generated', 'model')
                AND json_extract(record, '$.rule_verdict') IN ('harness_bug', 'needs_investigation') THEN 'untested'
            ELSE 'sound' END,
        'has_opinion', json(CASE
            WHEN json_extract(record, '$.analysis.author') = 'model'
                AND json_extract(record, '$.verdict') != 'duplicate' THEN 'true'
            ELSE 'false' END),
        'opinion', json_extract(record, '$.verdict')),
    '$.alias', lower(hex(randomblob(6))),
    '$.reported', json(CASE
        WHEN coalesce(json_extract(record, '$.run'), 0) <= (SELECT max(number) FROM runs) THEN 'true'
        ELSE 'false' END))
WHERE json_valid(record);

-- A change's copy of a finding goes by the same alias.
UPDATE findings SET record = json_set(record, '$.alias',
    (SELECT json_extract(first.record, '$.alias') FROM findings AS first
     WHERE first.id = findings.id AND json_valid(first.record) ORDER BY first.change LIMIT 1))
WHERE json_valid(record)
