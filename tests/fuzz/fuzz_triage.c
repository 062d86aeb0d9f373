/* Gives any text to the readers of sanitizers' reports, gdb's stacks, symbols and C sources. */
#include <stdint.h>

#include "triage/code.h"
#include "triage/debugger.h"
#include "triage/fault.h"
#include "triage/name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = g_strndup((const char *)data, size);
    /* What stands before the first form feed is the target's own output. */
    FmReplay replay = {.end = FM_REPLAY_FAULT, .log = text, .reports = strchr(text, '\f')};
    if (!replay.reports)
        replay.reports = text;
    g_ptr_array_unref(fm_faults_parse(&replay));

    g_autofree char *stack = g_strconcat("\nfuzzmend-stack\n", text, NULL);
    g_ptr_array_unref(fm_debugger_parse(stack));
    g_free(fm_name_normalise(text));

    g_autoptr(GArray) statements = fm_code_split(text);
    for (guint i = 0; i < statements->len; i++) {
        GPtrArray *arguments =
            fm_code_statement_arguments(g_array_index(statements, FmStatement, i).text, "f");
        g_clear_pointer(&arguments, g_ptr_array_unref);
    }
    return 0;
}
