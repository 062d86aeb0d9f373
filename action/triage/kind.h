/* What is known of each type of crash. The table is assets/kinds.ini. */
#pragma once

#include "record/finding.h"

/* The value of `key` for this crash's type and access, or NULL. */
char *fm_kind_value(const FmCrash *crash, const char *key);

/* Whether that value is `value`. */
bool fm_kind_has(const FmCrash *crash, const char *key, const char *value);

/* Whether it is a timeout or the use of too much memory, of which a single stack says little. */
bool fm_kind_is_limit(const FmCrash *crash);

/* The verdict that it has if it is the project's fault. */
FmVerdict fm_kind_harm(const FmCrash *crash);

FmLevel fm_kind_severity(const FmCrash *crash);

/* Whether `crash` does more harm than `other`. */
bool fm_kind_is_graver(const FmCrash *crash, const FmCrash *other);
