#include "findings/bisect.h"

#include "findings/base_build.h"

/* Indexes of commits. -1 is the base, and one past the last is the working tree. */
typedef struct {
    FmFinding *finding;
    int absent;
    int present;
} Range;

static void note_change(const char *path, int line, void *changed)
{
    (void)path;
    (void)line;
    *(bool *)changed = true;
}

/* The untried commit nearest to the middle of a range, or -1. */
static int next_commit(const Range *range, const bool *tried)
{
    int middle = range->absent + (range->present - range->absent) / 2, best = -1;
    for (int i = range->absent + 1; i < range->present; i++) {
        if (!tried[i] && (best < 0 || ABS(i - middle) < ABS(best - middle)))
            best = i;
    }
    return best;
}

/* One build of a commit serves every finding whose range holds it. */
static void try_commit(const FmCompareOptions *options, const char *commit, int index,
                       GArray *ranges, FmDeadline deadline)
{
    g_autoptr(FmBaseBuild) earlier_build =
        fm_base_build_open(options, commit, "bisect", deadline, NULL);
    for (guint i = 0; earlier_build && i < ranges->len; i++) {
        Range *range = &g_array_index(ranges, Range, i);
        if (index <= range->absent || index >= range->present)
            continue;
        FmBaseAnswer answer = fm_base_build_ask(earlier_build, range->finding, deadline);
        if (answer != FM_BASE_UNKNOWN)
            *(answer == FM_BASE_PRESENT ? &range->present : &range->absent) = index;
    }
}

void fm_bisect(const GPtrArray *findings, const FmCompareOptions *options, FmDeadline deadline)
{
    g_autoptr(GPtrArray) commits = fm_repo_commits_since(options->repo, options->base);
    int count = (int)commits->len;
    bool uncommitted = false;
    if (count == 0 || !fm_repo_each_changed_line(options->repo, commits->pdata[count - 1],
                                                 note_change, &uncommitted, NULL))
        return;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
    FM_EACH(FmFinding, finding, findings) {
        Range range = {finding, -1, uncommitted ? count : count - 1};
        g_array_append_val(ranges, range);
    }
    g_autofree bool *tried = g_new0(bool, count);
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        for (int at; !fm_deadline_passed(deadline) && (at = next_commit(range, tried)) >= 0;) {
            tried[at] = true;
            try_commit(options, commits->pdata[at], at, ranges, deadline);
        }
        if (range->present == range->absent + 1 && range->present < count)
            fm_text_set(&range->finding->introduced_by, commits->pdata[range->present]);
    }
}
