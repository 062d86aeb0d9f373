#include "learn/makers.h"

#include "api/names.h"

FmSighting fm_makers_sighting(const FmCallable *maker, const FmCallable *user)
{
    for (guint i = 0; i < maker->sightings->len; i++) {
        FmSighting sighting = g_array_index(maker->sightings, FmSighting, i);
        const FmCallSite *made = fm_catalog_site(sighting);
        const FmPassed *first = made->passed->len ? made->passed->pdata[0] : NULL;
        int variable = first &&
                               (maker->function->result.kind != FM_TYPE_RECORD ||
                                first->kind == FM_PASSED_ADDRESS) &&
                               maker->function->kind == FM_CALL_FUNCTION
                           ? first->variable
                       : maker->function->kind == FM_CALL_METHOD &&
                               maker->function->result.kind != FM_TYPE_RECORD
                           ? made->object.variable
                           : made->result;
        for (guint at = sighting.index + 1; at < sighting.usage->sites->len; at++) {
            const FmCallSite *site = sighting.usage->sites->pdata[at];
            if (g_strcmp0(site->signature, user->function->signature) == 0 &&
                fm_catalog_mentions(site, variable))
                return sighting;
        }
    }
    return (FmSighting){0};
}

static int score(const FmCatalog *catalog, const FmCallable *maker, const char *type,
                 const FmCallable *user)
{
    const FmApiFunction *function = maker->function;
    const FmType *subject = maker->is_constructor ? NULL : fm_catalog_subject(maker);
    int position = fm_catalog_position(maker, FM_ARG_OBJECT);
    bool needs_own_kind = subject && g_str_equal(subject->name, type) &&
                          (function->kind == FM_CALL_METHOD ||
                           !fm_roles_usually_null(fm_catalog_parameter(maker, position)));
    FmArgKind input = maker->input >= 0 ? maker->args[maker->input].kind : FM_ARG_TEXT;
    bool needs_input =
        input == FM_ARG_PATH
            ? !fm_roles_accepts_null(function, fm_catalog_parameter(maker, maker->input))
            : input < FM_ARG_STRING || input == FM_ARG_FRAME;
    bool is_witnessed = fm_makers_sighting(maker, user).usage != NULL;
    bool is_named = fm_names_suggest(function->name, FM_NAMES_CREATE);
    bool is_new = function->kind == FM_CALL_CONSTRUCTOR || maker->is_constructor ||
                  function->ownership == FM_RESULT_FRESH ||
                  (function->allocates && function->ownership != FM_RESULT_BORROWED) ||
                  (function->result.depth == 0 && function->result.kind == FM_TYPE_RECORD);
    if (maker == user || needs_own_kind || needs_input || !(is_new || is_named || is_witnessed))
        return 0;
    int points = 60 + (is_witnessed ? 40 : 0) + 2 * MIN(function->callers, 4) -
                 (int)function->parameters->len - (maker->input >= 0 ? 10 : 0) -
                 (function->is_deprecated ? 8 : 0) - (function->outside ? 4 : 0) +
                 (is_named ? 4 : 0) + 3 * fm_names_shared(function->name, user->function->name) -
                 (fm_names_suggest(function->name, FM_NAMES_WRITE) &&
                          !fm_names_suggest(user->function->name, FM_NAMES_WRITE)
                      ? 12
                      : 0);
    for (guint i = maker->is_constructor; i < function->parameters->len; i++)
        if (maker->args[i].kind >= FM_ARG_VALUE_OUT && maker->args[i].kind <= FM_ARG_CALLBACK &&
            !fm_roles_usually_null(function->parameters->pdata[i]))
            points -= 5;
    /* It would get a struct of zeros in place of what only the library can make. */
    if (subject && !is_witnessed && fm_catalog_makers(catalog, subject->name)->len == 0)
        points -= 20;
    return MAX(points, 1);
}

static int by_score(const void *left, const void *right, void *scores)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(scores, *(void *const *)right)) -
           GPOINTER_TO_INT(g_hash_table_lookup(scores, *(void *const *)left));
}

GPtrArray *fm_makers_rank(const FmCatalog *catalog, const char *type, const FmCallable *user)
{
    g_autoptr(GHashTable) scores = g_hash_table_new(NULL, NULL);
    GPtrArray *ranked = g_ptr_array_new();
    FM_EACH(FmCallable, maker, fm_catalog_makers(catalog, type)) {
        int points = score(catalog, maker, type, user);
        if (points > 0 && g_hash_table_insert(scores, maker, GINT_TO_POINTER(points)))
            g_ptr_array_add(ranked, maker);
    }
    g_ptr_array_sort_with_data(ranked, by_score, scores);
    return ranked;
}

GPtrArray *fm_makers_alternatives(const FmCatalog *catalog, const FmCallable *first,
                                  const FmCallable *user)
{
    const FmType *result = &first->function->result;
    const char *type = first->is_constructor ? fm_catalog_subject(first)->name
                       : result->depth == 1  ? result->name
                                             : NULL;
    GPtrArray *others = type && first->function->kind == FM_CALL_FUNCTION
                            ? fm_makers_rank(catalog, type, user)
                            : g_ptr_array_new();
    bool is_witnessed = fm_makers_sighting(first, user).usage != NULL;
    for (guint at = others->len; at-- > 0;) {
        const FmCallable *other = others->pdata[at];
        const FmApiFunction *function = other->function;
        bool fits = other != first && other->is_constructor == first->is_constructor &&
                    !function->is_deprecated && function->kind == FM_CALL_FUNCTION &&
                    g_str_equal(function->result.spelling, result->spelling) &&
                    (fm_makers_sighting(other, user).usage ||
                     (!(is_witnessed && other->sightings->len > 0) &&
                      !fm_names_suggest(function->name, FM_NAMES_WRITE)));
        for (guint i = other->is_constructor; i < function->parameters->len; i++)
            fits &= other->args[i].kind == FM_ARG_NUMBER || other->args[i].kind == FM_ARG_TEXT ||
                    other->args[i].kind == FM_ARG_FORBIDDEN;
        if (!fits)
            g_ptr_array_remove_index(others, at);
    }
    return others;
}
