/*
 * fuzzmend-api JOBS SECONDS reads an FmProject as JSON on stdin and writes its FmApi on stdout.
 * It builds one model and exits, so the model is never freed.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/reader/bodies.h"
#include "api/reader/callers.h"
#include "api/reader/headers.h"
#include "base/deadline.h"
#include "base/file.h"
#include "base/lock.h"

enum {
    MOST_SIBLINGS = 48,
    MOST_CALLER_UNITS = 24,
    MOST_CXX_CALLER_UNITS = 4
};

typedef struct {
    FmFacts *facts;
    GMutex lock;
    GCond progress;
    guint library_left;
    guint left;
} Work;

static bool is_library(const FmUnit *unit)
{
    return unit->role == FM_ROLE_LIBRARY || unit->role == FM_ROLE_VENDORED;
}

static void read_unit(void *item, void *data)
{
    const FmUnit *unit = item;
    Work *work = data;
    g_autoptr(GPtrArray) flags = fm_strings_new();
    fm_strings_add_all(flags, unit->flags);
    if (!is_library(unit))
        fm_strings_add_all(flags, work->facts->project->flags);
    g_autoptr(FmParsed) parsed = fm_parsed_new(unit->file, NULL, flags, unit->language);

    FM_LOCK(&work->lock);
    if (parsed && is_library(unit))
        fm_bodies_read(work->facts, parsed, unit->language);
    else if (parsed)
        fm_callers_read(work->facts, parsed, unit->role != FM_ROLE_PROGRAM);
    work->library_left -= is_library(unit);
    work->left--;
    g_cond_signal(&work->progress);
}

/* Examples show the intended use best. Tests in C++ are slow to parse, for their frameworks. */
static GPtrArray *units_to_read(const FmProject *project)
{
    static const FmRole order[] = {FM_ROLE_LIBRARY, FM_ROLE_VENDORED, FM_ROLE_EXAMPLE,
                                   FM_ROLE_PROGRAM, FM_ROLE_TEST};
    GPtrArray *units = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        int allowance = MOST_CALLER_UNITS;
        FM_EACH(FmUnit, unit, project->units) {
            if (unit->role != order[i] || allowance <= 0)
                continue;
            g_ptr_array_add(units, unit);
            if (!is_library(unit))
                allowance -= unit->language == FM_LANGUAGE_CXX
                                 ? MOST_CALLER_UNITS / MOST_CXX_CALLER_UNITS
                                 : 1;
        }
    }
    return units;
}

/* Beside LIB_ENCODING_ASCII, which callers pass, stand the other LIB_ENCODING_ constants. */
static void add_siblings(FmParameter *parameter, GHashTable *constants)
{
    const char *example = parameter->examples->len ? parameter->examples->pdata[0] : "";
    const char *first = strchr(example, '_'), *second = first ? strchr(first + 1, '_') : NULL;
    bool is_setting = parameter->type.kind == FM_TYPE_RECORD || parameter->uses & FM_USE_MASK;
    if (!second || !g_ascii_isupper(*example) || !is_setting)
        return;
    g_autoptr(GPtrArray) siblings = fm_strings_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, constants);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        if (strncmp(name, example, second + 1 - example) == 0)
            fm_strings_add(siblings, name, NULL);
    }
    fm_strings_sort(siblings);
    for (guint i = 0; i < siblings->len && siblings->len <= MOST_SIBLINGS; i++)
        fm_strings_add_once(parameter->constants, siblings->pdata[i]);
}

/* Callers pass the library's version through a macro, which hides it from us. */
static void add_version(FmParameter *parameter, GHashTable *constants)
{
    if (parameter->examples->len > 0 || !g_str_equal(parameter->name, "version"))
        return;
    const char *shortest = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, constants);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        if (g_str_has_suffix(name, "_VERSION") && (!shortest || strlen(name) < strlen(shortest)))
            shortest = name;
    }
    if (shortest)
        fm_strings_add(parameter->examples, shortest, NULL);
}

static void complete_parameter(FmParameter *parameter, const FmSlotFacts *slot,
                               GHashTable *constants)
{
    parameter->uses = slot->uses;
    if (!*parameter->name && slot->name)
        fm_text_set(&parameter->name, slot->name);
    FM_EACH(const char, constant, slot->constants) {
        if (g_hash_table_contains(constants, constant))
            fm_strings_add(parameter->constants, constant, NULL);
    }
    fm_strings_sort(parameter->constants);
    fm_strings_add_all(parameter->numbers, slot->numbers);
    fm_callers_examples(slot, constants, parameter->examples);
    add_siblings(parameter, constants);
    add_version(parameter, constants);
}

static bool is_documented_fresh(const FmApiFunction *function)
{
    return function->comment && function->result.depth == 1 && !function->result.is_const &&
           g_regex_match_simple("(caller|user)('s)?\\s+(is\\s+)?responsib\\w+\\s+(for|to)\\s+"
                                "free\\w*\\s+the\\s+return|newly.allocated",
                                function->comment, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void take_documented_success(FmApiFunction *function)
{
    static const char *const tests[][2] = {{"(1|non-?zero|true)", "> 0"},
                                           {"(?<![-\\w])(0|zero)", "== 0"}};
    for (size_t i = 0; function->comment && i < G_N_ELEMENTS(tests); i++) {
        g_autofree char *pattern =
            g_strdup_printf("returns?:?\\s+(@c )?%s,? (on|if|for|upon|when|in case of)( the "
                            "function)? (succe|ok\\b)",
                            tests[i][0]);
        if (g_regex_match_simple(pattern, function->comment, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            fm_text_set(&function->success, tests[i][1]);
    }
}

static void complete_function(FmApiFunction *function, FmBodyFacts *body, FmFacts *facts,
                              GHashTable *constants)
{
    g_autofree char *declared_in = g_steal_pointer(&function->path);
    function->path = g_strdup(fm_path_below(facts->project->sandbox_root, declared_in));
    if (body->function && body->function->path) {
        fm_text_set(&function->path, body->function->path);
        function->line = body->function->line;
    }
    if (body->function)
        body->function->is_public = true;
    if (!function->comment)
        function->comment = g_strdup(body->comment);
    function->is_analysed = body->function != NULL;
    function->ownership = is_documented_fresh(function) ? FM_RESULT_FRESH : body->ownership;
    function->success = fm_facts_success(body, constants);
    if (!function->success || !g_regex_match_simple("[A-Za-z]", function->success, 0, 0))
        take_documented_success(function);
    function->reaches_outside = body->reaches_outside;
    function->callers = body->callers;
    function->is_tested = body->is_tested;
    fm_strings_add_all(function->consumers, body->consumers);
    fm_strings_sort(function->consumers);
    for (guint i = 0; i < function->parameters->len; i++)
        complete_parameter(function->parameters->pdata[i], fm_facts_parameter(facts, body, i),
                           constants);
}

static bool declares_nothing(const FmApi *api)
{
    FM_EACH(const FmApiFunction, function, api->functions) {
        if (function->is_linkable)
            return false;
    }
    return true;
}

static int by_place(const void *left, const void *right)
{
    const FmFunction *a = *(FmFunction *const *)left, *b = *(FmFunction *const *)right;
    int order = g_strcmp0(a->path, b->path);
    return order ? order : a->line != b->line ? a->line - b->line : strcmp(a->name, b->name);
}

static FmApi *join(FmHeaders *headers, FmFacts *facts)
{
    FmApi *api = headers->api;
    fm_facts_settle(facts);
    if (declares_nothing(api)) {
        FM_EACH(FmBodyFacts, body, facts->ordered_bodies) {
            if (!body->undeclared)
                continue;
            g_ptr_array_add(api->functions, body->undeclared);
            g_ptr_array_add(headers->bodies, body);
        }
    }
    for (guint i = 0; i < api->functions->len; i++)
        complete_function(api->functions->pdata[i], headers->bodies->pdata[i], facts,
                          headers->constants);
    FM_EACH(const FmDefinition, definition, api->types) {
        FM_EACH(FmParameter, field, definition->fields)
            complete_parameter(field, g_hash_table_lookup(headers->fields, field),
                               headers->constants);
    }
    fm_facts_graph(facts, api->graph);
    api->throws = facts->throws || api->graph->len == 0;
    g_ptr_array_sort(api->graph, by_place);
    return api;
}

static FmProject *read_project(GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/dev/stdin", &text, NULL, error))
        return NULL;
    return fm_record_parse(&fm_project_type, text, error);
}

int main(int count, char **words)
{
    g_autoptr(GError) error = NULL;
    FmProject *project = count == 3 ? read_project(&error) : NULL;
    if (!project) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: fuzzmend-api JOBS SECONDS");
        return 2;
    }
    int jobs = (int)g_ascii_strtoll(words[1], NULL, 10);
    FmDeadline deadline = fm_deadline_in(g_ascii_strtod(words[2], NULL));

    /* The first index registers LLVM's targets, which is not safe in two threads at once. */
    clang_disposeIndex(clang_createIndex(0, 0));
    g_autoptr(GPtrArray) units = units_to_read(project);
    Work work = {.facts = fm_facts_new(project), .left = units->len};
    FM_EACH(const FmUnit, unit, units)
        work.library_left += is_library(unit);
    GThreadPool *pool = g_thread_pool_new(read_unit, &work, MAX(jobs, 1), FALSE, NULL);
    FM_EACH(FmUnit, unit, units)
        g_thread_pool_push(pool, unit, NULL);
    FmHeaders *headers = fm_headers_read(work.facts, &work.lock);

    /* A parse cannot be interrupted, so late threads are left behind, waiting for the lock. */
    g_mutex_lock(&work.lock);
    while (work.left > 0 && g_cond_wait_until(&work.progress, &work.lock, deadline))
        ;
    FmApi *api = join(headers, work.facts);
    api->is_partial = work.library_left > 0;
    g_autofree char *text = fm_record_print(&fm_api_type, api);
    _exit(fputs(text, stdout) < 0 || fflush(stdout) != 0);
}
