/*
 * fuzzmend-api JOBS SECONDS reads an FmProject as JSON on stdin and writes its FmApi on stdout.
 * It builds one model and exits, so the model is never freed.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/reader/bodies.h"
#include "api/reader/handles.h"
#include "api/reader/usages.h"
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
    GPtrArray *usages; /* FmRawUsage */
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
        fm_callers_read(work->facts, parsed, unit, work->usages);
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
}

/* Whether the new object that it returns has also become a part of one that it was given. */
static bool is_adopted(const FmApiFunction *function, const FmBodyFacts *body, int depth)
{
    bool has_parent = function->kind == FM_CALL_METHOD && !function->is_const;
    for (guint i = 0; i < MIN(function->parameters->len, body->parameters->len); i++) {
        const FmType *type = &((const FmParameter *)function->parameters->pdata[i])->type;
        const FmSlotFacts *slot = body->parameters->pdata[i];
        has_parent |= type->kind == FM_TYPE_RECORD && type->depth == 1 && !type->is_const &&
                      slot->uses & (FM_USE_WRITTEN | FM_USE_CHANGED);
    }
    FM_EACH(const FmSlotFacts, local, body->returned)
        if (has_parent && local->uses & FM_USE_STORED)
            return true;
    FM_EACH(const FmBodyFacts, source, body->forwards)
        if (depth > 0 && has_parent && !source->is_dispatch &&
            is_adopted(function, source, depth - 1))
            return true;
    return false;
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
    function->ownership = is_adopted(function, body, 3) ? FM_RESULT_BORROWED : body->ownership;
    function->success = fm_facts_success(body, constants);
    function->outside = body->outside;
    function->allocates = body->allocates;
    function->frees = body->frees;
    function->writes_stream = body->writes_stream;
    function->reads_stream = body->reads_stream;
    function->fills_globals = body->fills_globals;
    function->sets_global = body->sets_global;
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

static int by_unit(const void *left, const void *right)
{
    const FmUnit *a = (*(FmRawUsage *const *)left)->unit, *b = (*(FmRawUsage *const *)right)->unit;
    return a->role != b->role ? (int)b->role - (int)a->role : strcmp(a->file, b->file);
}

static FmApi *join(FmHeaders *headers, FmFacts *facts, GPtrArray *usages)
{
    FmApi *api = headers->api;
    fm_facts_settle(facts);
    g_ptr_array_sort(usages, by_unit);
    fm_usages_add_instances(headers, usages);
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
    fm_handles_settle(api);
    fm_usages_join(headers, usages);
    FM_EACH(const FmApiFunction, function, api->functions)
        FM_EACH(FmParameter, parameter, function->parameters)
            add_siblings(parameter, headers->constants);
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
    Work work = {.facts = fm_facts_new(project), .usages = g_ptr_array_new(), .left = units->len};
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
    FmApi *api = join(headers, work.facts, work.usages);
    api->is_partial = work.library_left > 0;
    g_autofree char *text = fm_record_print(&fm_api_type, api);
    _exit(fputs(text, stdout) < 0 || fflush(stdout) != 0);
}
