/* Reads and extends .fuzzmend.yml, which belongs to the repository under test. */
#pragma once

#include "config/options.h"

#define FM_CONFIG_FILE ".fuzzmend.yml"

typedef enum {
    FM_KEYS_GATE = 1 << 0, /* dismissals, exclusions and the build: all that can hide a finding */
    FM_KEYS_OTHER = 1 << 1,
    FM_KEYS_ALL = FM_KEYS_GATE | FM_KEYS_OTHER,
} FmKeys;

/* Takes `keys` from the file's `text`, where no flag set them. Its paths lie in `source`. */
bool fm_config_apply(FmOptions *options, GBytes *text, const char *source, FmKeys keys,
                     GError **error);

/* The same for the file in `source`, if it has one. */
bool fm_config_load(FmOptions *options, const char *source, FmKeys keys, GError **error);

/* Adds a dismissal to the file in `source`, keeping its comments and layout. */
bool fm_config_dismiss(const char *source, const char *id, const char *reason, GError **error);
