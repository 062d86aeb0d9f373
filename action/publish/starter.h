/* The workflow with which a repository starts to use the action. */
#pragma once

#include "base/error.h"

/* Stands for the action wherever we cannot know the account that hosts it. */
#define FM_STARTER_PLACEHOLDER "OWNER/fuzzmend@v1"

/* Writes it into the repository that holds `source`, and returns its path. */
char *fm_starter_write(const char *source, const char *action, bool replace, GError **error);
