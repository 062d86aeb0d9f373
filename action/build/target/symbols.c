#include "build/target/symbols.h"

#include <string.h>

#include "base/limits.h"

GHashTable *fm_object_symbols_read(FmObjects *objects, const GPtrArray *results,
                                   FmDeadline deadline, GError **error)
{
    g_autoptr(FmCommand) command =
        fm_command_new(fm_objects_sandbox(objects), "llvm-nm", "--extern-only", "--defined-only",
                       "--format=posix", "--print-file-name", NULL);
    command->output_limit = 128 * FM_MIB;
    g_autoptr(GHashTable) symbols =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    FM_EACH(const FmCompiled, result, results)
        if (result->object && g_hash_table_insert(symbols, result->object, fm_strings_new()))
            fm_command_add(command, result->object, NULL);
    if (g_hash_table_size(symbols) == 0)
        return g_steal_pointer(&symbols);
    g_autoptr(FmOutcome) outcome = fm_objects_run_tool(command, deadline, error);
    if (!outcome)
        return NULL;
    char *rest = outcome->out->str;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *end = g_strrstr(line, ".o: ");
        if (!end)
            continue;
        end[strlen(".o")] = '\0';
        GPtrArray *list = g_hash_table_lookup(symbols, line);
        if (list)
            fm_strings_add(list, end + strlen(".o: "), NULL);
    }
    return g_steal_pointer(&symbols);
}

bool fm_object_symbols_define(const GPtrArray *symbols, const char *name)
{
    FM_EACH(const char, line, symbols)
        if (g_str_has_prefix(line, name) && line[strlen(name)] == ' ')
            return true;
    return false;
}
