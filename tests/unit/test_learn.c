/* From made-up APIs to progs: golden texts, mending, trailers, and that every prog compiles. */
#include <string.h>

#include "base/file.h"
#include "learn/blocks.h"
#include "learn/learn.h"
#include "prog/mend.h"
#include "prog/minimise.h"
#include "prog/print.h"

enum {
    RANDOM_APIS = 12,
    RANDOM_FUNCTIONS = 14,
    PROGS_OF_EACH = 4,
    TRAILERS = 6,
    READS = FM_USE_READ | FM_USE_ARRAY | FM_USE_UNCHECKED,
    CHANGES = FM_USE_READ | FM_USE_WRITTEN | FM_USE_UNCHECKED,
};

/* A letter stands for a type with what a body does with it. */
static const struct {
    char letter;
    int uses;
    struct {
        const char *spelling, *target, *name;
        FmTypeKind kind;
        int depth, size;
        bool is_const;
    } type;
} kinds[] = {
    {'v', 0, {"void", "void", NULL, FM_TYPE_VOID}},
    {'i', FM_USE_CHECKED, {"int", "int", NULL, FM_TYPE_INTEGER, .size = 4}},
    {'n', FM_USE_SIZE, {"size_t", "size_t", NULL, FM_TYPE_INTEGER, .size = 8}},
    {'x', 0, {"double", "double", NULL, FM_TYPE_FLOAT, .size = 8}},
    {'b',
     READS,
     {"const unsigned char *", "unsigned char", NULL, FM_TYPE_BYTE, 1, .size = 1,
      .is_const = true}},
    {'s',
     READS | FM_USE_STRING,
     {"const char *", "char", NULL, FM_TYPE_CHAR, 1, .size = 1, .is_const = true}},
    {'w', FM_USE_WRITTEN | FM_USE_ARRAY, {"char *", "char", NULL, FM_TYPE_CHAR, 1, .size = 1}},
    {'p', FM_USE_WRITTEN, {"int *", "int", NULL, FM_TYPE_INTEGER, 1, .size = 4}},
    {'F', FM_USE_SOURCE, {"FILE *", "FILE", NULL, FM_TYPE_FILE, 1}},
    {'o', CHANGES, {"struct t1 *", "struct t1", "t1", FM_TYPE_RECORD, 1}},
    {'c',
     FM_USE_READ,
     {"const struct t1 *", "struct t1", "t1", FM_TYPE_RECORD, 1, .is_const = true}},
    {'d', FM_USE_FREED | FM_USE_EMPTIED, {"struct t1 *", "struct t1", "t1", FM_TYPE_RECORD, 1}},
    {'O', FM_USE_WRITTEN, {"struct t1 **", "struct t1 *", "t1", FM_TYPE_RECORD, 2}},
    {'u', CHANGES, {"struct t2 *", "struct t2", "t2", FM_TYPE_RECORD, 1}},
};

static int set_type(FmType *type, char letter)
{
    size_t at = 0;
    while (kinds[at].letter != letter)
        at++;
    type->spelling = g_strdup(kinds[at].type.spelling);
    type->target = g_strdup(kinds[at].type.target);
    type->name = g_strdup(kinds[at].type.name);
    type->kind = kinds[at].type.kind;
    type->depth = kinds[at].type.depth;
    type->size = kinds[at].type.size;
    type->is_const = kinds[at].type.is_const;
    return kinds[at].uses;
}

/* `letters` are the result and then the parameters. Functions are f1, f2, ...: no name helps. */
static void add_function(FmApi *api, const char *letters)
{
    FmApiFunction *function = fm_api_function_new();
    function->name = g_strdup_printf("f%u", api->functions->len + 1);
    set_type(&function->result, *letters);
    GString *signature = g_string_new(NULL);
    g_string_printf(signature, "%s %s(", function->result.spelling, function->name);
    for (int i = 1; letters[i]; i++) {
        FmParameter *parameter = fm_parameter_new();
        parameter->name = g_strdup_printf("a%d", i);
        parameter->uses = set_type(&parameter->type, letters[i]);
        g_ptr_array_add(function->parameters, parameter);
        g_string_append_printf(signature, "%s%s", i > 1 ? ", " : "", parameter->type.spelling);
    }
    function->signature =
        g_string_free(g_string_append(signature, letters[1] ? ")" : "void)"), FALSE);
    function->prototype = g_strdup_printf("struct t1;\nstruct t2;\n%s;", function->signature);
    function->is_linkable = function->is_analysed = true;
    function->allocates = strchr("ouw", *letters) || strchr(letters, 'O');
    function->frees = strchr(letters, 'd') != NULL;
    function->ownership = strchr("ouw", *letters) ? FM_RESULT_FRESH : FM_RESULT_UNKNOWN;
    function->success = *letters == 'i' ? g_strdup("== 0") : NULL;
    g_ptr_array_add(api->functions, function);

    FmFunction *node = fm_function_new();
    node->name = g_strdup(function->name);
    node->path = g_strdup("library.c");
    node->line = 1000 * (int)api->functions->len;
    node->end_line = node->line + (strchr(letters, 'b') ? 300 : 20);
    node->is_public = true;
    g_ptr_array_add(api->graph, node);
}

static FmApi *api_of(const char *functions)
{
    FmApi *api = fm_api_new();
    g_auto(GStrv) words = g_strsplit(functions, " ", -1);
    for (char **word = words; *word; word++)
        add_function(api, *word);
    return api;
}

/* The progs of the best entry points, with their blocks. */
static GPtrArray *learn(const FmApi *api, guint most)
{
    g_autoptr(FmCatalog) catalog = fm_catalog_new(api, NULL, NULL, NULL);
    g_autoptr(FmProject) project = fm_project_new();
    g_autoptr(GPtrArray) specs = fm_entries_find(catalog, NULL);
    g_autoptr(GHashTable) hosted = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *progs = fm_prog_list_new();
    for (guint i = 0; i < specs->len && progs->len < most; i++) {
        g_autofree char *problem = NULL;
        FmProg *prog = fm_learn_prog(catalog, project, specs->pdata[i], &problem);
        if (!prog)
            continue;
        fm_blocks_add(catalog, prog, hosted, false, NULL);
        fm_learn_declare(catalog, project, prog, false);
        g_ptr_array_add(progs, prog);
    }
    return progs;
}

static FmProg *best_of(const char *functions)
{
    g_autoptr(FmApi) api = api_of(functions);
    g_autoptr(GPtrArray) progs = learn(api, 1);
    g_assert_cmpuint(progs->len, ==, 1);
    return g_ptr_array_steal_index(progs, 0);
}

static guint block_of(const FmProg *prog, const char *function)
{
    guint at = 0;
    while (!strstr(((const FmOp *)prog->blocks->pdata[at])->signature, function))
        g_assert_cmpuint(++at, <, prog->blocks->len);
    return at;
}

static char *text_under(const FmProg *prog, FmTrailer trailer)
{
    trailer.names_calls = true;
    g_autoptr(FmProg) straight = fm_minimise_straighten(prog, &trailer);
    return fm_print_calls(straight);
}

static void assert_golden(const char *name, const char *text)
{
    g_autofree char *path = g_strdup_printf("tests/unit/golden/%s.txt", name);
    if (g_getenv("RECORD_GOLDEN"))
        g_assert_true(fm_file_write(path, text, -1, NULL));
    g_autoptr(GBytes) golden = fm_file_read(path, 1 << 20, NULL);
    g_assert_cmpstr(text, ==, g_bytes_get_data(golden, NULL));
}

static void test_golden_progs(void)
{
    static const char *const cases[][2] = {
        {"result-is-freed", "obn vd"},
        {"context-is-made", "o iobn vd"},
        {"object-comes-out", "ibnO vd"},
        {"output-has-its-capacity", "ibnwn"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmProg) prog = best_of(cases[i][1]);
        g_autofree char *text = text_under(prog, (FmTrailer){0});
        assert_golden(cases[i][0], text);
    }
}

static void test_a_call_of_a_block_is_printed_straight(void)
{
    g_autoptr(FmProg) prog = best_of("obn vd ios wc");
    FmTrailer trailer = {0};
    fm_blocks_call(prog, block_of(prog, "f3"), &trailer);
    fm_blocks_call(prog, block_of(prog, "f4"), &trailer);
    g_autofree char *text = text_under(prog, trailer);
    assert_golden("blocks-in-order", text);
}

static void test_mending(void)
{
    g_autoptr(FmProg) prog = best_of("obn vd ios");
    FmTrailer trailer = {0};
    guint block = block_of(prog, "f3");
    fm_blocks_call(prog, block, &trailer);
    g_assert_true(fm_mend_apply(prog, FM_MEND_DROP_CALL,
                                ((const FmOp *)prog->blocks->pdata[block])->id, "Why."));
    g_assert_true(fm_mend_apply(prog, FM_MEND_TERMINATE, 0, NULL));
    g_autofree char *text = text_under(prog, trailer);
    g_assert_null(strstr(text, "f3("));
    g_assert_nonnull(strstr(text, "fuzz_terminated("));
    g_assert_true(fm_prog_validate(prog, NULL));
    FM_EACH(const FmOp, op, prog->ops)
        if (op->phase == FM_PHASE_FEED && op->kind == FM_OP_CALL)
            g_assert_false(fm_mend_apply(prog, FM_MEND_DROP_CALL, op->id, NULL));
}

static void test_a_prog_from_a_cache_is_not_trusted(void)
{
    g_autoptr(FmProg) prog = best_of("obn vd");
    ((FmOp *)prog->ops->pdata[0])->result = 99;
    g_autoptr(GError) error = NULL;
    g_assert_false(fm_prog_validate(prog, &error));
    g_assert_nonnull(error);
}

/* As if a crash needed block 2 before block 0, and option 3. */
static void needs_two_calls(const FmTrailer *trailers, guint count, bool *holds,
                            void *data G_GNUC_UNUSED)
{
    for (guint i = 0; i < count; i++) {
        guint seen = 0;
        for (guint at = 0; at < trailers[i].call_count; at++)
            seen += seen < 2 && trailers[i].calls[at].block[0] == (seen ? 0 : 2);
        holds[i] = seen == 2 && trailers[i].options[3];
    }
}

static void test_minimising_keeps_what_is_needed(void)
{
    FmTrailer trailer = {{9, 9, 9, 9}, true};
    static const guint blocks[] = {1, 2, 2, 3, 0, 1, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        fm_trailer_add(&trailer, blocks[i])->arguments[1] = 7;
    fm_minimise_trailer(NULL, &trailer, needs_two_calls, NULL);
    FmTrailer expected = {{0, 0, 0, 9}, true};
    fm_trailer_add(&expected, 2);
    fm_trailer_add(&expected, 0);
    g_autoptr(GBytes) data = g_bytes_new_static("data", 4);
    g_autoptr(GBytes) got = fm_trailer_write(data, &trailer),
                      wanted = fm_trailer_write(data, &expected);
    g_assert_true(g_bytes_equal(got, wanted));
    g_assert_cmpuint(fm_trailer_start(got), ==, 4);
    g_assert_cmpuint(fm_trailer_read(got).call_count, ==, 2);
}

static FmApi *random_api(GRand *random)
{
    static const char results[] = "viinoouws", parameters[] = "iinnxbbsswpFoooccdOu";
    FmApi *api = api_of("obn o vd");
    for (int i = 0; i < RANDOM_FUNCTIONS; i++) {
        char letters[6] = {results[g_rand_int_range(random, 0, sizeof results - 1)]};
        for (int at = g_rand_int_range(random, 0, 5); at > 0; at--)
            letters[at] = parameters[g_rand_int_range(random, 0, sizeof parameters - 1)];
        add_function(api, letters);
    }
    return api;
}

static void add_source(GPtrArray *command, const char *folder, const FmProg *prog)
{
    g_autoptr(GError) error = NULL;
    fm_prog_validate(prog, &error);
    g_assert_no_error(error);
    g_autoptr(FmHarness) harness = fm_print_harness(prog, NULL);
    g_autoptr(FmProg) stored = fm_prog_of(harness);
    g_autoptr(FmHarness) again = fm_print_harness(stored, NULL);
    g_assert_cmpstr(harness->source, ==, again->source);
    char *path = g_strdup_printf("%s/%u.c", folder, command->len);
    g_assert_true(fm_file_write(path, harness->source, -1, NULL));
    g_ptr_array_add(command, path);
}

static void test_every_prog_compiles_and_stays_valid_when_minimised(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    g_autoptr(FmScratch) folder = g_dir_make_tmp("fuzzmend-XXXXXX", NULL);
    g_autoptr(GPtrArray) command = fm_strings_new();
    fm_strings_add(command, "cc", "-fsyntax-only", "-Werror", NULL);
    for (int turn = 0; turn < RANDOM_APIS; turn++) {
        g_autoptr(FmApi) api = random_api(random);
        g_autoptr(GPtrArray) progs = learn(api, PROGS_OF_EACH);
        FM_EACH(const FmProg, prog, progs) {
            add_source(command, folder, prog);
            for (int i = 0; i < TRAILERS; i++) {
                FmTrailer trailer = {.names_calls = true,
                                     .call_count =
                                         g_rand_int_range(random, 0, FM_TRAILER_MOST_CALLS)};
                for (size_t at = 0; at < sizeof trailer.calls; at++)
                    ((guint8 *)trailer.calls)[at] = trailer.options[at % sizeof trailer.options] =
                        (guint8)g_rand_int(random);
                g_autoptr(FmProg) straight = fm_minimise_straighten(prog, &trailer);
                g_assert_true(fm_prog_validate(straight, NULL));
                if (i == 0)
                    add_source(command, folder, straight);
            }
        }
    }
    g_assert_cmpuint(command->len, >, 4 * RANDOM_APIS);
    g_ptr_array_add(command, NULL);
    int status = -1;
    g_assert_true(g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                               NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/learn/golden-progs", test_golden_progs);
    g_test_add_func("/prog/straight-blocks", test_a_call_of_a_block_is_printed_straight);
    g_test_add_func("/prog/mending", test_mending);
    g_test_add_func("/prog/validation", test_a_prog_from_a_cache_is_not_trusted);
    g_test_add_func("/prog/minimising", test_minimising_keeps_what_is_needed);
    g_test_add_func("/prog/every-one-compiles",
                    test_every_prog_compiles_and_stays_valid_when_minimised);
    return g_test_run();
}
