#include "coverage/coverage.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "coverage/lcov.h"
#include "sandbox/replay.h"

#define EXPORT_LIMIT (256 * FM_MIB)

/* Inputs get a share of the time, so that what they reached can still be read. */
static const double MOST_REPLAY_SHARE = 0.8;
static const double LEAST_REPLAY_SHARE = 0.4;
static const double READING_SECONDS = 1;
/* The counters outlive an input that is stopped, so little is lost with it. */
static const double INPUT_SECONDS = 0.7;

/* A line that none has run, in a file that a part enters; and all such, for each that it runs. */
static const double AHEAD_WEIGHT = 0.5;
static const double MOST_AHEAD = 2;

static guint32 number_at(const GArray *numbers, guint index)
{
    return g_array_index(numbers, guint32, index);
}

static void count_hits(FmCount *count, const GArray *hits)
{
    count->total += hits->len;
    for (guint i = 0; i < hits->len; i++)
        count->covered += number_at(hits, i) > 0;
}

static void count_totals(FmCoverage *coverage)
{
    coverage->totals = (FmTotals){0};
    FM_EACH(const FmFileCoverage, file, coverage->files) {
        count_hits(&coverage->totals.lines, file->line_hits);
        count_hits(&coverage->totals.branches, file->branch_hits);
    }
}

/* Merges two sorted lists. Entries of one line pair up in order, which is that of the source. */
static void unite(GArray **lines, GArray **hits, const GArray *other_lines,
                  const GArray *other_hits)
{
    g_autoptr(GArray) own_lines = *lines;
    g_autoptr(GArray) own_hits = *hits;
    *lines = g_array_sized_new(false, false, sizeof(guint32), own_lines->len);
    *hits = g_array_sized_new(false, false, sizeof(guint32), own_lines->len);
    for (guint own = 0, other = 0; own < own_lines->len || other < other_lines->len;) {
        guint64 own_line = own < own_lines->len ? number_at(own_lines, own) : G_MAXUINT64;
        guint64 other_line = other < other_lines->len ? number_at(other_lines, other) : G_MAXUINT64;
        guint32 line = MIN(own_line, other_line);
        guint64 sum = 0;
        if (own_line == line)
            sum += number_at(own_hits, own++);
        if (other_line == line)
            sum += number_at(other_hits, other++);
        guint32 saturated = MIN(sum, G_MAXUINT32);
        g_array_append_val(*lines, line);
        g_array_append_val(*hits, saturated);
    }
}

/* Where the file of `path` stands in the sorted list, or would stand. */
static guint file_position(const FmCoverage *coverage, const char *path)
{
    guint low = 0, high = coverage->files->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (strcmp(((const FmFileCoverage *)coverage->files->pdata[middle])->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const FmFileCoverage *fm_coverage_file(const FmCoverage *coverage, const char *path)
{
    guint position = file_position(coverage, path);
    const FmFileCoverage *file =
        position < coverage->files->len ? coverage->files->pdata[position] : NULL;
    return file && g_str_equal(file->path, path) ? file : NULL;
}

static void add_file(FmCoverage *coverage, const FmFileCoverage *other)
{
    guint position = file_position(coverage, other->path);
    if (!fm_coverage_file(coverage, other->path)) {
        g_ptr_array_insert(coverage->files, (int)position, fm_file_coverage_copy(other));
        return;
    }
    FmFileCoverage *file = coverage->files->pdata[position];
    unite(&file->lines, &file->line_hits, other->lines, other->line_hits);
    unite(&file->branch_lines, &file->branch_hits, other->branch_lines, other->branch_hits);
}

void fm_coverage_add(FmCoverage *coverage, const FmCoverage *other)
{
    FM_EACH(const FmFileCoverage, file, other->files)
        add_file(coverage, file);
    count_totals(coverage);
}

int fm_coverage_count_beyond(const FmCoverage *coverage, const FmCoverage *other)
{
    int count = 0;
    FM_EACH(const FmFileCoverage, file, coverage->files) {
        for (guint i = 0; i < file->lines->len; i++)
            count += g_array_index(file->line_hits, guint32, i) > 0 &&
                     fm_coverage_line_hits(other, file->path,
                                           (int)g_array_index(file->lines, guint32, i)) <= 0;
    }
    return count;
}

void fm_coverage_exclude(FmCoverage *coverage, const GPtrArray *patterns)
{
    for (guint i = coverage->files->len; i-- > 0;) {
        if (fm_path_matches(((const FmFileCoverage *)coverage->files->pdata[i])->path, patterns))
            g_ptr_array_remove_index(coverage->files, i);
    }
    count_totals(coverage);
}

static int compare_numbers(const void *first, const void *second)
{
    guint32 a = *(const guint32 *)first, b = *(const guint32 *)second;
    return (a > b) - (a < b);
}

gint64 fm_coverage_line_hits(const FmCoverage *coverage, const char *path, int line)
{
    const FmFileCoverage *file = fm_coverage_file(coverage, path);
    guint32 wanted = (guint32)line;
    guint index;
    if (!file || !g_array_binary_search(file->lines, &wanted, compare_numbers, &index))
        return -1;
    return number_at(file->line_hits, index);
}

static bool has_hits(const FmFileCoverage *file)
{
    FmCount count = {0};
    count_hits(&count, file->line_hits);
    return count.covered > 0;
}

/* Counts, for each line, the parts that run it or, with `by_file`, any line of its file. */
static FmCoverage *count_reachers(const GPtrArray *parts, bool by_file)
{
    FmCoverage *reachers = fm_coverage_new();
    FM_EACH(const FmCoverage, part, parts) {
        FM_EACH(const FmFileCoverage, file, part->files) {
            g_autoptr(FmFileCoverage) once = fm_file_coverage_copy(file);
            bool is_entered = by_file && has_hits(file);
            for (guint i = 0; i < once->line_hits->len; i++)
                g_array_index(once->line_hits, guint32, i) =
                    is_entered || number_at(file->line_hits, i) > 0;
            add_file(reachers, once);
        }
    }
    return reachers;
}

GArray *fm_coverage_shares(const GPtrArray *parts)
{
    g_autoptr(FmCoverage) reachers = count_reachers(parts, false);
    g_autoptr(FmCoverage) neighbours = count_reachers(parts, true);
    GArray *shares = g_array_new(false, false, sizeof(double));
    FM_EACH(const FmCoverage, part, parts) {
        double share = 0;
        FM_EACH(const FmFileCoverage, file, part->files) {
            const FmFileCoverage *all = fm_coverage_file(reachers, file->path);
            const FmFileCoverage *near = fm_coverage_file(neighbours, file->path);
            FmCount own = {0};
            count_hits(&own, file->line_hits);
            double ahead = 0;
            for (guint i = 0, at = 0; own.covered > 0 && i < file->lines->len; i++, at++) {
                while (number_at(all->lines, at) < number_at(file->lines, i))
                    at++;
                if (number_at(file->line_hits, i))
                    share += 1.0 / number_at(all->line_hits, at);
                else if (number_at(all->line_hits, at) == 0)
                    ahead += AHEAD_WEIGHT / number_at(near->line_hits, at);
            }
            share += MIN(ahead, MOST_AHEAD * own.covered);
        }
        g_array_append_val(shares, share);
    }
    return shares;
}

static bool replay_into(const FmTarget *target, const char *folder, const GPtrArray *paths,
                        FmDeadline deadline, GError **error)
{
    g_autoptr(FmSandbox) sandbox = fm_sandbox_copy(target->sandbox);
    fm_sandbox_show(sandbox, folder, FM_MOUNT_WRITE);
    /* %c keeps the counters in the file, where a crash leaves them; %m adds to those there. */
    g_autofree char *pattern = g_build_filename(folder, "%m%c.profraw", NULL);
    fm_sandbox_setenv(sandbox, "LLVM_PROFILE_FILE", pattern);
    FmTarget profiled = *target;
    profiled.sandbox = sandbox;
    const FmReplayOptions options = {.together = !target->isolated, .timeout = INPUT_SECONDS};
    g_autoptr(GPtrArray) replays = fm_replay_files(&profiled, paths, &options, deadline, error);
    return replays != NULL;
}

static FmOutcome *run_tool(FmCommand *command, const char *folder, FmDeadline deadline,
                           GError **error)
{
    fm_sandbox_show(command->sandbox, folder, FM_MOUNT_WRITE);
    command->output_limit = EXPORT_LIMIT;
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome || (fm_outcome_ok(outcome) && !outcome->truncated))
        return g_steal_pointer(&outcome);
    const char *tool = command->argv->pdata[0];
    g_autofree char *words = fm_text_clip(g_strstrip(outcome->err->str), 300);
    if (outcome->end == FM_END_TIMED_OUT)
        fm_fail(error, FM_ERROR_TIMEOUT, "%s did not end in time", tool);
    else if (outcome->truncated)
        fm_fail(error, FM_ERROR_FAILED, "%s wrote over %zu MiB", tool, EXPORT_LIMIT / FM_MIB);
    else
        fm_fail(error, FM_ERROR_FAILED, "%s could not read the coverage: %s", tool, words);
    return NULL;
}

static FmOutcome *export_lcov(const FmTarget *target, const char *folder, FmDeadline deadline,
                              GError **error)
{
    /* An empty profile in text stands in for the target's where no input was run. */
    if (!fm_file_write_beneath(folder, "empty.proftext", "", 0, error))
        return NULL;
    g_autoptr(GPtrArray) names = fm_folder_list(folder, false);
    g_autofree char *merged = g_build_filename(folder, "merged.profdata", NULL);
    g_autoptr(FmCommand) merge =
        fm_command_new(target->sandbox, "llvm-profdata", "merge", "-sparse", "-num-threads=1",
                       "-failure-mode=all", "-o", merged, NULL);
    FM_EACH(const char, name, names)
        fm_command_addf(merge, "%s/%s", folder, name);
    g_autoptr(FmOutcome) merging = run_tool(merge, folder, deadline, error);
    if (!merging)
        return NULL;
    g_autoptr(FmCommand) export =
        fm_command_new(target->sandbox, "llvm-cov", "export", "-format=lcov", "-skip-functions",
                       "-num-threads=1", "-instr-profile", merged, target->program, NULL);
    return run_tool(export, folder, deadline, error);
}

FmCoverage *fm_coverage_measure(const FmTarget *target, const GPtrArray *paths, FmDeadline deadline,
                                GError **error)
{
    g_autoptr(FmScratch) folder = fm_folder_make_unique(target->scratch, "coverage", error);
    double left = MAX(fm_deadline_left(deadline), READING_SECONDS);
    double share = CLAMP(1 - READING_SECONDS / left, LEAST_REPLAY_SHARE, MOST_REPLAY_SHARE);
    if (!folder || !replay_into(target, folder, paths, fm_deadline_share(deadline, share), error))
        return NULL;
    g_autoptr(FmOutcome) exported = export_lcov(target, folder, deadline, error);
    if (!exported)
        return NULL;
    FmCoverage *coverage = fm_coverage_new();
    g_autoptr(GPtrArray) files = fm_lcov_parse(exported->out->str);
    FM_EACH(FmFileCoverage, file, files) {
        g_autofree char *path = fm_target_relative_path(target, file->path);
        if (!path && fm_strings_contain(target->sources, file->path))
            path = g_strdup(fm_path_below(target->sandbox_tree, file->path));
        if (!path || g_strcmp0(file->path, target->harness_file) == 0 ||
            fm_strings_contain(target->support_files, path))
            continue;
        fm_text_set(&file->path, path);
        add_file(coverage, file);
    }
    count_totals(coverage);
    return coverage;
}

FmCoverage *fm_coverage_measure_one(const FmTarget *target, GBytes *input, FmDeadline deadline)
{
    g_autoptr(FmScratch) folder = fm_folder_make_unique(target->scratch, "input", NULL);
    g_autofree char *path = folder ? fm_file_store(folder, input, NULL) : NULL;
    g_autoptr(GPtrArray) paths = fm_strings_new();
    fm_strings_add(paths, path, NULL);
    return path ? fm_coverage_measure(target, paths, deadline, NULL) : NULL;
}
