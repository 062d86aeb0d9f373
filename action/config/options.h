/* Every option, declared once, for flags, help, .fuzzmend.yml and the check of action.yml. */
#pragma once

#include "base/error.h"

/* The commands, as bits, so that an option can name those that take it. */
typedef enum {
    FM_FOR_RUN = 1 << 0,
    FM_FOR_FINDINGS = 1 << 1,
    FM_FOR_REPRODUCE = 1 << 2,
    FM_FOR_DISMISS = 1 << 3,
    FM_FOR_VERIFY_PATCH = 1 << 4,
    FM_FOR_PUBLISH = 1 << 5,
    FM_FOR_MERGE = 1 << 6,
    FM_FOR_SERVE = 1 << 7,
    FM_FOR_MCP = 1 << 8,
    FM_FOR_INIT = 1 << 9,
    FM_FOR_DOCTOR = 1 << 10,
    FM_FOR_STATE = 1 << 11,
    FM_FOR_FETCH = 1 << 12,
    FM_FOR_EXPORT = 1 << 13,
    FM_FOR_FILE = 1 << 14, /* a key of .fuzzmend.yml */
} FmOptionScope;

/* Lists are GPtrArray of char *, never NULL. A choice is held in lower case. */
typedef struct {
    GPtrArray *arguments; /* the words that are no option */
    char *source;
    char *state;
    char *out;
    char *work;
    bool verbose;
    bool no_sandbox;
    int jobs;

    double time;
    double build_timeout;
    char *build_command;
    char *build_root;
    char *test_command;
    bool build_network;
    bool install_packages;
    GPtrArray *sanitizers;

    GPtrArray *harnesses;
    char *generate;
    GPtrArray *entry_points;
    GPtrArray *pin_entry_points;
    GPtrArray *exclude_entry_points;
    GPtrArray *exclude_paths;
    GPtrArray *command_lines;
    GPtrArray *seeds;
    GPtrArray *dictionaries;
    GPtrArray *crashes;
    bool no_fuzz;
    bool no_patch;
    GPtrArray *engines;
    GPtrArray *mutators;
    double plateau;
    bool stop_on_plateau;
    char *shard; /* "I/N" */
    int shard_index;
    int shard_count;

    char *base;
    char *scope;
    char *fail_on;
    GPtrArray *fail_verdicts;
    GHashTable *dismissed; /* id to reason */
    char *visibility;      /* "public" or "private" */
    bool disclose;
    GPtrArray *disclosed;
    GPtrArray *recipients;
    char *bundles;
    char *identity;
    char *repository;
    char *newer_than;
    bool for_merge;

    char *llm_provider;
    char *llm_model;
    char *llm_endpoint;
    int llm_max_tokens;
    int llm_context;

    int port;
    char *dashboard; /* "auto", "on" or "off" */
    char *bundle;
    char *reason;
    bool json;
    bool force;

    bool no_sarif;
    bool no_comment;
    bool no_issues;
    bool no_annotations;
    bool no_summary;
    char *artifact;
    char *archive;
    char *storage_repo;
    char *storage_branch;
    char *category;
    bool without_findings;
    int max_mb;

    GHashTable *given; /* the names of the options that a flag set */
} FmOptions;

/* Reads the words after the command's name. Paths become absolute. */
FmOptions *fm_options_parse(FmOptionScope command, char *const *words, GError **error);
void fm_options_free(FmOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmOptions, fm_options_free)

/* Whether a flag set the option of this name. */
bool fm_options_given(const FmOptions *options, const char *name);
