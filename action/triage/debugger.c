#include "triage/debugger.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/text.h"
#include "sandbox/replay.h"

#define MARKER "\nfuzzmend-stack\n"

/* A program that is loaded below this was linked for that address. */
#define LOWEST_MOVABLE 0x10000000U

/* Of the crashes with one sign, the first few are looked into, and then one in so many. */
enum {
    FIRST_LOOKS = 8,
    LATER_LOOK_EVERY = 64,
};

typedef struct {
    guint crashes;
    char *stack; /* its lines joined; NULL before the first look */
    bool varies;
} Sign;

struct FmDebugger {
    const FmTarget *target;
    GMutex lock;
    GHashTable *signs; /* text to Sign */
};

typedef struct {
    guint64 start;
    guint64 end;
    const char *file;
} Mapping;

/* "  0xSTART  0xEND  0xSIZE  0xOFFSET  [r-xp]  /file" */
static void read_mapping(const char *line, GArray *mappings)
{
    char *rest;
    Mapping mapping = {g_ascii_strtoull(line, &rest, 16)};
    mapping.end = g_ascii_strtoull(rest, &rest, 16);
    mapping.file = strchr(rest, '/');
    if (mapping.file && mapping.end > mapping.start)
        g_array_append_val(mappings, mapping);
}

static char *locate(guint64 address, const GArray *mappings)
{
    guint64 base = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (i == 0 || strcmp(mapping->file, mapping[-1].file) != 0)
            base = mapping->start < LOWEST_MOVABLE ? 0 : mapping->start;
        if (address >= mapping->start && address < mapping->end)
            return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", mapping->file, address - base);
    }
    return g_strdup("");
}

GPtrArray *fm_debugger_parse(const char *text)
{
    GPtrArray *stack = fm_strings_new();
    const char *start = g_strrstr(text, MARKER);
    g_auto(GStrv) lines = g_strsplit(start ? start : "", "\n", -1);
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(Mapping));
    for (char **line = lines; *line; line++) {
        if (**line != '#') {
            /* Newer versions pad the last column. */
            read_mapping(g_strchomp(*line), mappings);
            continue;
        }
        char *rest;
        guint64 number = g_ascii_strtoull(*line + 1, &rest, 10);
        /* Frame 0 comes twice, and a frame that others were inlined into has no address. */
        if (number == 0 ? stack->len > 0 : !g_str_has_prefix(g_strchug(rest), "0x"))
            continue;
        guint64 address = g_ascii_strtoull(rest, NULL, 16);
        g_ptr_array_add(stack, locate(number == 0 ? address : address - 1, mappings));
    }
    return stack;
}

static GPtrArray *ask_gdb(const FmTarget *target, GBytes *input, FmDeadline deadline)
{
    g_autoptr(FmScratch) folder = fm_folder_make_unique(target->scratch, "gdb", NULL);
    g_autofree char *file = folder ? fm_file_store(folder, input, NULL) : NULL;
    g_autofree char *script = folder ? g_build_filename(folder, "stack.gdb", NULL) : NULL;
    if (!file || !fm_file_write(script, fm_asset("triage/stack.gdb"), -1, NULL))
        return fm_strings_new();
    g_autoptr(FmCommand) command = fm_command_new(target->sandbox, "gdb", "-nx", "-batch", "-x",
                                                  script, "--args", target->program, file, NULL);
    fm_sandbox_show(command->sandbox, folder, FM_MOUNT_READ);
    fm_replay_set_environment(command->sandbox, &(FmReplayOptions){0});
    FmDeadline limit = fm_deadline_in(3 * FM_LIMIT_INPUT_SECONDS);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, MIN(deadline, limit), NULL);
    return outcome ? fm_debugger_parse(outcome->out->str) : fm_strings_new();
}

static void sign_free(void *data)
{
    g_free(((Sign *)data)->stack);
    g_free(data);
}

FmDebugger *fm_debugger_new(const FmTarget *target)
{
    FmDebugger *debugger = g_new0(FmDebugger, 1);
    debugger->target = target;
    debugger->signs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sign_free);
    g_mutex_init(&debugger->lock);
    return debugger;
}

void fm_debugger_free(FmDebugger *debugger)
{
    g_hash_table_unref(debugger->signs);
    g_mutex_clear(&debugger->lock);
    g_free(debugger);
}

/* Counts a crash, and gives the stack that its sign stands for, or NULL where a look is due. */
static GPtrArray *recall(FmDebugger *debugger, const char *text)
{
    FM_LOCK(&debugger->lock);
    if (!g_hash_table_contains(debugger->signs, text))
        g_hash_table_insert(debugger->signs, g_strdup(text), g_new0(Sign, 1));
    Sign *sign = g_hash_table_lookup(debugger->signs, text);
    if (++sign->crashes <= FIRST_LOOKS || sign->crashes % LATER_LOOK_EVERY == 0 || sign->varies ||
        !sign->stack)
        return NULL;
    GPtrArray *stack = fm_strings_new();
    g_auto(GStrv) addresses = g_strsplit(sign->stack, "\n", -1);
    for (char **address = addresses; *address; address++)
        fm_strings_add(stack, *address, NULL);
    return stack;
}

GPtrArray *fm_debugger_stack(FmDebugger *debugger, GBytes *input, const char *sign,
                             FmDeadline deadline)
{
    GPtrArray *stack = recall(debugger, sign);
    if (stack)
        return stack;
    stack = ask_gdb(debugger->target, input, deadline);
    if (fm_deadline_passed(deadline))
        return stack;
    g_autofree char *joined = fm_strings_join(stack, "\n");
    FM_LOCK(&debugger->lock);
    Sign *known = g_hash_table_lookup(debugger->signs, sign);
    known->varies |= known->stack && !g_str_equal(known->stack, joined);
    fm_text_set(&known->stack, joined);
    return stack;
}
