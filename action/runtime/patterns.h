/*
 * A build without sanitizers runs many times faster, and sees few bugs. So it notes each input
 * whose set of edges no earlier one had, for the sanitized builds to run. New coverage alone would
 * be too little: a bug often needs two known branches together.
 */
#pragma once

#include <sys/uio.h>

#include "watch.h"

extern uint8_t *__afl_area_ptr;
extern uint32_t __afl_map_size;

enum {
    PATTERN_BITS = 1 << 23,
    FREE_PATTERNS = 256,
    EXECUTIONS_PER_PATTERN = 8 /* after those, since the sanitized builds could not keep up */
};

/* Shared by all processes of the target. */
static struct {
    uint64_t count;
    uint64_t bytes;
    uint8_t seen[PATTERN_BITS / 8];
} * patterns;

static uint64_t hash_edges(void)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t hash = 0;
    for (size_t at = 0; at + sizeof hash <= __afl_map_size; at += sizeof hash) {
        uint64_t counts;
        __builtin_memcpy(&counts, __afl_area_ptr + at, sizeof counts);
        if (counts)
            hash = mix(mix(hash, at), (((counts & low_bits) + low_bits) | counts) & ~low_bits);
    }
    return hash ^ hash >> 32;
}

static void patterns_note(const uint8_t *data, size_t size, bool has_failed)
{
    uint32_t length = (uint32_t)size;
    if (!patterns || patterns->bytes + sizeof length + length > FM_PATTERNS_LIMIT ||
        (!has_failed &&
         patterns->count > FREE_PATTERNS + watch.status->executions / EXECUTIONS_PER_PATTERN))
        return;
    uint64_t bit = hash_edges() % PATTERN_BITS;
    if (patterns->seen[bit / 8] >> bit % 8 & 1)
        return;
    patterns->seen[bit / 8] |= 1 << bit % 8;
    int file = openat(watch.folder, FM_PATTERNS_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct iovec parts[] = {{&length, sizeof length}, {(void *)data, size}};
    if (pwritev(file, parts, 2, (off_t)patterns->bytes) == (ssize_t)(sizeof length + size)) {
        patterns->count++;
        patterns->bytes += sizeof length + size;
    }
    close(file);
}

/* A program's exit, or a smashed stack, ends the process before the input is noted otherwise. */
static void note_last_pattern(bool has_failed)
{
    if (watch.input)
        patterns_note(watch.input, watch.size, has_failed);
}

static void note_pattern_at_exit(void)
{
    note_last_pattern(false);
}

static void note_failing_pattern(void)
{
    note_last_pattern(true);
}

static void patterns_open(void)
{
    if (!number_from(FM_PATTERNS_VARIABLE))
        return;
    patterns = map_file(FM_PATTERNS_SEEN, sizeof *patterns);
    watch.on_fatal = note_failing_pattern;
    atexit(note_pattern_at_exit);
}
