/*
 * The main of a harness under libFuzzer, linked with --wrap=main. It either fuzzes, going on past
 * crashes, or merges a batch of inputs for those that add coverage.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "watch.h"

int __wrap_main(int argc, char **argv);
int fuzz_output(const void *data, size_t size, int continues);
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8_t *data, size_t size));
extern uint8_t __start___sancov_cntrs[] __attribute__((weak));
extern uint8_t __stop___sancov_cntrs[] __attribute__((weak));
extern const uintptr_t __start___sancov_pcs[][2] __attribute__((weak));
extern int fuzz_reached_calls __attribute__((weak)); /* of a generated harness */
extern _Thread_local uintptr_t __sancov_lowest_stack;

/* From mutators/mutator.h, which is not at hand where harnesses are compiled. */
typedef struct FmMutator FmMutator;
FmMutator *fm_mutator_open(void);
size_t fm_mutator_mutate(FmMutator *mutator, uint8_t *data, size_t size, size_t limit,
                         unsigned seed, size_t (*engine)(uint8_t *, size_t, size_t));
size_t fm_mutator_cross(FmMutator *mutator, const uint8_t *first, size_t first_size,
                        const uint8_t *second, size_t second_size, uint8_t *out, size_t limit,
                        unsigned seed);

enum {
    COUNT_BUCKETS = 8,
    DEPTH_FEATURES = 64,
    CALLS_PER_CROSSING = 8,
    LOADING_MARKS = 1 << 16,
    OUTPUT_BYTES = 32 << 10
};

static uint64_t microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* Returns true in a new process, and false in this one when that has ended. */
static bool fork_and_wait(void)
{
    pid_t child = fork();
    if (child < 0) {
        perror("fork");
        _exit(EXIT_FAILURE);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return child == 0;
}

/* Mutators. Both are weak, so that a harness's own win. */

static FmMutator *mutator;

static size_t mutate(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    return mutator ? fm_mutator_mutate(mutator, data, size, limit, seed, LLVMFuzzerMutate)
                   : LLVMFuzzerMutate(data, size, limit);
}

/* libFuzzer would cross in half of its mutations. Where this declines, it mutates instead. */
static size_t cross(const uint8_t *first, size_t first_size, const uint8_t *second,
                    size_t second_size, uint8_t *out, size_t limit, unsigned seed)
{
    if (!mutator || seed % CALLS_PER_CROSSING)
        return 0;
    return fm_mutator_cross(mutator, first, first_size, second, second_size, out, limit, seed);
}

__typeof__(mutate) LLVMFuzzerCustomMutator __attribute__((weak, alias("mutate")));
__typeof__(cross) LLVMFuzzerCustomCrossOver __attribute__((weak, alias("cross")));

/* Fuzzing. */

static struct {
    uint64_t most_executions;
    uint64_t started;
    long files_to_load;
    volatile bool *loading; /* shared by all starts, and indexed by the hash of a corpus file */
    bool running;
} fuzzing;

static bool has_run_enough(void)
{
    return fuzzing.most_executions && watch.status->executions >= fuzzing.most_executions;
}

/* libFuzzer's own handler would take a harness's exit() for a crash. */
static void leave_quietly(void)
{
    _exit(EXIT_SUCCESS);
}

/* A copy of this process would draw the same mutations as the last, and crash on the same one. */
static void skip_mutations(uint64_t count)
{
    uint8_t data[8] = {0};
    while (count--)
        LLVMFuzzerMutate(data, sizeof data / 2, sizeof data);
}

/*
 * Stays behind with the corpus loaded, and returns in a copy each time that the last copy died.
 * Gives way to a fresh start once the loading has paid off, since it knows nothing found since.
 */
static void hold_checkpoint(void)
{
    uint64_t loaded = microseconds(CLOCK_MONOTONIC);
    uint64_t stale = loaded + 500000 + 10 * (loaded - fuzzing.started);
    for (;;) {
        uint64_t before = watch.status->executions;
        if (fork_and_wait())
            break;
        if (has_run_enough() || microseconds(CLOCK_MONOTONIC) > stale)
            _exit(EXIT_SUCCESS);
        skip_mutations(2 * (watch.status->executions - before) + 1);
    }
    watch_start_timers();
}

/*
 * A file that passed the merging can still fail here: cut to the longest length, near the timeout,
 * or after other inputs. Its mark then stays, or it would end every start before any fuzzing.
 */
static void load_one(const uint8_t *data, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = mix(hash, data[i]);
    volatile bool *mark = &fuzzing.loading[hash % LOADING_MARKS];
    if (*mark)
        return;
    *mark = true;
    watch_run(data, size);
    *mark = false;
}

static int fuzz_one(const uint8_t *data, size_t size)
{
    if (!fuzzing.running) {
        fuzzing.running = true;
        atexit(leave_quietly);
        watch_start_timers();
    }
    /* libFuzzer starts with the empty input, so a crash on that would stop it for good. */
    if (size == 0)
        return 0;
    if (has_run_enough())
        _exit(EXIT_SUCCESS);
    if (fuzzing.files_to_load-- == 0 && !has_other_threads())
        hold_checkpoint();
    if (fuzzing.files_to_load >= 0)
        load_one(data, size);
    else if (watch_is_spent())
        _exit(EXIT_SUCCESS);
    else
        watch_run(data, size);
    return 0;
}

static long count_corpus_files(char **arguments)
{
    long count = 0;
    for (; *arguments; arguments++) {
        DIR *folder = **arguments == '-' ? NULL : opendir(*arguments);
        if (!folder)
            continue;
        for (const struct dirent *entry; (entry = readdir(folder));)
            count += entry->d_name[0] != '.';
        closedir(folder);
    }
    return count;
}

static int fuzz(int argc, char **argv)
{
    __typeof__(mutate) *volatile linked = LLVMFuzzerCustomMutator;
    if (linked == mutate)
        mutator = fm_mutator_open();
    fuzzing.most_executions = (uint64_t)number_from(FM_EXECUTIONS_VARIABLE);
    fuzzing.loading = map_file(FM_LOADING_FILE, LOADING_MARKS * sizeof *fuzzing.loading);
    while (!has_run_enough()) {
        uint64_t before = watch.status->executions;
        if (fork_and_wait()) {
            fuzzing.started = microseconds(CLOCK_MONOTONIC);
            fuzzing.files_to_load = count_corpus_files(argv + 1);
            _exit(LLVMFuzzerRunDriver(&argc, &argv, fuzz_one));
        }
        if (watch.status->executions == before)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

/* Sifting. */

static struct {
    size_t edges;
    uint32_t *smallest; /* for each feature: 1 + the size of the input that has it, or 0 */
    const uint8_t *weights;
    FmMerged *result;
    size_t size;
    uintptr_t stack;
    uint64_t started;
} merging;

/* Of the input under way. */
static struct {
    uint8_t records[OUTPUT_BYTES];
    size_t size;
    size_t last; /* where the last record starts */
} outputs;

/* For our harnesses, so that what a writer makes can feed a reader. Says whether it is wanted. */
int fuzz_output(const void *data, size_t size, int continues)
{
    uint32_t length = 0;
    size_t room = sizeof outputs.records - outputs.size;
    if (!merging.result || size == 0 || room <= sizeof length)
        return merging.result != NULL;
    if (!continues || outputs.size == 0) {
        outputs.last = outputs.size;
        outputs.size += sizeof length;
    }
    for (size_t i = 0; i < size && outputs.size < sizeof outputs.records; i++)
        outputs.records[outputs.size++] = ((const volatile uint8_t *)data)[i];
    length = (uint32_t)(outputs.size - outputs.last - sizeof length);
    memcpy(outputs.records + outputs.last, &length, sizeof length);
    return true;
}

static void save_outputs(void)
{
    int file = openat(watch.folder, FM_MERGE_OUTPUTS, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lseek(file, 0, SEEK_END) + OUTPUT_BYTES <= FM_MERGE_OUTPUTS_LIMIT &&
        write(file, outputs.records, outputs.size) < 0)
        perror(FM_MERGE_OUTPUTS);
    close(file);
}

static bool note_feature(size_t feature)
{
    uint32_t *smallest = &merging.smallest[feature];
    uint32_t size = (uint32_t)merging.size + 1;
    if (*smallest && size >= *smallest / 2)
        return false;
    merging.result->new_features += *smallest == 0;
    *smallest = size;
    return true;
}

static bool note_edge(size_t edge, uint8_t count)
{
    static const uint8_t bucket_ends[COUNT_BUCKETS] = {1, 2, 3, 7, 15, 31, 127, 255};
    uint32_t known = 0;
    size_t bucket = 0;
    for (size_t i = 0; i < COUNT_BUCKETS; i++) {
        known |= merging.smallest[edge * COUNT_BUCKETS + i];
        bucket += count > bucket_ends[i];
    }
    merging.result->edges++;
    if (merging.weights && merging.weights[edge] > merging.result->weight)
        merging.result->weight = merging.weights[edge];
    merging.result->new_edges += !known;
    return note_feature(edge * COUNT_BUCKETS + bucket);
}

static bool note_features(void)
{
    /* The depth of the stack is a feature too, so that ever deeper recursion is kept. */
    uint64_t depth = (merging.stack - __sancov_lowest_stack) | 1;
    bool useful = note_feature(merging.edges * COUNT_BUCKETS + (size_t)__builtin_clzll(depth));
    for (size_t edge = 0; edge < merging.edges; edge++) {
        uint64_t word = 1;
        if (edge % sizeof word == 0 && edge + sizeof word <= merging.edges)
            __builtin_memcpy(&word, __start___sancov_cntrs + edge, sizeof word);
        if (word == 0)
            edge += sizeof word - 1;
        else if (__start___sancov_cntrs[edge])
            useful |= note_edge(edge, __start___sancov_cntrs[edge]);
    }
    return useful;
}

/* Also runs at exit, which is how a program ends well. */
static void judge_input(void)
{
    if (!merging.result)
        return;
    watch.input = NULL;
    merging.result->microseconds =
        (uint32_t)(microseconds(CLOCK_THREAD_CPUTIME_ID) - merging.started);
    /* No corpus keeps the empty input, so it must leave its features to another. */
    bool useful = merging.size > 0 && note_features();
    merging.result->verdict = useful ? FM_MERGE_USEFUL : FM_MERGE_REDUNDANT;
    if (merging.result->new_edges > 0 && outputs.size > 0)
        save_outputs();
    outputs.size = 0;
    merging.result->bad_index = watch.saw_bad_index;
    if (&fuzz_reached_calls) {
        merging.result->reached_calls = (uint32_t)fuzz_reached_calls;
        fuzz_reached_calls = 0;
    }
    merging.result = NULL;
}

static void merge_one(const uint8_t *data, size_t size, FmMerged *result)
{
    memset(__start___sancov_cntrs, 0, merging.edges);
    result->verdict = FM_MERGE_FAILED;
    merging.result = result;
    merging.size = size;
    merging.stack = __sancov_lowest_stack = (uintptr_t)__builtin_frame_address(0);
    merging.started = microseconds(CLOCK_THREAD_CPUTIME_ID);
    watch_run(data, size);
    judge_input();
}

static uint32_t size_at(const uint8_t *entry)
{
    uint32_t size;
    memcpy(&size, entry, sizeof size);
    return size;
}

static const uint8_t *next_entry(const uint8_t *entry)
{
    return entry + sizeof(uint32_t) + size_at(entry);
}

static void open_weights(void)
{
    if (merging.edges == 0 || faccessat(watch.folder, FM_MERGE_WEIGHTS, F_OK, 0) != 0)
        return;
    merging.weights = map_file(FM_MERGE_WEIGHTS, merging.edges);
    uint64_t *places = map_file(FM_MERGE_PLACES, merging.edges * sizeof *places);
    uintptr_t bias = load_bias();
    for (size_t edge = 0; edge < merging.edges; edge++)
        places[edge] = __start___sancov_pcs[edge][0] - bias;
}

static int merge(int argc, char **argv)
{
    struct stat file;
    if (fstatat(watch.folder, FM_MERGE_INPUTS, &file, 0) != 0)
        return EXIT_FAILURE;
    const uint8_t *entry = map_file(FM_MERGE_INPUTS, (size_t)file.st_size);
    const uint8_t *end = entry + file.st_size;
    size_t count = 0;
    for (const uint8_t *each = entry; each < end; each = next_entry(each))
        count++;
    FmMerged *result = map_file(FM_MERGE_RESULTS, count * sizeof *result);
    merging.edges = (size_t)(__stop___sancov_cntrs - __start___sancov_cntrs);
    merging.smallest = map_file(FM_MERGE_SEEN, (merging.edges * COUNT_BUCKETS + DEPTH_FEATURES) *
                                                   sizeof *merging.smallest);
    open_weights();
    bool is_late = initialising_starts_threads(argc, argv);
    if (LLVMFuzzerInitialize && !is_late)
        LLVMFuzzerInitialize(&argc, &argv);
    atexit(judge_input);

    while (entry < end) {
        if (fork_and_wait()) {
            if (is_late)
                LLVMFuzzerInitialize(&argc, &argv);
            watch_start_timers();
            do {
                merge_one(entry + sizeof(uint32_t), size_at(entry), result++);
                entry = next_entry(entry);
                /* A process reports each bad index once, and the next input may have the same. */
            } while (entry < end && !watch_is_spent() && !watch.saw_bad_index);
            _exit(EXIT_SUCCESS);
        }
        if (result->verdict == FM_MERGE_NOT_RUN)
            return EXIT_FAILURE;
        for (; entry < end && result->verdict != FM_MERGE_NOT_RUN; result++)
            entry = next_entry(entry);
    }
    return EXIT_SUCCESS;
}

int __wrap_main(int argc, char **argv)
{
    watch_open();
    bool sifts = argc == 2 && strcmp(argv[1], FM_MERGE_ARGUMENT) == 0;
    _exit(sifts ? merge(1, argv) : fuzz(argc, argv));
}
