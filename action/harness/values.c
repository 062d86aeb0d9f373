#include "harness/values.h"

#include <string.h>

#include "harness/words.h"

enum {
    MOST_CHOICES = 48,
    MOST_FLAGS = 8,
    TABLE_WIDTH = 98,
    USUAL_NUMBER = 16
};

/* Constants that end a list, or that change who owns memory, where it is or what a call touches. */
static const char unfit_constants[] =
    "max count last num invalid unknown undef* end sentinel force mask all own* free static "
    "borrow* nocopy insitu inplace situ place alloc* unsafe unchecked trust* check valid* posix "
    "mmap write create append trunc* exec* debug trace verbose abort fatal";

static bool is_name(const char *constant)
{
    return g_ascii_isalpha(*constant);
}

/* How much of a name all of its family share, up to an underscore. That part says nothing. */
static size_t family_prefix(const GPtrArray *constants)
{
    const char *first = constants->len > 1 ? constants->pdata[0] : "";
    size_t length = strlen(first);
    FM_EACH(const char, constant, constants) {
        while (length > 0 && (strncmp(first, constant, length) != 0 || first[length - 1] != '_'))
            length--;
    }
    return length;
}

static void add_fit(GPtrArray *choices, const GPtrArray *constants)
{
    size_t prefix = family_prefix(constants);
    FM_EACH(const char, constant, constants) {
        bool skips_checksum =
            g_regex_match_simple("ignore_?(check|crc)", constant, G_REGEX_CASELESS, 0);
        if (is_name(constant) &&
            (skips_checksum || !fm_name_has(constant + prefix, unfit_constants)))
            fm_strings_add_once(choices, constant);
    }
}

static char *define_table(FmDraft *draft, const FmParameter *parameter, const GPtrArray *choices,
                          int option)
{
    g_autoptr(GString) list = g_string_new("\n       ");
    for (guint i = 0; i < MIN(choices->len, MOST_CHOICES); i++) {
        const char *choice = choices->pdata[i];
        if (strlen(strrchr(list->str, '\n')) + strlen(choice) > TABLE_WIDTH)
            g_string_append(list, "\n       ");
        g_string_append_printf(list, " %s,", choice);
    }
    g_autofree char *table = fm_declare(parameter->type.spelling, "choices");
    g_autofree char *rest = g_strdup_printf("(size_t index)\n{\n    %s[] = {%s\n    };\n    return "
                                            "choices[fuzz_option(index) %% %u];\n}",
                                            table, list->str, MIN(choices->len, MOST_CHOICES));
    FM_EACH(const FmSnippet, same, draft->plan->snippets) {
        if (g_str_has_suffix(same->text, rest))
            return g_strdup_printf("%s(%d)", same->name, option);
    }
    g_autofree char *wish =
        g_strconcat("pick_", *parameter->name ? parameter->name : "value", NULL);
    FmSnippet *snippet = fm_snippet_new();
    snippet->name = g_strdup(fm_draft_name(draft, wish));
    g_autofree char *function = fm_declare(parameter->type.spelling, snippet->name);
    snippet->text = g_strconcat("static ", function, rest, NULL);
    g_ptr_array_add(draft->plan->snippets, snippet);
    return g_strdup_printf("%s(%d)", snippet->name, option);
}

void fm_values_choose(FmDraft *draft, const FmParameter *parameter, const GPtrArray *choices,
                      FmArgument *argument)
{
    const char *usual = choices->pdata[0];
    if (choices->len == 1 || draft->is_in_alternative || parameter->type.is_reference) {
        argument->text = g_strdup(usual);
        return;
    }
    int option = fm_draft_option(draft);
    argument->option = option + 1;
    argument->usual = g_strdup(usual);
    argument->text = choices->len == 2 ? g_strdup_printf("fuzz_flag(%d) ? %s : %s", option,
                                                         (const char *)choices->pdata[1], usual)
                                       : define_table(draft, parameter, choices, option);
}

void fm_values_choose_named(FmDraft *draft, const FmParameter *parameter, FmArgument *argument)
{
    g_autoptr(GPtrArray) choices = fm_strings_new();
    fm_strings_add_all(choices, parameter->examples);
    add_fit(choices, parameter->constants);
    fm_values_choose(draft, parameter, choices, argument);
    argument->doubt = FM_DOUBT_CHOICE;
}

const char *fm_values_success(const FmCatalog *catalog, const FmType *type)
{
    const FmDefinition *definition = fm_catalog_definition(catalog, type->name);
    for (guint i = 0; definition && i < definition->enumerators->len; i++) {
        const char *name = definition->enumerators->pdata[i];
        g_autofree char *words = fm_words_split(name);
        if (fm_words_any(words, "ok okay success* noerr* continue") || strstr(words, " no err") ||
            strstr(words, " error none ") || strstr(words, " err none "))
            return name;
    }
    return NULL;
}

char *fm_values_test(const FmCatalog *catalog, const FmApiFunction *function)
{
    const FmType *result = &function->result;
    if (result->depth > 0 || result->kind == FM_TYPE_BOOL ||
        (fm_type_is_number(result) && fm_name_has(result->spelling, "*bool boolean")))
        return g_strdup("");
    const char *success = result->kind == FM_TYPE_ENUM ? fm_values_success(catalog, result) : NULL;
    if (success)
        return g_strconcat("== ", success, NULL);
    bool is_integer = result->kind == FM_TYPE_INTEGER || result->kind == FM_TYPE_BYTE;
    return is_integer ? g_strdup(function->success) : NULL;
}

static const char *usual_example(const FmParameter *parameter)
{
    FM_EACH(const char, example, parameter->examples) {
        if (*example != '-' && !g_str_equal(example, "0"))
            return example;
    }
    return NULL;
}

static bool fill_enum(FmDraft *draft, const FmParameter *parameter, FmArgument *argument)
{
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, parameter->type.name);
    g_autoptr(GPtrArray) choices = fm_strings_new();
    FM_EACH(const char, example, parameter->examples) {
        if (definition && fm_strings_contain(definition->enumerators, example) &&
            !fm_name_has(example, unfit_constants))
            fm_strings_add_once(choices, example);
    }
    /* A default is seldom anything but the first, whatever that is called. */
    if (definition && parameter->has_default && definition->enumerators->len > 0 &&
        !fm_strings_contain(choices, definition->enumerators->pdata[0]))
        g_ptr_array_insert(choices, 0, g_strdup(definition->enumerators->pdata[0]));
    if (definition && (choices->len == 0 || !(parameter->uses & FM_USE_ASSERTED)))
        add_fit(choices, definition->enumerators);
    if (choices->len == 0 && definition && definition->enumerators->len > 0)
        fm_strings_add_once(choices, definition->enumerators->pdata[0]);
    if (choices->len == 0)
        return fm_draft_fail(draft, "No value of the enum %s is known to fit.",
                             parameter->type.name);
    fm_values_choose(draft, parameter, choices, argument);
    return true;
}

static void fill_flags(FmDraft *draft, const FmParameter *parameter, FmArgument *argument)
{
    g_autoptr(GPtrArray) flags = fm_strings_new();
    add_fit(flags, parameter->examples);
    add_fit(flags, parameter->constants);
    for (guint i = flags->len; i-- > 0 && flags->len > 1;) {
        if (fm_name_has(flags->pdata[i], "none default maxbit"))
            g_ptr_array_remove_index(flags, i);
    }
    if (flags->len == 0 || fm_name_has(flags->pdata[0], "none default") ||
        parameter->uses & FM_USE_ASSERTED) {
        argument->text = g_strdup(flags->len && is_name(flags->pdata[0]) &&
                                          fm_strings_contain(parameter->examples, flags->pdata[0])
                                      ? flags->pdata[0]
                                      : "0");
        return;
    }
    g_ptr_array_set_size(flags, MIN(flags->len, MOST_FLAGS));
    g_autofree char *all = fm_strings_join(flags, " | ");
    argument->option = fm_draft_option(draft) + 1;
    argument->text = g_strdup_printf("fuzz_bits(%d, %s)", argument->option - 1, all);
    /* Flags that the function itself is not seen to test may be meant for another. */
    if (!(parameter->uses & FM_USE_MASK) || parameter->uses & FM_USE_STORED)
        argument->doubt = FM_DOUBT_CHOICE;
}

static void fill_switch(FmDraft *draft, const FmParameter *parameter, FmArgument *argument)
{
    if (fm_name_has(parameter->name, "copy dup* check* validate safe")) {
        argument->text = g_strdup(fm_name_has(parameter->name, "no skip") ? "0" : "1");
    } else if (fm_name_has(parameter->name, unfit_constants) ||
               fm_name_has(parameter->name, "take close") || parameter->uses & FM_USE_ASSERTED) {
        argument->text = g_strdup("0");
    } else {
        argument->option = fm_draft_option(draft) + 1;
        argument->text = g_strdup_printf("fuzz_flag(%d)", argument->option - 1);
    }
}

static bool fill_index(FmDraft *draft, const FmCallable *callable, const FmParameter *parameter,
                       FmStage stage, FmArgument *argument)
{
    if (stage != FM_STAGE_FOLLOW) {
        const char *example = parameter->examples->len ? parameter->examples->pdata[0] : "0";
        argument->text = g_strdup(is_name(example) ? example : "0");
        argument->doubt = FM_DOUBT_INDEX;
        return true;
    }
    if (!callable->function->is_analysed || !(parameter->uses & FM_USE_CHECKED) ||
        fm_callable_find(callable, FM_PART_BYTES) >= 0 ||
        parameter->uses & (FM_USE_UNCHECKED | FM_USE_ASSERTED))
        return fm_draft_fail(draft, "It trusts its caller with the index `%s`.", parameter->name);
    argument->option = fm_draft_option(draft) + 1;
    argument->text = g_strdup_printf("fuzz_option(%d)", argument->option - 1);
    argument->doubt = FM_DOUBT_INDEX;
    return true;
}

static void fill_limit(const FmParameter *parameter, FmArgument *argument)
{
    const char *example = usual_example(parameter);
    if (fm_name_has(parameter->name, "mem*") && parameter->type.size >= 4)
        argument->text = g_strdup("1 << 26");
    else
        argument->text = g_strdup(example && strlen(example) < 5 ? example : "64");
    argument->doubt = FM_DOUBT_NUMBER;
}

/* An initialiser that takes a version takes the size of its struct for the same reason. */
static bool is_size_check(const FmCallable *callable, const FmParameter *parameter)
{
    const GPtrArray *parameters = callable->function->parameters;
    return fm_callable_initialises(callable) && parameters->len > 2 &&
           parameter == parameters->pdata[parameters->len - 1] &&
           fm_name_has(parameter->name, "*size") &&
           fm_name_has(((const FmParameter *)parameters->pdata[parameters->len - 2])->name,
                       "version");
}

static bool fill_number(FmDraft *draft, const FmCallable *callable, const FmParameter *parameter,
                        FmStage stage, FmArgument *argument)
{
    const char *example = usual_example(parameter);
    bool is_checked = parameter->uses & FM_USE_CHECKED;
    bool is_amount = fm_name_has(parameter->name, fm_words_length) ||
                     parameter->uses & FM_USE_SIZE ||
                     fm_name_has(parameter->name, "width height stride pitch w h rows cols");
    bool takes_memory = fm_callable_find(callable, FM_PART_SPACE) >= 0;
    if (parameter->type.kind == FM_TYPE_FLOAT) {
        argument->text = g_strdup("1");
        return true;
    }
    if (fm_name_has(parameter->name, "verbos* debug")) {
        argument->text = g_strdup("0");
        return true;
    }
    if (is_size_check(callable, parameter)) {
        const FmParameter *object = callable->function->parameters->pdata[0];
        argument->text = g_strdup_printf("sizeof(%s)", object->type.target);
        return true;
    }
    if (fm_name_has(parameter->name, "preset level") && stage != FM_STAGE_FOLLOW) {
        argument->option = fm_draft_option(draft) + 1;
        argument->text = g_strdup_printf("1 + fuzz_option(%d) %% 4", argument->option - 1);
        argument->usual = g_strdup("1");
        argument->doubt = FM_DOUBT_CHOICE;
        return true;
    }
    g_autoptr(GPtrArray) choices = fm_strings_new();
    if (parameter->examples->len && is_name(parameter->examples->pdata[0]) && !is_amount)
        fm_strings_add_once(choices, parameter->examples->pdata[0]);
    else if (example &&
             (parameter->uses & FM_USE_ASSERTED ||
              (stage == FM_STAGE_CREATE && fm_name_has(parameter->name, "version *size"))))
        fm_strings_add_once(choices, example);
    if (!is_amount && !(parameter->uses & FM_USE_ASSERTED) && stage != FM_STAGE_DRIVE)
        add_fit(choices, parameter->constants);
    if (choices->len > 0) {
        fm_values_choose(draft, parameter, choices, argument);
        argument->doubt = FM_DOUBT_CHOICE;
        return true;
    }
    /* An amount with no memory beside it describes memory that the object holds. */
    bool describes_state = is_amount && stage != FM_STAGE_CREATE && !takes_memory &&
                           (stage == FM_STAGE_DRIVE || !is_checked);
    if (describes_state || (stage == FM_STAGE_FOLLOW && parameter->uses & FM_USE_ASSERTED))
        return fm_draft_fail(draft, "No value of `%s` is known to be safe.", parameter->name);
    bool fits = example && !is_name(example) && strlen(example) < 5;
    argument->option = fm_draft_option(draft) + 1;
    argument->text = g_strdup_printf("fuzz_number(%d, %d)", argument->option - 1,
                                     fits ? (int)g_ascii_strtoll(example, NULL, 10) : USUAL_NUMBER);
    /* A maker that accepts a number which is no size has no excuse later. */
    argument->doubt = stage == FM_STAGE_CREATE && !is_amount ? FM_DOUBT_NONE : FM_DOUBT_NUMBER;
    return true;
}

static bool takes_only_numbers(const FmCallable *callable)
{
    for (guint i = 0; i < callable->function->parameters->len; i++) {
        if (callable->parts[i].kind < FM_PART_ENUM)
            return false;
    }
    return true;
}

bool fm_values_fill(FmDraft *draft, const FmCallable *callable, guint position, FmStage stage,
                    FmArgument *argument)
{
    const FmParameter *parameter = callable->function->parameters->pdata[position];
    switch (callable->parts[position].kind) {
    case FM_PART_ENUM:
        return fill_enum(draft, parameter, argument);
    case FM_PART_FLAGS:
        fill_flags(draft, parameter, argument);
        return true;
    case FM_PART_SWITCH:
        fill_switch(draft, parameter, argument);
        return true;
    case FM_PART_INDEX:
        /* With nothing to index, it is a property of what is made, such as a base address. */
        if (stage == FM_STAGE_CREATE && takes_only_numbers(callable) &&
            !(parameter->uses & FM_USE_INDEX))
            return fill_number(draft, callable, parameter, stage, argument);
        return fill_index(draft, callable, parameter, stage, argument);
    case FM_PART_LIMIT:
        fill_limit(parameter, argument);
        return true;
    default:
        return fill_number(draft, callable, parameter, stage, argument);
    }
}
