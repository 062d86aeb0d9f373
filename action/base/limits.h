/* Limits on input that several modules read. docs/limits.md lists these and every other. */
#pragma once

#include <glib.h>

#define FM_KIB ((gsize)1024)
#define FM_MIB (1024 * FM_KIB)

#define FM_LIMIT_CONFIG FM_MIB
#define FM_LIMIT_DICTIONARY (4 * FM_MIB)
#define FM_LIMIT_INPUT (8 * FM_MIB) /* one seed, corpus file or crash input */
#define FM_LIMIT_SOURCE_FILE (32 * FM_MIB)
#define FM_LIMIT_PATCH FM_MIB
#define FM_LIMIT_REPORT (64 * FM_MIB)

/* What one input may cost a target before it is a timeout or out of memory. */
#define FM_LIMIT_INPUT_SECONDS 10
#define FM_LIMIT_TARGET_MB 2560
