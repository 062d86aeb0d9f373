#include "config/options.h"

#include <sched.h>

#include "base/text.h"
#include "config/table.h"

#define MOST_SHARDS 256

static GPtrArray **list_of(FmOptions *options, const FmOption *option)
{
    return (GPtrArray **)((char *)options + option->offset);
}

static FmOptions *options_new(void)
{
    FmOptions *options = g_new0(FmOptions, 1);
    options->arguments = fm_strings_new();
    options->dismissed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    options->given = g_hash_table_new(g_str_hash, g_str_equal);
    options->jobs = (int)g_get_num_processors();
    /* GLib before 2.78 counts the machine's cores, not those that this process may use. */
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        options->jobs = CPU_COUNT(&allowed);
    options->shard_index = options->shard_count = 1;
    for (const FmOption *option = fm_option_table; option->name; option++) {
        if (fm_option_is_list(option))
            *list_of(options, option) = fm_strings_new();
        if (option->initial)
            fm_option_set(options, option, option->initial, NULL, NULL);
    }
    return options;
}

void fm_options_free(FmOptions *options)
{
    if (!options)
        return;
    for (const FmOption *option = fm_option_table; option->name; option++) {
        fm_option_clear(options, option);
        if (fm_option_is_list(option))
            g_ptr_array_unref(*list_of(options, option));
    }
    g_ptr_array_unref(options->arguments);
    g_hash_table_unref(options->dismissed);
    g_hash_table_unref(options->given);
    g_free(options);
}

bool fm_options_given(const FmOptions *options, const char *name)
{
    return g_hash_table_contains(options->given, name);
}

static const FmOption *find_option(FmOptionScope command, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const FmOption *option = fm_option_table; option->name; option++) {
        if (!(option->scope & command))
            continue;
        if (g_str_equal(option->name, name))
            return option;
        g_ptr_array_add(names, (char *)option->name);
    }
    g_ptr_array_add(names, NULL);
    fm_fail(error, FM_ERROR_USAGE,
            "this command has no option --%s. The nearest is --%s; --help lists all.", name,
            fm_text_nearest(name, (const char *const *)names->pdata));
    return NULL;
}

/* Reads the flag at `*words`, and moves on to its value where that is the next word. */
static bool read_flag(FmOptions *options, FmOptionScope command, char *const **words,
                      GError **error)
{
    g_auto(GStrv) parts = g_strsplit(**words + strspn(**words, "-"), "=", 2);
    const FmOption *option = find_option(command, parts[0] ? parts[0] : "", error);
    if (!option)
        return false;
    const char *value = parts[1] ? parts[1] : option->kind == FM_OPTION_SWITCH ? "true" : *++*words;
    if (!value)
        return fm_fail(error, FM_ERROR_USAGE, "--%s needs a value: %s", option->name,
                       option->argument);
    if (g_hash_table_add(options->given, (char *)option->name))
        fm_option_clear(options, option);
    if (fm_option_set(options, option, value, NULL, error))
        return true;
    g_prefix_error(error, "--%s: ", option->name);
    return false;
}

static bool read_shard(FmOptions *options, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(options->shard, "/", -1);
    gint64 index, count;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_signed(g_strstrip(parts[1]), 10, 1, MOST_SHARDS, &count, NULL) ||
        !g_ascii_string_to_signed(g_strstrip(parts[0]), 10, 1, count, &index, NULL))
        return fm_fail(error, FM_ERROR_USAGE,
                       "--shard: \"%s\" is not I/N with I from 1 to N, and N at most %d",
                       options->shard, MOST_SHARDS);
    options->shard_index = (int)index;
    options->shard_count = (int)count;
    return true;
}

FmOptions *fm_options_parse(FmOptionScope command, char *const *words, GError **error)
{
    g_autoptr(FmOptions) options = options_new();
    for (bool flags = true; *words; words++) {
        if (flags && g_str_equal(*words, "--"))
            flags = false;
        else if (!flags || **words != '-' || !(*words)[1])
            g_ptr_array_add(options->arguments, g_strdup(*words));
        else if (!read_flag(options, command, &words, error))
            return NULL;
    }
    return !options->shard || read_shard(options, error) ? g_steal_pointer(&options) : NULL;
}
