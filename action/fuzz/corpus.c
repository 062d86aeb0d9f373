#include "fuzz/corpus.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/lock.h"
#include "base/text.h"

/* Past either, only an input that reaches a new edge is saved; past twice as much, none. */
#define CORPUS_FILES 10000
#define CORPUS_BYTES (32 * FM_MIB)

/* A file is slow from so many times what four in five stay under, and this much more. */
#define SLOW_FACTOR 4
#define SLOW_MS 3

#define GUEST_MS 100
#define MOST_PIONEERS 1000
#define LARGEST_PIONEER (32 * FM_KIB)

#define BATCH_FILES 20000
#define BATCH_BYTES (8 * FM_MIB)

/* A few redundant files cost nothing, and may be useful again on another commit. */
#define FEWEST_TO_PRUNE 64
#define LEAST_SHARE_TO_PRUNE 0.25

typedef struct {
    char *name;
    gsize size;
    guint32 microseconds;
} Entry;

struct FmCorpus {
    GMutex lock;
    const FmTarget *target;
    char *folder;
    FmScratch *copies;
    FmMerger *merger;
    GHashTable *saved;    /* the names in `folder` */
    GHashTable *unwanted; /* those of them that fm_corpus_prune is to remove */
    GHashTable *copied;   /* the names in `copies` */
    GHashTable *triggers; /* the names of saved files that were run, to whether they failed */
    GPtrArray *history;   /* their paths, oldest first */
    GArray *useful;       /* Entry */
    GPtrArray *pioneers;  /* GBytes */
    guint count;          /* the useful files, and those saved without a run */
    gsize bytes;          /* of the same */
};

static void clear_entry(void *entry)
{
    g_free(((Entry *)entry)->name);
}

static GArray *entries_new(void)
{
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

static void note_trigger(FmCorpus *corpus, const char *name, const FmMerged *result)
{
    if (result->verdict != FM_MERGE_NOT_RUN)
        g_hash_table_insert(
            corpus->triggers, g_strdup(name),
            GINT_TO_POINTER(result->verdict == FM_MERGE_FAILED || result->bad_index));
}

FmCorpus *fm_corpus_new(const FmTarget *target, const char *folder, GError **error)
{
    g_autoptr(FmCorpus) corpus = g_new0(FmCorpus, 1);
    g_mutex_init(&corpus->lock);
    corpus->target = target;
    corpus->folder = g_strdup(folder);
    corpus->saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    corpus->unwanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    corpus->copied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    corpus->triggers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    corpus->history = fm_strings_new();
    corpus->useful = entries_new();
    corpus->pioneers = fm_inputs_new();
    if (!(corpus->copies = fm_folder_make_unique(target->scratch, "corpus", error)) ||
        !(corpus->merger = fm_merger_new(target, error)))
        return NULL;
    return g_steal_pointer(&corpus);
}

void fm_corpus_free(FmCorpus *corpus)
{
    if (!corpus)
        return;
    g_array_unref(corpus->useful);
    g_ptr_array_unref(corpus->pioneers);
    g_ptr_array_unref(corpus->history);
    g_hash_table_unref(corpus->copied);
    g_hash_table_unref(corpus->triggers);
    g_hash_table_unref(corpus->unwanted);
    g_hash_table_unref(corpus->saved);
    fm_merger_free(corpus->merger);
    g_clear_pointer(&corpus->copies, fm_scratch_free);
    g_free(corpus->folder);
    g_mutex_clear(&corpus->lock);
    g_free(corpus);
}

/* Appends an Entry for `input` to `useful`, and makes the copy that engines get. */
static bool use(FmCorpus *corpus, GArray *useful, GBytes *input, const FmMerged *result,
                GError **error)
{
    Entry entry = {fm_file_content_name(input), g_bytes_get_size(input), result->microseconds};
    g_array_append_val(useful, entry);
    if (g_hash_table_contains(corpus->copied, entry.name))
        return true;
    char *path = fm_file_store(corpus->copies, input, error);
    if (!path) {
        g_array_set_size(useful, useful->len - 1);
        return false;
    }
    g_ptr_array_add(corpus->history, path);
    if (result->new_edges > 0 && entry.size <= LARGEST_PIONEER &&
        corpus->pioneers->len < MOST_PIONEERS)
        g_ptr_array_add(corpus->pioneers, g_bytes_ref(input));
    g_hash_table_add(corpus->copied, g_strdup(entry.name));
    return true;
}

static int compare_entries(const void *first, const void *second)
{
    gsize a = ((const Entry *)first)->size, b = ((const Entry *)second)->size;
    return (a > b) - (a < b);
}

static int compare_times(const void *first, const void *second)
{
    guint32 a = ((const Entry *)first)->microseconds, b = ((const Entry *)second)->microseconds;
    return (a > b) - (a < b);
}

static GArray *list_saved(FmCorpus *corpus)
{
    GArray *entries = entries_new();
    g_autoptr(GPtrArray) names = fm_folder_list(corpus->folder, false);
    g_hash_table_remove_all(corpus->saved);
    FM_EACH(const char, name, names) {
        g_hash_table_add(corpus->saved, g_strdup(name));
        g_autofree char *path = g_build_filename(corpus->folder, name, NULL);
        GStatBuf status;
        if (!g_hash_table_contains(corpus->unwanted, name) && g_lstat(path, &status) == 0 &&
            (gsize)status.st_size <= FM_LIMIT_INPUT) {
            Entry entry = {g_strdup(name), (gsize)status.st_size};
            g_array_append_val(entries, entry);
        }
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

/* The content of the next batch of `entries`. One that cannot be read is empty. */
static GPtrArray *read_batch(const FmCorpus *corpus, const GArray *entries, guint first)
{
    GPtrArray *batch = fm_inputs_new();
    gsize bytes = 0;
    for (guint i = first; i < entries->len && batch->len < BATCH_FILES && bytes < BATCH_BYTES;
         i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        GBytes *input = fm_file_read_beneath(corpus->folder, entry->name, FM_LIMIT_INPUT, NULL);
        g_ptr_array_add(batch, input ? input : g_bytes_new(NULL, 0));
        bytes += entry->size;
    }
    return batch;
}

static void give_up(FmCorpus *corpus, const GPtrArray *redundant, guint all)
{
    if (redundant->len < FEWEST_TO_PRUNE || redundant->len < LEAST_SHARE_TO_PRUNE * all)
        return;
    FM_EACH(const char, name, redundant)
        g_hash_table_add(corpus->unwanted, g_strdup(name));
}

void fm_corpus_prune(FmCorpus *corpus, FmDeadline deadline)
{
    FM_LOCK(&corpus->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, corpus->unwanted);
    for (void *name; !fm_deadline_passed(deadline) && g_hash_table_iter_next(&each, &name, NULL);) {
        g_autofree char *path = g_build_filename(corpus->folder, name, NULL);
        if (g_unlink(path) == 0)
            g_hash_table_remove(corpus->saved, name);
        g_hash_table_iter_remove(&each);
    }
}

bool fm_corpus_minimise(FmCorpus *corpus, FmAllowance allowance, GPtrArray *failures,
                        FmDeadline deadline, GError **error)
{
    FM_LOCK(&corpus->lock);
    g_autoptr(FmMerger) merger = fm_merger_new(corpus->target, error);
    if (!merger)
        return false;
    g_autoptr(GArray) entries = list_saved(corpus);
    g_autoptr(GArray) useful = entries_new();
    g_autoptr(GPtrArray) redundant = g_ptr_array_new();
    guint run = 0;
    for (guint first = 0; first < entries->len && !fm_deadline_passed(deadline);) {
        g_autoptr(GPtrArray) batch = read_batch(corpus, entries, first);
        g_autoptr(GArray) results =
            fm_merger_run(merger, batch, allowance, failures, deadline, error);
        if (!results)
            return false;
        for (guint i = 0; i < batch->len; i++, first++) {
            const FmMerged *result = &g_array_index(results, FmMerged, i);
            run += result->verdict != FM_MERGE_NOT_RUN;
            note_trigger(corpus, g_array_index(entries, Entry, first).name, result);
            if (g_bytes_get_size(batch->pdata[i]) == 0)
                continue;
            if (result->verdict == FM_MERGE_REDUNDANT)
                g_ptr_array_add(redundant, g_array_index(entries, Entry, first).name);
            if (result->verdict == FM_MERGE_USEFUL &&
                !use(corpus, useful, batch->pdata[i], result, error))
                return false;
        }
    }
    give_up(corpus, redundant, entries->len);
    if (run < entries->len && corpus->useful->len > 0)
        return true;
    FmMerger *old_merger = corpus->merger;
    GArray *old_useful = corpus->useful;
    corpus->merger = g_steal_pointer(&merger);
    corpus->useful = g_steal_pointer(&useful);
    fm_merger_free(old_merger);
    g_array_unref(old_useful);
    corpus->count = corpus->useful->len;
    corpus->bytes = 0;
    for (guint i = 0; i < corpus->useful->len; i++)
        corpus->bytes += g_array_index(corpus->useful, Entry, i).size;
    return true;
}

static bool has_room(const FmCorpus *corpus, GBytes *input, const FmMerged *result)
{
    guint times = result->new_edges ? 2 : 1;
    gsize size = g_bytes_get_size(input);
    return size > 0 && corpus->count < times * CORPUS_FILES &&
           corpus->bytes + size <= times * CORPUS_BYTES;
}

static bool save(FmCorpus *corpus, GBytes *input, GError **error)
{
    g_autofree char *path = fm_file_store(corpus->folder, input, error);
    if (!path)
        return false;
    char *name = g_path_get_basename(path);
    g_hash_table_remove(corpus->unwanted, name);
    if (g_hash_table_add(corpus->saved, name)) {
        corpus->count++;
        corpus->bytes += g_bytes_get_size(input);
    }
    return true;
}

typedef struct {
    bool save_unrun;
    bool needs_edge;
    GPtrArray *tried; /* or NULL */
    FmGain gain;
} Queue;

static bool take_in(FmCorpus *corpus, GBytes *input, const FmMerged *result, Queue *queue,
                    GError **error)
{
    bool useful = result->verdict == FM_MERGE_USEFUL && (result->new_edges || !queue->needs_edge);
    bool unrun = result->verdict == FM_MERGE_NOT_RUN;
    if (queue->tried && (useful || result->verdict == FM_MERGE_REDUNDANT))
        g_ptr_array_add(queue->tried, g_bytes_ref(input));
    if (!(useful || (unrun && queue->save_unrun)) || !has_room(corpus, input, result))
        return true;
    if (!save(corpus, input, error))
        return false;
    if (unrun)
        return true;
    g_autofree char *name = fm_file_content_name(input);
    note_trigger(corpus, name, result);
    queue->gain.kept++;
    queue->gain.edges += (int)MIN(result->new_edges, G_MAXUINT16);
    queue->gain.features += (int)MIN(result->new_features, G_MAXUINT16);
    return use(corpus, corpus->useful, input, result, error);
}

/* They come in thousands, so one that is far slower than the corpus is not waited for. */
static FmAllowance allowance_of_guests(const FmCorpus *corpus)
{
    FmAllowance allowance = fm_allowance_usual();
    for (guint i = 0; i < corpus->useful->len; i++)
        allowance.usual_ms =
            MAX(allowance.usual_ms,
                1 + (int)(g_array_index(corpus->useful, Entry, i).microseconds / 1000));
    allowance.timeout_ms = MIN(allowance.timeout_ms, GUEST_MS + 4 * allowance.usual_ms);
    return allowance;
}

static bool add(FmCorpus *corpus, const GPtrArray *inputs, Queue *queue, GPtrArray *failures,
                FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) sorted = fm_inputs_new();
    fm_inputs_add_all(sorted, inputs);
    fm_merger_sort(sorted);
    FM_LOCK(&corpus->lock);
    FmAllowance allowance = queue->needs_edge ? allowance_of_guests(corpus) : fm_allowance_usual();
    g_autoptr(GArray) results =
        fm_merger_run(corpus->merger, sorted, allowance, failures, deadline, error);
    bool ran = results != NULL;
    for (guint i = 0; i < sorted->len; i++) {
        const FmMerged *result = ran ? &g_array_index(results, FmMerged, i) : &(FmMerged){0};
        if (!take_in(corpus, sorted->pdata[i], result, queue, ran ? error : NULL))
            return false;
    }
    return ran;
}

bool fm_corpus_add_seeds(FmCorpus *corpus, const GPtrArray *seeds, GPtrArray *tried,
                         GPtrArray *failures, FmDeadline deadline, GError **error)
{
    return add(corpus, seeds, &(Queue){.tried = tried}, failures, deadline, error);
}

bool fm_corpus_add_guests(FmCorpus *corpus, const GPtrArray *guests, FmGain *gain,
                          GPtrArray *failures, FmDeadline deadline, GError **error)
{
    Queue queue = {.needs_edge = true};
    bool added = add(corpus, guests, &queue, failures, deadline, error);
    *gain = queue.gain;
    return added;
}

GPtrArray *fm_corpus_take_pioneers(FmCorpus *corpus)
{
    FM_LOCK(&corpus->lock);
    GPtrArray *pioneers = corpus->pioneers;
    corpus->pioneers = fm_inputs_new();
    return pioneers;
}

GPtrArray *fm_corpus_take_outputs(FmCorpus *corpus)
{
    FM_LOCK(&corpus->lock);
    return fm_merger_take_outputs(corpus->merger);
}

bool fm_corpus_add_finds(FmCorpus *corpus, const GPtrArray *finds, FmGain *gain,
                         GPtrArray *failures, FmDeadline deadline, GError **error)
{
    Queue queue = {.save_unrun = true};
    bool added = add(corpus, finds, &queue, failures, deadline, error);
    *gain = queue.gain;
    return added;
}

FmScratch *fm_corpus_lend(FmCorpus *corpus, int most_ms, GError **error)
{
    g_autoptr(FmScratch) folder = fm_folder_make_unique(corpus->target->scratch, "seeds", error);
    if (!folder)
        return NULL;
    FM_LOCK(&corpus->lock);
    for (guint i = 0; i < corpus->useful->len; i++) {
        const char *name = g_array_index(corpus->useful, Entry, i).name;
        g_autofree char *from = g_build_filename(corpus->copies, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        if ((int)(g_array_index(corpus->useful, Entry, i).microseconds / 1000) <= most_ms &&
            link(from, to) != 0 && errno != EEXIST) {
            fm_fail_errno(error, "cannot link %s", to);
            return NULL;
        }
    }
    if (corpus->useful->len == 0 && !fm_file_write_beneath(folder, "line", "\n", 1, error))
        return NULL;
    return g_steal_pointer(&folder);
}

GPtrArray *fm_corpus_history(FmCorpus *corpus, guint first)
{
    FM_LOCK(&corpus->lock);
    GPtrArray *paths = fm_strings_new();
    for (guint i = first; i < corpus->history->len; i++)
        g_ptr_array_add(paths, g_strdup(corpus->history->pdata[i]));
    return paths;
}

GPtrArray *fm_corpus_sample(FmCorpus *corpus, guint count)
{
    FM_LOCK(&corpus->lock);
    GPtrArray *sample = fm_inputs_new();
    for (guint i = 0, all = corpus->useful->len; i < all && sample->len < count; i++) {
        if (g_random_double() * (all - i) >= count - sample->len)
            continue;
        const char *name = g_array_index(corpus->useful, Entry, i).name;
        GBytes *input = fm_file_read_beneath(corpus->copies, name, FM_MIB, NULL);
        if (input)
            g_ptr_array_add(sample, input);
    }
    return sample;
}

void fm_corpus_update_triggers(FmCorpus *corpus, GPtrArray *names)
{
    FM_LOCK(&corpus->lock);
    for (guint i = names->len; i-- > 0;) {
        if (g_hash_table_contains(corpus->triggers, names->pdata[i]) ||
            !g_hash_table_contains(corpus->saved, names->pdata[i]))
            g_ptr_array_remove_index_fast(names, i);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, corpus->triggers);
    for (void *name, *fails; g_hash_table_iter_next(&each, &name, &fails);) {
        if (fails)
            fm_strings_add(names, name, NULL);
    }
    g_hash_table_remove_all(corpus->triggers);
}

FmCorpusFigures fm_corpus_figures(FmCorpus *corpus)
{
    FM_LOCK(&corpus->lock);
    FmCorpusFigures figures = {.saved = (int)g_hash_table_size(corpus->saved),
                               .useful = (int)corpus->useful->len};
    g_array_sort(corpus->useful, compare_times);
    if (figures.useful > 0)
        figures.slow_ms =
            SLOW_MS +
            (int)(g_array_index(corpus->useful, Entry, figures.useful * 4 / 5).microseconds *
                  SLOW_FACTOR / 1000);
    g_array_sort(corpus->useful, compare_entries);
    if (figures.useful > 0)
        figures.usual_size =
            (int)g_array_index(corpus->useful, Entry, figures.useful * 9 / 10).size;
    for (guint i = 0; i < corpus->useful->len; i++) {
        const Entry *entry = &g_array_index(corpus->useful, Entry, i);
        figures.longest = MAX(figures.longest, (int)entry->size);
        figures.slowest_ms = MAX(figures.slowest_ms, (int)(entry->microseconds / 1000));
        figures.seconds += entry->microseconds / 1e6;
    }
    return figures;
}
