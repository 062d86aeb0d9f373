/* Maps what a build lacks to the packages of Debian or Ubuntu, and installs those. */
#pragma once

#include "build/project/diagnose.h"

/*
 * The package that would meet a need and is not installed, or NULL. It asks a table, and then the
 * distribution's index of files if the machine has it or `may_install` allows getting it.
 */
char *fm_packages_find(const FmNeed *need, bool may_install);

/* Whether the distribution has a package of that name, which is not installed. */
bool fm_packages_lack(const char *name);

/* The package of the library that a folder, such as a submodule, is named after; or NULL. */
char *fm_packages_named_after(const char *folder);

/* Those of its headers that lie in /usr/include, by their paths from there. */
GPtrArray *fm_packages_headers(const char *name);

/* With sudo, unless the user is root. */
bool fm_packages_install(const GPtrArray *names, GError **error);

/* Adds the flags that link the libraries whose headers `code` includes. */
void fm_packages_add_libraries(GPtrArray *link_flags, const char *code);
