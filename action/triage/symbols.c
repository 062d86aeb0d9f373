#include "triage/symbols.h"

#include "base/limits.h"
#include "triage/name.h"
#include "triage/origin.h"

struct FmSymbols {
    const FmTarget *target;
    FmOrigins *origins;
    GHashTable *frames; /* address to GPtrArray of FmFrame */
    GHashTable *wanted; /* addresses */
    GPtrArray *unknown; /* the frames of an address that tells nothing */
};

FmSymbols *fm_symbols_new(const FmTarget *target)
{
    FmSymbols *symbols = g_new(FmSymbols, 1);
    symbols->target = target;
    symbols->origins = fm_origins_new(target);
    symbols->frames =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    symbols->wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    symbols->unknown = fm_frame_list_new();
    FmFrame *frame = fm_frame_new();
    frame->function = g_strdup("(unknown)");
    g_ptr_array_add(symbols->unknown, frame);
    return symbols;
}

void fm_symbols_free(FmSymbols *symbols)
{
    fm_origins_free(symbols->origins);
    g_hash_table_unref(symbols->frames);
    g_hash_table_unref(symbols->wanted);
    g_ptr_array_unref(symbols->unknown);
    g_free(symbols);
}

static bool is_missing(const FmSymbols *symbols, const char *address)
{
    return strstr(address, "+0x") && !strchr(address, '"') &&
           !g_hash_table_contains(symbols->frames, address);
}

void fm_symbols_want(FmSymbols *symbols, const GPtrArray *addresses)
{
    FM_EACH(const char, address, addresses) {
        if (is_missing(symbols, address))
            g_hash_table_add(symbols->wanted, g_strdup(address));
    }
}

/* Sets the owner, and a path that says nothing of this machine. */
static void place(FmFrame *frame, const FmSymbols *symbols, const char *file)
{
    const FmTarget *target = symbols->target;
    g_autofree char *clean = g_canonicalize_filename(file, "/");
    g_autofree char *harness = g_canonicalize_filename(target->harness_file, "/");
    g_autofree char *path = fm_target_relative_path(target, clean);
    if (strcmp(clean, harness) == 0 || fm_symbols_is_entry(frame) ||
        (path && fm_strings_contain(target->support_files, path))) {
        frame->owner = FM_OWNER_HARNESS;
        frame->path = path ? g_steal_pointer(&path) : g_path_get_basename(clean);
    } else if (fm_origins_place(symbols->origins, clean, frame)) {
        frame->owner = FM_OWNER_PROJECT;
    } else {
        frame->line = frame->column = frame->function_line = 0;
    }
}

static FmFrame *read_frame(const FmSymbols *symbols, const cJSON *symbol, const char *address)
{
    FmFrame *frame = fm_frame_new();
    const char *function = fm_json_string(symbol, "FunctionName");
    const char *file = fm_json_string(symbol, "FileName");
    if (function && *function) {
        frame->function = fm_name_normalise(function);
    } else {
        g_autofree char *module = g_strndup(address, g_strrstr(address, "+0x") - address);
        g_autofree char *name = g_path_get_basename(module);
        frame->function = g_strdup_printf("(%s)", name);
    }
    if (file && *file) {
        frame->line = (int)fm_json_integer(symbol, "Line");
        frame->column = (int)fm_json_integer(symbol, "Column");
        frame->function_line = (int)fm_json_integer(symbol, "StartLine");
        place(frame, symbols, file);
    }
    return frame;
}

static void remember(FmSymbols *symbols, const char *address, const char *answer)
{
    g_autoptr(cJSON) json = fm_json_parse(answer, -1, NULL);
    if (!fm_json_member(json, "Symbol") && strstr(address, symbols->target->program))
        return; /* the target itself could not be read */
    GPtrArray *frames = fm_frame_list_new();
    const cJSON *symbol, *list = fm_json_member(json, "Symbol");
    cJSON_ArrayForEach(symbol, list)
        g_ptr_array_add(frames, read_frame(symbols, symbol, address));
    if (frames->len == 0)
        g_ptr_array_add(frames, read_frame(symbols, NULL, address));
    g_hash_table_insert(symbols->frames, g_strdup(address), frames);
}

bool fm_symbols_load(FmSymbols *symbols, FmDeadline deadline, GError **error)
{
    guint count;
    g_autofree const char **addresses =
        (const char **)g_hash_table_get_keys_as_array(symbols->wanted, &count);
    if (count == 0)
        return true;
    GString *questions = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        const char *offset = g_strrstr(addresses[i], "+0x");
        g_string_append_printf(questions, "\"%.*s\" %s\n", (int)(offset - addresses[i]),
                               addresses[i], offset + 1);
    }
    /* Unpacking the system's own debug files would take a second each time. */
    g_autoptr(FmCommand) command =
        fm_command_new(symbols->target->sandbox, "llvm-symbolizer", "--output-style=JSON",
                       "--inlines", "--debug-file-directory=/dev/null", NULL);
    command->input = g_string_free_to_bytes(questions);
    command->output_limit = 64 * FM_MIB;
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return false;
    if (outcome->end == FM_END_TIMED_OUT)
        return fm_fail(error, FM_ERROR_TIMEOUT, "llvm-symbolizer ran out of time");
    g_auto(GStrv) answers = g_strsplit(outcome->out->str, "\n", -1);
    if (g_strv_length(answers) <= count)
        return fm_fail(error, FM_ERROR_FAILED,
                       "llvm-symbolizer failed with status %d; `fuzzmend doctor` checks it: %.500s",
                       outcome->status, outcome->err->str);
    for (guint i = 0; i < count; i++)
        remember(symbols, addresses[i], answers[i]);
    g_hash_table_remove_all(symbols->wanted);
    return true;
}

bool fm_symbols_know(const FmSymbols *symbols, const GPtrArray *addresses)
{
    FM_EACH(const char, address, addresses) {
        if (is_missing(symbols, address))
            return false;
    }
    return true;
}

const GPtrArray *fm_symbols_frames(const FmSymbols *symbols, const char *address)
{
    const GPtrArray *frames = g_hash_table_lookup(symbols->frames, address);
    return frames ? frames : symbols->unknown;
}

void fm_symbols_add_stack(const FmSymbols *symbols, const GPtrArray *addresses, GPtrArray *stack)
{
    FM_EACH(const char, address, addresses) {
        const GPtrArray *frames = fm_symbols_frames(symbols, address);
        FM_EACH(const FmFrame, frame, frames) {
            g_ptr_array_add(stack, fm_frame_copy(frame));
            if (fm_symbols_is_entry(frame))
                return;
        }
    }
}

bool fm_symbols_is_entry(const FmFrame *frame)
{
    return g_str_has_prefix(frame->function, "LLVMFuzzer");
}
