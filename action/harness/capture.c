#include "harness/capture.h"

#include <string.h>

#include "api/read.h"
#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "harness/capture_probes.h"
#include "learn/traces.h"
#include "seeds/seeds.h"

#define NOTE_PREFIX "harness/capture/"
#define MOST_PROGRAMS 32
#define MOST_FRUITLESS 4 /* programs in a row that add nothing, after which the rest can wait */
#define RUN_SECONDS 1.5
#define LEAST_SECONDS 0.5
#define MOST_SEEDS 400 /* of one program, as is the next */
#define MOST_BYTES (256 * FM_KIB)
#define LONGEST_OUTPUT 16384
#define FILE_MB 16

/* What the store keeps of one program. */
typedef struct {
    char *digest;
    double too_few_seconds; /* the time in which it did not build; 0 once it is done with */
    GPtrArray *seeds;
    FmApiUsage *trace;
} FmCaptured;
FM_DECLARE_RECORD(FmCaptured, fm_captured)
FM_DEFINE_RECORD(FmCaptured, fm_captured, FM_FIELD(FmCaptured, digest, STRING),
                 FM_FIELD(FmCaptured, too_few_seconds, DOUBLE), FM_FIELD(FmCaptured, seeds, INPUTS),
                 FM_FIELD_OF(FmCaptured, trace, RECORD, &fm_api_usage_type));

typedef struct Program {
    const FmUnit *unit;
    FmHarness *harness;
    struct Program *server; /* that it is the client of */
    bool is_server;
    double promise; /* what it may give, for the time that it takes to compile */
    char *digest;
    FmCaptured *captured; /* NULL until it has been tried */
} Program;

typedef struct {
    FmBuild *build;
    FmStore *store;
    const FmApi *api;
    FmDeadline deadline;
    GMutex lock;
    GHashTable *known; /* GBytes, borrowed */
    int fruitless;
} Capture;

static void program_free(void *data)
{
    Program *program = data;
    fm_harness_free(program->harness);
    g_free(program->digest);
    g_clear_pointer(&program->captured, fm_captured_free);
    g_free(program);
}

static Program *read_program(const FmProject *project, const FmApi *api, const FmUnit *unit)
{
    if (!unit->path || (unit->role != FM_ROLE_TEST && unit->role != FM_ROLE_EXAMPLE))
        return NULL;
    g_autofree char *source = fm_file_read_text_beneath(project->root, unit->path, FM_MIB, NULL);
    if (!source || !g_regex_match_simple("\\bmain\\s*\\(", source, G_REGEX_RAW, 0))
        return NULL;
    g_autoptr(GPtrArray) probes = fm_capture_probes(api, source);
    g_autofree char *lines = fm_strings_join(probes, "\n");

    Program *program = g_new0(Program, 1);
    program->unit = unit;
    program->harness = fm_harness_new();
    program->harness->origin = FM_ORIGIN_PROGRAM;
    program->harness->path = g_strdup(unit->path);
    program->harness->source = fm_text_fill(fm_asset("harness/capture.c"), "PROBES", lines, NULL);
    g_autofree char *both = g_strconcat(source, program->harness->source, NULL);
    program->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, both, -1);
    program->harness->name = g_strdup_printf("capture-%.12s", program->digest);
    double cost = (strlen(source) + 40 * FM_KIB) * (unit->language == FM_LANGUAGE_CXX ? 8.0 : 1.0);
    program->promise = (1 + MIN(probes->len, 8)) / cost;
    return program;
}

/* "x-client.c" talks to "x-server.c", or to another whose name starts like that. */
static void find_server(Program *program, const GPtrArray *programs)
{
    const char *path = program->unit->path;
    const char *client = g_strrstr(path, "client");
    if (!client)
        return;
    g_autofree char *start = g_strdup_printf("%.*sserver", (int)(client - path), path);
    FM_EACH(Program, other, programs) {
        if (g_str_has_prefix(other->unit->path, start)) {
            other->is_server = true;
            program->server = other;
        }
    }
    program->promise *= program->server ? 2 : 1;
}

static int by_promise(const void *left, const void *right)
{
    double first = (*(Program *const *)left)->promise;
    double second = (*(Program *const *)right)->promise;
    return (first < second) - (first > second);
}

static GPtrArray *find_programs(const FmProject *project, const FmApi *api)
{
    GPtrArray *programs = g_ptr_array_new_with_free_func(program_free);
    FM_EACH(const FmUnit, unit, project->units) {
        Program *program = read_program(project, api, unit);
        if (program)
            g_ptr_array_add(programs, program);
    }
    FM_EACH(Program, program, programs)
        find_server(program, programs);
    g_ptr_array_sort(programs, by_promise);
    return programs;
}

static void read_seeds(GPtrArray *seeds, GBytes *file)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(file, &size);
    gsize total = 0;
    guint32 length = 0;
    for (gsize at = sizeof length; at <= size && seeds->len < MOST_SEEDS;
         at += length + sizeof length) {
        memcpy(&length, data + at - sizeof length, sizeof length);
        if (length == 0 || length > size - at)
            return;
        /* Long ones may not take the room that the short ones after them need. */
        if (total + length * 32 <= MOST_BYTES || total + length <= MOST_BYTES / 2) {
            total += length;
            g_ptr_array_add(seeds, g_bytes_new(data + at, length));
        }
    }
}

static bool run_program(const Capture *capture, const Program *program, FmCaptured *captured,
                        GError **error)
{
    g_autoptr(FmTarget) target = fm_build_target(capture->build, program->harness,
                                                 FM_VARIANT_REPLAY, capture->deadline, error);
    g_autoptr(FmScratch) folder =
        target ? fm_folder_make_unique(target->scratch, "capture", error) : NULL;
    if (!folder)
        return false;
    g_autoptr(FmTarget) server = program->server
                                     ? fm_build_target(capture->build, program->server->harness,
                                                       FM_VARIANT_REPLAY, capture->deadline, NULL)
                                     : NULL;
    g_autofree char *home = g_path_get_dirname(program->unit->file);
    g_autofree char *file = g_build_filename(folder, "seeds", NULL);
    g_autoptr(FmCommand) command =
        fm_command_new(target->sandbox, "sh", "-c", fm_asset("harness/capture.sh"), "capture", home,
                       file, target->program, server ? server->program : "", NULL);
    command->file_mb = FILE_MB;
    fm_sandbox_show(command->sandbox, folder, FM_MOUNT_WRITE);
    fm_sandbox_setenv(command->sandbox, "ASAN_OPTIONS", "detect_leaks=0:symbolize=0");
    if (server)
        fm_sandbox_show(command->sandbox, server->program, FM_MOUNT_READ);
    g_autoptr(FmOutcome) outcome =
        fm_command_run(command, MIN(capture->deadline, fm_deadline_in(RUN_SECONDS)), error);
    g_autoptr(GBytes) kept = fm_file_read_beneath(folder, "seeds", FILE_MB * FM_MIB, NULL);
    if (kept)
        read_seeds(captured->seeds, kept);
    /* Text there is a log more often than not, and anything else is what an encoder made. */
    g_autoptr(GBytes) output = fm_file_read_beneath(folder, "seeds.output", FILE_MB * FM_MIB, NULL);
    gsize size = output ? MIN(g_bytes_get_size(output), LONGEST_OUTPUT) : 0;
    if (size > 0 &&
        !g_utf8_validate_len(g_bytes_get_data(output, NULL), g_bytes_get_size(output), NULL))
        g_ptr_array_insert(captured->seeds, 0, g_bytes_new(g_bytes_get_data(output, NULL), size));
    g_autoptr(GBytes) calls = fm_file_read_beneath(folder, "seeds.calls", FILE_MB * FM_MIB, NULL);
    if (calls)
        captured->trace = fm_traces_read(capture->api, program->unit, calls);
    return outcome != NULL;
}

static bool is_due(Capture *capture, const Program *program)
{
    FM_LOCK(&capture->lock);
    double left = fm_deadline_left(capture->deadline);
    if (program->is_server || capture->fruitless >= MOST_FRUITLESS || left < LEAST_SECONDS)
        return false;
    const FmCaptured *before = program->captured;
    return !before || (before->too_few_seconds > 0 && left > 2 * before->too_few_seconds);
}

static void count_new_seeds(Capture *capture, const GPtrArray *seeds)
{
    FM_LOCK(&capture->lock);
    capture->fruitless++;
    FM_EACH(GBytes, seed, seeds)
        if (!g_hash_table_contains(capture->known, seed) && g_hash_table_add(capture->known, seed))
            capture->fruitless = 0;
}

static void try_program(void *item, void *data)
{
    Program *program = item;
    Capture *capture = data;
    if (!is_due(capture, program))
        return;
    g_clear_pointer(&program->captured, fm_captured_free);
    FmCaptured *captured = program->captured = fm_captured_new();
    captured->digest = g_strdup(program->digest);
    double seconds = fm_deadline_left(capture->deadline);
    g_autoptr(GError) error = NULL;
    run_program(capture, program, captured, &error);
    if (captured->seeds->len == 0 && fm_deadline_passed(capture->deadline))
        captured->too_few_seconds = seconds;
    fm_log_debug("%u seeds from running %s%s%.300s", captured->seeds->len, program->unit->path,
                 error ? ": " : "", error ? error->message : "");
    count_new_seeds(capture, captured->seeds);

    g_autofree char *key = g_strconcat(NOTE_PREFIX, program->unit->path, NULL);
    g_autofree char *note = fm_record_print(&fm_captured_type, captured);
    fm_store_set_note(capture->store, key, note);
}

/* Takes what earlier runs captured, and forgets the programs that have changed or gone. */
static void recall(FmStore *store, const GPtrArray *programs)
{
    g_autoptr(GPtrArray) keys = fm_store_note_keys(store, NOTE_PREFIX);
    FM_EACH(const char, key, keys) {
        g_autofree char *note = fm_store_note(store, key);
        g_autoptr(FmCaptured) captured =
            note ? fm_record_parse(&fm_captured_type, note, NULL) : NULL;
        FM_EACH(Program, program, programs)
            if (captured && !program->captured && g_strcmp0(captured->digest, program->digest) == 0)
                program->captured = g_steal_pointer(&captured);
        if (!note || captured)
            fm_store_set_note(store, key, NULL);
    }
}

/* One seed of each program in turn. */
static GPtrArray *gather(const GPtrArray *programs)
{
    GPtrArray *seeds = fm_inputs_new();
    for (guint turn = 0; turn < MOST_SEEDS; turn++)
        FM_EACH(const Program, program, programs)
            if (program->captured && turn < program->captured->seeds->len)
                g_ptr_array_add(seeds, g_bytes_ref(program->captured->seeds->pdata[turn]));
    return seeds;
}

GPtrArray *fm_capture_run(GPtrArray *seeds, FmBuild *build, FmStore *store, const FmApi *api,
                          int jobs, FmDeadline deadline)
{
    g_autoptr(GPtrArray) programs = find_programs(fm_build_project(build), api);
    recall(store, programs);
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    for (guint i = 0; i < MIN(programs->len, MOST_PROGRAMS); i++)
        g_ptr_array_add(best, programs->pdata[i]);

    g_autoptr(GHashTable) known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    FM_EACH(GBytes, seed, seeds)
        g_hash_table_add(known, seed);
    Capture capture = {
        .build = build, .store = store, .api = api, .deadline = deadline, .known = known};
    if (fm_sandbox_is_confined(fm_build_sandbox(build)))
        fm_parallel_each(best, jobs, try_program, &capture);
    g_mutex_clear(&capture.lock);

    g_autoptr(GPtrArray) captured = gather(programs);
    fm_seeds_mix(seeds, captured);
    GPtrArray *traces = fm_api_usage_list_new();
    FM_EACH(const Program, program, programs)
        if (program->captured && program->captured->trace &&
            fm_api_usage_is_whole(program->captured->trace))
            g_ptr_array_add(traces, fm_api_usage_copy(program->captured->trace));
    return traces;
}
