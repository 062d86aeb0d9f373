#include "learn/numbers.h"

#include "api/names.h"
#include "base/scan.h"

enum {
    MOST_CHOICES = 48
};

/* With such a flag, the caller vouches for the input. */
static const char vouching_flags[] =
    "(?i)(^|_)((NO|SKIP)_?([a-z\\d]+_)?(CHECK|VALIDAT)|UNCHECKED|UNSAFE|TRUST)";

FmValue *fm_numbers_control(FmDraft *draft, FmForm form, const char *type, const GPtrArray *choices,
                            FmWitness witness)
{
    FmValue *value = fm_draft_constant(choices->pdata[0], witness);
    value->type = g_strdup(type);
    value->option = choices->len > 1 || form == FM_FORM_NUMBER ? fm_draft_option(draft) : -1;
    if (value->option < 0)
        return value->option = 0, value;
    value->kind = FM_VALUE_CONTROL;
    value->form = form;
    value->element = g_strdup(type);
    for (guint i = form == FM_FORM_FLAGS; i < MIN(choices->len, MOST_CHOICES); i++)
        fm_strings_add(value->choices, choices->pdata[i], NULL);
    return value;
}

static void add_all(GPtrArray *choices, const GPtrArray *more, bool only_names)
{
    FM_EACH(const char, text, more)
        if (*text != '"' && !g_str_equal(text, "NULL") && (!only_names || g_ascii_isalpha(*text)))
            fm_strings_add_once(choices, text);
}

static bool is_truth(const FmParameter *parameter)
{
    FM_EACH(const char, example, parameter->examples)
        if (!g_str_equal(example, "0") && !g_str_equal(example, "1"))
            return false;
    return parameter->type.kind == FM_TYPE_BOOL ||
           (parameter->examples->len == 2 &&
            !(parameter->uses & (FM_USE_INDEX | FM_USE_SIZE | FM_USE_CHECKED | FM_USE_MASK)));
}

FmValue *fm_numbers_choose(FmDraft *draft, const FmParameter *parameter, const FmPassed *passed,
                           FmWitness witness)
{
    const char *type = parameter->type.target;
    g_autoptr(GPtrArray) choices = fm_strings_new();
    bool is_given = passed && passed->text && *passed->text != '"';
    if (is_given)
        fm_strings_add(choices, g_str_equal(passed->text, "NULL") ? "0" : passed->text, NULL);
    witness = is_given ? witness : parameter->examples->len ? FM_WITNESS_CALLER : FM_WITNESS_BODY;
    const FmDefinition *definition =
        parameter->type.kind == FM_TYPE_ENUM
            ? fm_catalog_definition(draft->catalog, parameter->type.name)
            : NULL;
    if (parameter->uses & FM_USE_MASK && parameter->constants->len > 0 &&
        parameter->type.kind != FM_TYPE_FLOAT &&
        (!definition ||
         (draft->prog->language == FM_LANGUAGE_C && parameter->constants->len > 1))) {
        if (!is_given)
            fm_strings_add(choices,
                           parameter->examples->len &&
                                   g_ascii_isalpha(*(char *)parameter->examples->pdata[0])
                               ? parameter->examples->pdata[0]
                               : "0",
                           NULL);
        FM_EACH(const char, flag, parameter->constants)
            if (!fm_scan_has(vouching_flags, flag))
                fm_strings_add(choices, flag, NULL);
        return fm_numbers_control(draft, FM_FORM_FLAGS, type, choices, witness);
    }
    add_all(choices, parameter->examples, false);
    if (is_truth(parameter)) {
        fm_strings_add_once(choices, "0");
        fm_strings_add_once(choices, "1");
        return fm_numbers_control(draft, FM_FORM_CHOICE, type, choices, witness);
    }
    add_all(choices, definition ? definition->enumerators : parameter->constants, true);
    bool is_named = choices->len > 0 && g_ascii_isalpha(*(char *)choices->pdata[choices->len - 1]);
    if (choices->len > 0 && (definition || (is_named && parameter->numbers->len <= choices->len)))
        return fm_numbers_control(draft, FM_FORM_CHOICE, type, choices, witness);
    bool is_checked = parameter->uses & FM_USE_CHECKED;
    /* A bound that the function tests has a side that it refuses, so it is a poor first choice. */
    if (choices->len == 0 && (parameter->numbers->len == 0 || is_checked)) {
        bool is_amount = parameter->uses & FM_USE_SIZE ||
                         (!draft->is_block && !(parameter->uses & (FM_USE_INDEX | FM_USE_MASK)) &&
                          parameter->uses);
        witness = is_checked && draft->is_block ? FM_WITNESS_BODY : FM_WITNESS_GUESS;
        fm_strings_add(choices, is_amount ? "16" : "0", "1", NULL);
    }
    /* What suited a caller's object need not suit ours. */
    if (draft->is_block && !is_checked && !is_named &&
        parameter->uses & (FM_USE_INDEX | FM_USE_SIZE))
        witness = FM_WITNESS_GUESS;
    if (!is_named)
        add_all(choices, parameter->numbers, false);
    /* Where all callers agree and the function tests for nothing else, another value is only a
     * guess. */
    if (choices->len == 1 && witness > FM_WITNESS_BODY && !draft->is_block && !is_checked)
        return fm_numbers_control(draft, FM_FORM_CHOICE, type, choices, witness);
    return fm_numbers_control(draft, FM_FORM_NUMBER, type, choices, witness);
}

const char *fm_numbers_success(const FmCatalog *catalog, const FmType *type)
{
    const FmDefinition *definition = type->kind == FM_TYPE_ENUM && type->depth == 0
                                         ? fm_catalog_definition(catalog, type->name)
                                         : NULL;
    for (guint i = 0; definition && i < definition->enumerators->len; i++)
        if (fm_names_suggest(definition->enumerators->pdata[i], FM_NAMES_SUCCESS))
            return definition->enumerators->pdata[i];
    return NULL;
}

char *fm_numbers_test(const FmCatalog *catalog, const FmApiFunction *function)
{
    const FmType *result = &function->result;
    const char *success = fm_numbers_success(catalog, result);
    if (success)
        return g_strconcat("== ", success, NULL);
    if (result->depth > 0 || result->kind == FM_TYPE_BOOL)
        return result->is_smart
                   ? NULL
                   : g_strdup(result->kind == FM_TYPE_CHAR && result->is_const ? NULL : "!= 0");
    bool is_comparable = result->kind == FM_TYPE_INTEGER || result->kind == FM_TYPE_BYTE ||
                         (result->kind == FM_TYPE_ENUM && !function->may_throw);
    return is_comparable ? g_strdup(function->success) : NULL;
}
