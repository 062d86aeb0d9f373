/*
 * What the runner and fuzzmend-init, the parent of every child, say to each other.
 *
 *   fuzzmend-init MEMORY_MB FILE_MB DISK FOLDER NAME=VALUE... -- PROGRAM ARGUMENT...
 *
 * DISK is a folder that the program may write to, and FOLDER the one that it starts in.
 *
 * Each byte that it reads from the control socket is a signal for the program. The end of that
 * stream, which is also what the runner's death looks like, ends all its descendants. Its last act
 * is to write one FmInitResult there.
 */
#pragma once

#define FM_INIT_CONTROL 3

typedef struct {
    int wait_status;
    int was_killed;
    int was_too_large;
    int filled_disk;
    double cpu_seconds;
} FmInitResult;
