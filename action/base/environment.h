/* The one reader of this process's environment. */
#pragma once

/* NULL where the variable is unset or empty. */
const char *fm_environment(const char *name);

/* The same for a key or token, which the log hides from then on. */
const char *fm_environment_secret(const char *name);

/* The same without the spaces and line breaks that come with pasting. */
char *fm_environment_pasted_secret(const char *name);
