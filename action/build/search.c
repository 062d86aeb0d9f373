/* Tries a project's ways to build in turn, until one gives its whole library, and keeps the best.
 */
#include "build/try.h"

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/scan.h"
#include "build/lacks.h"
#include "build/project/packages.h"
#include "record/paths.h"

/* A build that compiles less of the project's own sources may be of a small part. */
#define ENOUGH_SHARE 0.3
#define MOST_ROUNDS 12

typedef struct {
    FmBuild *build;
    GString *log;
    FmDeadline deadline;
    char *failure; /* the words for the first way that failed, even where a later one worked */
    FmPlan *best;  /* of a build in part, whose folders are set aside */
    double best_score;
    GPtrArray *packages; /* that the ways which were tried lack */
    int rounds;          /* of installing them */
} Search;

FmAttempt *fm_build_find_attempt(const FmPlan *plan, const GPtrArray *attempts)
{
    FM_EACH(FmAttempt, attempt, attempts)
        if (g_str_equal(attempt->system->name, plan->project->system) &&
            g_str_equal(attempt->folder, plan->folder) &&
            g_strcmp0(attempt->command, plan->command) == 0)
            return attempt;
    return NULL;
}

/* Of the sources that a unit includes, as an amalgamation does. */
static gint64 included_bytes(const FmBuild *build, const FmUnit *unit)
{
    g_autofree char *code = fm_layout_read_code(build->layout, unit->file),
                    *folder = g_path_get_dirname(unit->path);
    g_autoptr(GPtrArray) parts = fm_scan_all("^\\s*#\\s*include\\s*\"([^\"]+\\.c\\w*)\"", code);
    gint64 bytes = 0;
    FM_EACH(const char, part, parts) {
        g_autofree char *below = g_build_filename("/", folder, part, NULL),
                        *path = g_canonicalize_filename(below, "/");
        const FmEntry *entry = fm_copy_find(build->plan->entries, path + 1);
        bytes += entry ? entry->size : 0;
    }
    return bytes;
}

static double compiled_share(const FmBuild *build)
{
    const FmPlan *plan = build->plan;
    gint64 all = fm_systems_own_bytes(plan->entries, NULL), compiled = 0;
    FM_EACH(const FmUnit, unit, plan->project->units) {
        const FmEntry *entry = fm_copy_find(plan->entries, unit->path);
        if (entry && (unit->role == FM_ROLE_LIBRARY || unit->role == FM_ROLE_PROGRAM))
            compiled += entry->size + 1 + included_bytes(build, unit);
    }
    return all > 0 ? (double)compiled / (double)all : 1;
}

static void move_folders(const FmLayout *layout, bool aside)
{
    const char *folders[] = {layout->source.host, layout->tree.host};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *other = g_strconcat(folders[i], ".best", NULL);
        fm_folder_remove(aside ? other : folders[i]);
        if (rename(aside ? folders[i] : other, aside ? other : folders[i]) != 0)
            fm_log_debug("%s could not be moved", folders[i]);
        fm_folder_make(folders[i], NULL);
    }
}

static void note_failure(Search *search, const FmTry *try, FmTryResult result)
{
    const FmBuild *build = search->build;
    g_autofree char *log = fm_layout_translate(build->layout, try->log->str, ".", "(build)");
    g_autofree char *cause = result == FM_TRY_EMPTY
                                 ? g_strdup("compiled no C or C++. It must call $CC or $CXX, or a "
                                            "compiler by its plain name.")
                                 : fm_lacks_explain(build, log, search->packages);
    if (search->failure)
        return;
    g_autoptr(GPtrArray) sentences = fm_strings_new();
    fm_strings_add(sentences,
                   result == FM_TRY_EMPTY         ? "--build-command"
                   : try->attempt->system->script ? try->attempt->system->name
                                                  : "clang",
                   cause, NULL);
    if (try->attempt->system == &fm_system_fuzzing_script)
        fm_strings_add_all(sentences, build->plan->warnings);
    search->failure = fm_strings_join(sentences, " ");
}

/* Returns whether it is worth trying again. */
static bool install_what_lacks(Search *search)
{
    FmBuildOptions *options = &search->build->options;
    if (!options->may_install || search->packages->len == 0)
        return false;
    g_autofree char *names = fm_strings_join(search->packages, " ");
    g_autoptr(GError) fault = NULL;
    fm_log_info("installing %s, which the build lacks", names);
    if (fm_packages_install(search->packages, &fault))
        fm_strings_add_all(options->installed, search->packages);
    else
        fm_log_warn("%s could not be installed: %s", names, fault->message);
    options->may_install = !fault && ++search->rounds < MOST_ROUNDS;
    if (!fault)
        g_ptr_array_set_size(search->packages, 0);
    return !fault;
}

/* One way, again after each package that it lacked. */
static FmTryResult try_one(Search *search, const FmAttempt *attempt, bool configured,
                           GError **error)
{
    FmBuild *build = search->build;
    for (bool is_first_failure = !search->failure;; configured = false) {
        g_autoptr(GString) log = g_string_new(NULL);
        FmTry try = {build, attempt, log, search->deadline};
        FmTryResult result = fm_try_run(&try, configured, error);
        g_string_append_printf(search->log, "==== %s in ./%s\n%s\n", attempt->system->name,
                               attempt->folder, log->str);
        if ((result == FM_TRY_BUILT && build->plan->is_partial) || result == FM_TRY_FAILED ||
            (result == FM_TRY_EMPTY && build->options.command))
            note_failure(search, &try, result);
        /* Commands from a README may well be those for the manual. */
        bool is_needless = search->best && search->best_score >= ENOUGH_SHARE && attempt->is_guess;
        if (result == FM_TRY_ERROR || is_needless || !install_what_lacks(search))
            return result;
        if (is_first_failure)
            g_clear_pointer(&search->failure, g_free);
    }
}

/*
 * Where the project's own build fails, its sources alone may lack the configuration that makes them
 * right. So they count only if every one compiles and links.
 */
static FmTryResult try_each(Search *search, const GPtrArray *attempts, GError **error)
{
    FmBuild *build = search->build;
    FmTryResult result = FM_TRY_FAILED;
    bool own_build_failed = false;
    FM_EACH(const FmAttempt, attempt, attempts) {
        bool is_bare = attempt->system == &fm_system_bare;
        bool is_last_resort =
            is_bare && own_build_failed && fm_systems_own_bytes(build->plan->entries, NULL) > 0;
        if (is_bare && (search->best || (is_last_resort && search->packages->len > 0)))
            break;
        if (attempt->is_rescue && search->best)
            continue;
        /* A build that got past the wrapper has still generated what the sources include. */
        result = try_one(search, attempt, is_bare && result == FM_TRY_EMPTY, error);
        if (result == FM_TRY_ERROR)
            return result;
        bool is_partial = result == FM_TRY_BUILT && build->plan->is_partial;
        if (is_last_resort && (result != FM_TRY_BUILT || is_partial))
            break;
        own_build_failed |= result == FM_TRY_FAILED && !attempt->is_guess;
        if (result != FM_TRY_BUILT)
            continue;
        double share = compiled_share(build), score = is_partial ? share / 2 : share;
        bool is_enough =
            attempt->system->is_scripted || is_bare || (!is_partial && share >= ENOUGH_SHARE);
        if (is_enough && (!search->best || score >= search->best_score))
            return result;
        if (!search->best || score > search->best_score) {
            fm_plan_free(search->best);
            search->best = fm_plan_copy(build->plan);
            search->best_score = score;
            move_folders(build->layout, true);
        }
    }
    if (!search->best)
        return FM_TRY_FAILED;
    move_folders(build->layout, false);
    fm_record_assign(&fm_plan_type, build->plan, search->best);
    return FM_TRY_BUILT;
}

bool fm_build_run_project(FmBuild *build, const FmPlan *earlier, FmDeadline deadline,
                          GError **error)
{
    g_autoptr(GPtrArray) attempts = fm_systems_choose(build->plan->entries, &build->options);
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GPtrArray) packages = fm_strings_new();
    Search search = {build, log, deadline, .packages = packages};
    g_autoptr(GError) fault = NULL;
    const FmAttempt *known = earlier ? fm_build_find_attempt(earlier, attempts) : NULL;
    FmTryResult result = FM_TRY_FAILED;
    /* A script need not work twice in one folder. */
    if (known && !known->system->is_scripted)
        result = fm_try_run(&(FmTry){build, known, log, deadline}, true, &fault);
    if (result != FM_TRY_ERROR &&
        (result != FM_TRY_BUILT || build->plan->is_partial > earlier->is_partial))
        result = try_each(&search, attempts, &fault);
    g_autofree char *failure = search.failure;
    fm_plan_free(search.best);
    build->plan->lacks_packages = packages->len > 0 && build->plan->is_partial;

    g_autofree char *log_file = g_build_filename(build->options.work, "build.log", NULL);
    if (!fm_file_write(log_file, log->str, (gssize)log->len, error))
        return false;
    if (fault && fault->code == FM_ERROR_TIMEOUT && !fm_stop_requested())
        return fm_fail(error, FM_ERROR_BUILD,
                       "%s%sThe build did not finish in time. Raise --build-timeout, or build less "
                       "with --build-command. Full log: %s",
                       failure ?: "", failure ? " " : "", log_file);
    if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    else if (result != FM_TRY_BUILT)
        fm_fail(error, FM_ERROR_BUILD, "%s Full log: %s",
                failure ?: "no way to build compiled any C or C++.", log_file);
    else if (failure)
        g_ptr_array_add(build->plan->warnings,
                        build->plan->is_partial
                            ? g_strdup_printf("Built in part: %s", failure)
                            : g_strdup_printf("Built with %s, because %s",
                                              build->plan->project->system, failure));
    return result == FM_TRY_BUILT;
}
