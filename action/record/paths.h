/* What a file's path says about it, by the customs of C and C++ projects. */
#pragma once

#include "record/project.h"

bool fm_path_is_source(const char *path); /* C or C++, to be compiled */
bool fm_path_is_header(const char *path);
bool fm_path_is_assembly(const char *path);
FmLanguage fm_path_language(const char *path);

/* Whether it is prose, a picture or a fuzzer's input, on which no compilation depends. */
bool fm_path_is_inert(const char *path);

/* The role that the folders of a relative path suggest; FM_ROLE_LIBRARY where they say nothing. */
FmRole fm_path_folder_role(const char *path);

/* Whether it lies in a folder of somebody else's code, whatever it is there. */
bool fm_path_is_vendored(const char *path);

/* Whether it lies in a folder of old code, which counts only where a build asks for it. */
bool fm_path_is_retired(const char *path);

/* The same as the folders' role, but also going by the file's own name. */
FmRole fm_path_role(const char *path);

/* For a source that is known to be no part of the library, a looser likeness makes it a test. */
FmRole fm_path_program_role(const char *path);

/* Whether code of this role is linked into every harness. */
bool fm_path_role_is_linked(FmRole role);

/* The file's name without folders and extension. */
char *fm_path_stem(const char *path);
