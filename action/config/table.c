#include "config/table.h"

#include "mutators/mutator.h"

#define ROW(name, kind, member, ...)                                     \
    {                                                                    \
        name, FM_OPTION_##kind, offsetof(FmOptions, member), __VA_ARGS__ \
    }
#define ONE_OF(...)                  \
    .choices = (const char *const[]) \
    {                                \
        __VA_ARGS__, NULL            \
    }

enum {
    RUN = FM_FOR_RUN,
    KEY = FM_FOR_FILE,
    FUZZES = RUN | FM_FOR_MCP,
    CHECKS = FUZZES | FM_FOR_VERIFY_PATCH,
    BUILDS = CHECKS | FM_FOR_REPRODUCE,
    JUDGES = RUN | FM_FOR_MERGE,
    SHARES = JUDGES | FM_FOR_PUBLISH | FM_FOR_STATE,
    READS = FM_FOR_FINDINGS | FM_FOR_DISMISS | FM_FOR_MERGE | FM_FOR_SERVE,
    EVERY = FM_FOR_FILE - 1,
};

// clang-format off
const FmOption fm_option_table[] = {
    ROW("source", PATH, source, (BUILDS & ~RUN) | READS | FM_FOR_INIT, "DIR", ".", "The project"),
    ROW("state", PATH, state, BUILDS | READS | FM_FOR_STATE, "DIR", ".fuzzmend/state",
        "Where findings and corpora are kept"),
    ROW("out", PATH, out, BUILDS | SHARES, "DIR", ".fuzzmend/out", "Where reports are written"),
    ROW("work", PATH, work, BUILDS | FM_FOR_MERGE | FM_FOR_DOCTOR, "DIR", NULL,
        "Where builds are kept; by default in your cache folder"),
    ROW("time", DURATION, time, CHECKS, "TIME", "10m",
        "Wall clock for all that follows the project's build: 90, 90s, 10m, 1h30m"),
    ROW("jobs", NUMBER, jobs, BUILDS, "N", NULL, "Cores to use; by default all",
        .least = 1, .most = 1024),

    ROW("build-command", TEXT, build_command, BUILDS | KEY, "COMMAND", NULL,
        "Build with this shell command"),
    ROW("build-root", TEXT, build_root, BUILDS | KEY, "DIR", NULL,
        "The subfolder to build in; by default it is found"),
    ROW("build-timeout", DURATION, build_timeout, BUILDS, "TIME", "30m",
        "Limit for the project's build, and for the base's"),
    ROW("build-network", SWITCH, build_network, BUILDS, NULL, NULL, "Let the build use the network"),
    ROW("test-command", TEXT, test_command, CHECKS | KEY, "COMMAND", NULL,
        "Run the project's tests with this shell command when checking a patch"),
    ROW("sanitizers", CHOICES, sanitizers, BUILDS, "LIST", "address,undefined", "Sanitizers",
        ONE_OF("address", "undefined")),
    ROW("no-sandbox", SWITCH, no_sandbox, BUILDS | FM_FOR_DOCTOR, NULL, NULL,
        "Run the project's code unconfined; only for code that you trust"),

    ROW("harness", PATHS, harnesses, FUZZES | KEY, "FILE", NULL, "Fuzz these harness sources only",
        .key = "harnesses", .gate = true),
    ROW("generate", CHOICE, generate, FUZZES | KEY, "WHEN", "auto",
        "Write harnesses beside the project's own, not at all, or in their place",
        ONE_OF("auto", "never", "only"), .gate = true),
    ROW("entry-point", TEXTS, entry_points, FUZZES | KEY, "GLOB", NULL,
        "Write harnesses for these functions only", .key = "entry-points", .gate = true),
    ROW("pin-entry-point", TEXTS, pin_entry_points, FUZZES | KEY, "FUNCTION", NULL,
        "Keep this function's harness whatever it gains", .key = "pin-entry-points"),
    ROW("exclude-entry-point", TEXTS, exclude_entry_points, FUZZES | KEY, "GLOB", NULL,
        "Write no harness for these functions", .key = "exclude-entry-points", .gate = true),
    ROW("exclude-path", TEXTS, exclude_paths, FUZZES | KEY, "GLOB", NULL,
        "Take no harness, entry point or coverage from these paths",
        .key = "exclude-paths", .gate = true),
    ROW("seeds", PATHS, seeds, FUZZES | KEY, "DIR", NULL, "More seeds: a folder, a file or a zip"),
    ROW("dict", PATHS, dictionaries, FUZZES | KEY, "FILE", NULL, "More tokens",
        .key = "dictionaries"),

    ROW("engines", CHOICES, engines, FUZZES, "LIST", "afl,libfuzzer", "Engines",
        ONE_OF("afl", "libfuzzer")),
    ROW("mutators", CHOICES, mutators, FUZZES, "LIST", NULL,
        "Our mutators; by default all that fit each input", ONE_OF(FM_MUTATOR_NAMES, "none")),
    ROW("plateau", REAL, plateau, FUZZES, "POINTS", "1",
        "Two rounds that each gain less line coverage are a plateau", .most = 100),
    ROW("stop-on-plateau", SWITCH, stop_on_plateau, RUN, NULL, NULL,
        "End early when every harness has reached its plateau"),
    ROW("shard", TEXT, shard, RUN, "I/N", NULL, "Be shard I, from 1, of N"),
    ROW("crashes", PATHS, crashes, RUN, "DIR", NULL, "Triage inputs that were found elsewhere"),
    ROW("no-fuzz", SWITCH, no_fuzz, RUN, NULL, NULL, "Only replay known findings and --crashes"),
    ROW("no-patch", SWITCH, no_patch, RUN, NULL, NULL, "Spend no time on patches"),

    ROW("base", TEXT, base, RUN, "REV", NULL,
        "Say of each finding whether the change since REV introduced it"),
    ROW("scope", CHOICE, scope, RUN, "WHOSE", NULL,
        "Whose findings these are; by default a change's with --base, except on a push",
        ONE_OF("default", "change")),
    ROW("fail-on", CHOICE, fail_on, JUDGES, "WHICH", "new", "Which findings give exit status 1",
        ONE_OF("new", "any", "never")),
    ROW("fail-verdicts", CHOICES, fail_verdicts, JUDGES, "LIST", "vulnerability,assertion_failure",
        "Which verdicts count for --fail-on and open issues",
        ONE_OF("vulnerability", "library_hardening", "assertion_failure", "oom", "timeout",
               "harness_bug", "duplicate", "non_reproducible", "needs_investigation")),
    ROW("visibility", CHOICE, visibility, SHARES, "WHICH", NULL,
        "The repository's; by default from GitHub's event, and private elsewhere",
        ONE_OF("public", "private")),
    ROW("disclose", SWITCH, disclose, SHARES, NULL, NULL,
        "Show memory errors in full on a public repository"),

    ROW("llm-provider", CHOICE, llm_provider, RUN, "NAME", "none", "Let a model help",
        ONE_OF("none", "claude", "openai", "openai-compat", "ollama")),
    ROW("llm-model", TEXT, llm_model, RUN, "NAME", NULL, "The model"),
    ROW("llm-endpoint", TEXT, llm_endpoint, RUN, "URL", NULL, "The provider's base address"),
    ROW("llm-max-tokens", NUMBER, llm_max_tokens, RUN, "N", "500000",
        "Tokens that one run may spend, in and out", .least = 1, .most = G_MAXINT),
    ROW("llm-context", NUMBER, llm_context, RUN, "N", "65536", "The context size to ask Ollama for",
        .least = 512, .most = 1 << 24),

    ROW("dashboard", CHOICE, dashboard, RUN, "WHEN", "auto",
        "Serve the dashboard during the run; auto is on a terminal outside CI",
        ONE_OF("auto", "on", "off")),
    ROW("port", NUMBER, port, RUN | FM_FOR_SERVE, "N", "8765",
        "The dashboard's port on 127.0.0.1; 0 for a free one", .most = 65535),
    ROW("bundle", PATH, bundle, FM_FOR_REPRODUCE, "FILE", NULL,
        "Take the finding from its bundle, with no state"),
    ROW("reason", TEXT, reason, FM_FOR_DISMISS, "TEXT", NULL, "Why it needs no fix"),
    ROW("json", SWITCH, json, FM_FOR_FINDINGS, NULL, NULL, "Print JSON"),
    ROW("force", SWITCH, force, FM_FOR_INIT, NULL, NULL, "Replace a workflow that is there"),

    ROW("no-sarif", SWITCH, no_sarif, FM_FOR_PUBLISH, NULL, NULL, "Leave out code scanning"),
    ROW("no-comment", SWITCH, no_comment, FM_FOR_PUBLISH, NULL, NULL,
        "Leave out the pull request's comment"),
    ROW("no-issues", SWITCH, no_issues, FM_FOR_PUBLISH, NULL, NULL, "Leave out issues"),
    ROW("no-annotations", SWITCH, no_annotations, FM_FOR_PUBLISH, NULL, NULL,
        "Leave out annotations"),
    ROW("no-summary", SWITCH, no_summary, FM_FOR_PUBLISH, NULL, NULL, "Leave out the job summary"),
    ROW("artifact", PATH, artifact, FM_FOR_PUBLISH, "DIR", NULL,
        "Write a copy of --out without what is withheld"),
    ROW("category", TEXT, category, FM_FOR_PUBLISH | FM_FOR_STATE, "NAME", NULL,
        "Keeps several fuzzmend jobs of one repository apart"),
    ROW("archive", PATH, archive, FM_FOR_STATE, "FILE", NULL, "The packed state"),
    ROW("max-mb", NUMBER, max_mb, FM_FOR_STATE, "N", "500", "The most corpus to store",
        .least = 1, .most = 10000),
    ROW("without-findings", SWITCH, without_findings, FM_FOR_STATE, NULL, NULL,
        "Pack the corpus and harnesses only"),
    ROW("storage-repo", TEXT, storage_repo, FM_FOR_STATE, "URL", NULL,
        "The git repository that keeps the state"),
    ROW("storage-branch", TEXT, storage_branch, FM_FOR_STATE, "NAME", "fuzzmend-state",
        "Its branch"),

    ROW("verbose", SWITCH, verbose, EVERY, NULL, NULL, "Log each step"),
    {NULL},
};
// clang-format on
