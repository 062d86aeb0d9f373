/* Checks that this machine can build and run fuzz targets, and names the remedy where it cannot. */
#pragma once

#include "sandbox/command.h"

typedef struct {
    const char *name;
    const char *subject; /* what works if the check passes */
    const char *remedy;
    bool is_optional; /* only some projects or findings need it */
} FmHealthCheck;

/* Up to one whose name is NULL. */
extern const FmHealthCheck fm_health_checks[];

/* Returns a detail such as a version, which may be empty. The error has cause and remedy. */
char *fm_health_run(const FmSandbox *sandbox, const FmHealthCheck *check, FmDeadline deadline,
                    GError **error);

/* The one check that a run needs: an empty program with sanitizers builds and ends cleanly. */
bool fm_health_check_sanitizers(const FmSandbox *sandbox, FmDeadline deadline, GError **error);
