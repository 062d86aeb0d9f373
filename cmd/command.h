/* What main knows of each subcommand. */
#pragma once

#include "config/options.h"

typedef enum {
    FM_EXIT_PASSED,
    FM_EXIT_FINDINGS,
    FM_EXIT_USAGE,
    FM_EXIT_FAILED,
} FmExit;

typedef struct {
    const char *name;
    const char *arguments; /* as help shows them */
    const char *summary;
    FmOptionScope scope;
    guint least_arguments;
    guint most_arguments;
    /* Where it sets `error`, main prints that and takes the exit status from its code. */
    FmExit (*run)(FmOptions *options, GError **error);
} FmSubcommand;

extern const FmSubcommand fm_cmd_run, fm_cmd_findings, fm_cmd_fetch, fm_cmd_reproduce,
    fm_cmd_dismiss, fm_cmd_verify_patch, fm_cmd_publish, fm_cmd_merge, fm_cmd_state, fm_cmd_serve,
    fm_cmd_mcp, fm_cmd_export, fm_cmd_init, fm_cmd_doctor;
