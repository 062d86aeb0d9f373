/* What a model may ask of the generator: how the project calls a function, and a prog of its
 * choice. */
#include "base/lock.h"
#include "harness/generator.h"
#include "learn/learn.h"
#include "prog/print.h"

/* Of overloads, the one that callers use most. */
static FmCallable *find_function(const FmCatalog *catalog, const char *name, GError **error)
{
    FmCallable *best = NULL;
    FM_EACH(FmCallable, callable, fm_catalog_all(catalog))
        if (g_str_equal(callable->function->name, name) &&
            (!best || callable->sightings->len > best->sightings->len))
            best = callable;
    if (!best)
        fm_fail(error, FM_ERROR_USAGE, "there is no public function \"%s\"; list_api names them",
                name);
    return best;
}

FmHarness *fm_generator_compose(FmGenerator *generator, const char *name, const GPtrArray *calls,
                                const char *entry, GError **error)
{
    FM_LOCK(&generator->planning);
    g_autoptr(GPtrArray) before = g_ptr_array_new(), after = g_ptr_array_new();
    FmEntrySpec spec = {.before = before, .after = after, .parses = true, .key = (char *)name};
    FM_EACH(const char, call, calls) {
        FmCallable *callable = find_function(generator->catalog, call, error);
        if (!callable)
            return NULL;
        if (!spec.entry && g_str_equal(call, entry))
            spec.entry = callable;
        else
            g_ptr_array_add(spec.entry ? after : before, callable);
    }
    if (!spec.entry || (spec.input = spec.entry->input) < 0) {
        fm_fail(error, FM_ERROR_USAGE,
                "\"entry_point\" must be one of the calls, and take bytes, a string, a file or a "
                "reader");
        return NULL;
    }
    g_autofree char *problem = NULL;
    g_autoptr(FmProg) prog =
        fm_learn_prog(generator->catalog, fm_build_project(generator->build), &spec, &problem);
    if (!prog) {
        fm_fail(error, FM_ERROR_USAGE, "%s write_harness takes any code.", problem);
        return NULL;
    }
    fm_text_set(&prog->name, name);
    return fm_print_harness(prog, NULL);
}

static void describe_site(GString *text, const FmCatalog *catalog, const FmCallSite *site)
{
    const FmCallable *callable = fm_catalog_find(catalog, site->signature);
    g_string_append_printf(text, "%s(", callable ? callable->function->name : site->field);
    for (guint i = 0; i < site->passed->len; i++) {
        const FmPassed *passed = site->passed->pdata[i];
        g_autofree char *variable =
            passed->variable
                ? g_strdup_printf("%sv%d", passed->kind == FM_PASSED_ADDRESS ? "&" : "",
                                  passed->variable)
                : NULL;
        g_string_append_printf(text, "%s%.60s", i ? ", " : "", passed->text ?: variable ?: passed->kind == FM_PASSED_LENGTH ? "length" : "?");
    }
    g_string_append_c(text, ')');
}

char *fm_generator_describe_callers(FmGenerator *generator, const char *function, GError **error)
{
    FM_LOCK(&generator->planning);
    const FmCallable *callable = find_function(generator->catalog, function, error);
    if (!callable)
        return NULL;
    GString *text =
        g_string_new(callable->sightings->len ? NULL : "No test, example or program calls it.");
    for (guint i = 0; i < callable->sightings->len; i++) {
        FmSighting sighting = g_array_index(callable->sightings, FmSighting, i);
        g_string_append_printf(text, sighting.usage->is_traced ? "%s, as it ran: " : "%s:%d: ",
                               sighting.usage->path, fm_catalog_site(sighting)->line);
        describe_site(text, generator->catalog, fm_catalog_site(sighting));
        g_autoptr(GArray) followers = fm_entries_followers(generator->catalog, sighting);
        for (guint at = 0; at < followers->len; at++)
            describe_site(g_string_append(text, at ? ", " : "; then "), generator->catalog,
                          fm_catalog_site(g_array_index(followers, FmSighting, at)));
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}
