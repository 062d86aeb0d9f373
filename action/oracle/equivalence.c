#include "oracle/equivalence.h"

#include <string.h>

#include "base/asset.h"
#include "base/text.h"
#include "triage/fault.h"

static FmHarness *wrap(const FmHarness *harness, const char *check, const char *type,
                       const char *message, const FmFrame *place)
{
    g_autofree char *words = g_strdup_printf(FM_FAULT_DIFFERS "%s\t%s\t%s\t%d\t%s\n", type,
                                             place->function, place->path, place->line, message);
    g_autofree char *escaped = g_strescape(words, NULL);
    g_autoptr(GString) literal = g_string_new(escaped);
    g_string_replace(literal, "?", "\\?", 0); /* two of them may start a trigraph */
    FmHarness *wrapped = fm_harness_copy(harness);
    g_free(wrapped->source);
    wrapped->source = fm_text_fill(fm_asset("oracle/checked.c.in"), "SOURCE", harness->source,
                                   "WORDS", literal->str, "CHECK", check, NULL);
    return wrapped;
}

FmHarness *fm_equivalence_pieces(const FmHarness *harness, const FmFrame *place)
{
    g_autofree char *check =
        fm_text_fill(fm_asset("oracle/pieces.c.in"), "HELD", FM_EQUIVALENCE_HELD, NULL);
    return wrap(harness, check, "split-input", "it takes the input whole, and not in two pieces",
                place);
}

/* As fuzz_digest in assets/expected.c.in. */
static char *digest_of(const guint8 *data, gsize size)
{
    guint32 hash = 0;
    for (gsize i = 0; i < size; i++)
        hash = (hash + data[i] + 1) * 16777619U;
    return g_strdup_printf("%u", hash);
}

FmHarness *fm_equivalence_expect(const FmHarness *harness, GBytes *input, const char *output,
                                 const char *difference, const FmFrame *place)
{
    g_autofree char *given = digest_of(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    g_autofree char *expected = digest_of((const guint8 *)output, strlen(output));
    g_autofree char *longest = g_strdup_printf("%d", FM_EQUIVALENCE_LONGEST_OUTPUT);
    g_autofree char *check = fm_text_fill(fm_asset("oracle/expected.c.in"), "INPUT", given,
                                          "OUTPUT", expected, "LONGEST", longest, NULL);
    return wrap(harness, check, "changed-result", difference, place);
}
