/* What a build taught us about a project: its translation units, their flags and its headers. */
#pragma once

#include "record/record.h"

typedef enum {
    FM_LANGUAGE_C,
    FM_LANGUAGE_CXX,
} FmLanguage;
extern const char *const fm_language_names[];

typedef enum {
    FM_ROLE_LIBRARY,  /* linked into every harness */
    FM_ROLE_VENDORED, /* the same, but somebody else's code */
    FM_ROLE_PROGRAM,  /* part of a tool that the project ships */
    FM_ROLE_TEST,
    FM_ROLE_EXAMPLE,
    FM_ROLE_HARNESS,
} FmRole;
extern const char *const fm_role_names[];

typedef struct {
    char *path;       /* relative to the repository; NULL for a file that the build generated */
    char *file;       /* absolute, as the build's sandbox sees it */
    char *directory;  /* where the compiler ran, likewise */
    GPtrArray *flags; /* what parsing needs: -I, -D, -std and the like, with absolute paths */
    FmLanguage language;
    FmRole role;
} FmUnit;
FM_DECLARE_RECORD(FmUnit, fm_unit)

typedef struct {
    char *system;        /* "cmake", "make", ... */
    char *root;          /* our copy of the repository, for this process to read */
    char *sandbox_root;  /* the same folder as compilers, debug information and profiles name it */
    GPtrArray *units;    /* FmUnit; also the tests and examples that were not built */
    GPtrArray *headers;  /* the public headers, absolute as the sandbox sees them */
    GPtrArray *flags;    /* what a harness is compiled with, beside the instrumentation */
    char *cxx_standard;  /* the -std flag to add to those for C++ */
    GPtrArray *exported; /* the symbols that a harness can link to */
    char *digest;        /* changes whenever a source, header or flag does */
    char *checkout;      /* the user's tree, which lacks what the build generated */
    bool has_library;    /* the build makes one, and not only programs */
    bool is_tool;        /* it installs programs, and neither a library nor a header */
    GPtrArray *installed_programs; /* their names */
    GPtrArray *ignored;            /* the files of the copy that git ignores */
} FmProject;
FM_DECLARE_RECORD(FmProject, fm_project)

/* Whether a file of the repository is a unit of the library or of a program. */
bool fm_project_compiles(const FmProject *project, const char *path);
