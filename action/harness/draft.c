#include "harness/draft.h"

#include <string.h>

#include "harness/words.h"

/* Keywords, the C library's names, and the writer's own variables. */
static const char taken_names[] =
    "data size cut turn peer backing auto bool case char class const default delete do double else "
    "enum error errno exit file float for free if index int long malloc namespace new operator "
    "private public read register remove return short signed static stat string struct switch "
    "template this time true false try typename union unsigned using virtual void while write "
    "close send socket std stdin stdout main";

static void object_free(void *data)
{
    FmObject *object = data;
    g_free(object->name);
    g_free(object);
}

FmDraft *fm_draft_new(FmCatalog *catalog)
{
    FmDraft *draft = g_new0(FmDraft, 1);
    draft->catalog = catalog;
    draft->plan = fm_call_plan_new();
    draft->plan->options = FM_OPTION_CUT;
    draft->into = draft->plan->steps;
    draft->objects = g_ptr_array_new_with_free_func(object_free);
    draft->names = fm_strings_new();
    draft->used = g_ptr_array_new();
    return draft;
}

void fm_draft_free(FmDraft *draft)
{
    g_clear_pointer(&draft->plan, fm_call_plan_free);
    g_ptr_array_unref(draft->objects);
    g_ptr_array_unref(draft->names);
    g_ptr_array_unref(draft->used);
    g_free(draft->problem);
    g_free(draft);
}

FmMark fm_draft_mark(const FmDraft *draft)
{
    return (FmMark){draft->into,       draft->into->len, draft->objects->len,
                    draft->names->len, draft->used->len, draft->plan->options};
}

void fm_draft_leave(FmDraft *draft, FmMark mark)
{
    draft->into = mark.into;
    g_ptr_array_set_size(draft->objects, mark.objects);
}

void fm_draft_rewind(FmDraft *draft, FmMark mark)
{
    fm_draft_leave(draft, mark);
    g_ptr_array_set_size(draft->into, mark.steps);
    g_ptr_array_set_size(draft->names, mark.names);
    g_ptr_array_set_size(draft->used, mark.used);
    draft->plan->options = mark.options;
}

void fm_draft_enter(FmDraft *draft, FmStep *step)
{
    g_ptr_array_add(draft->into, step);
    draft->into = step->children;
}

bool fm_draft_fail(FmDraft *draft, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *problem = g_strdup_vprintf(format, values);
    va_end(values);
    g_free(draft->problem);
    draft->problem = problem;
    return false;
}

static bool is_taken(const FmDraft *draft, const char *name)
{
    FM_EACH(const FmSnippet, snippet, draft->plan->snippets) {
        if (g_str_equal(snippet->name, name))
            return true;
    }
    return fm_strings_contain(draft->names, name) || fm_catalog_declares(draft->catalog, name) ||
           fm_source_mentions(taken_names, name) || g_str_has_prefix(name, "input_");
}

const char *fm_draft_name(FmDraft *draft, const char *wish)
{
    g_autofree char *words = fm_words_split(wish);
    const char *stem = g_strdelimit(g_strstrip(words), " ", '_');
    if (!g_ascii_isalpha(*stem))
        stem = "value";
    char *name = g_strdup(stem);
    for (int number = 1; is_taken(draft, name); number++) {
        g_free(name);
        name = number == 1 && !fm_strings_contain(draft->names, stem) &&
                       !g_str_has_suffix(stem, "_event")
                   ? g_strconcat("the_", stem, NULL)
                   : g_strdup_printf("%s%d", stem, MAX(number, 2));
    }
    g_ptr_array_add(draft->names, name);
    return name;
}

int fm_draft_option(FmDraft *draft)
{
    return draft->plan->options++;
}

/* The last word of a type's name that says something. */
static char *noun_of(const FmType *type)
{
    g_autofree char *plain = g_strndup(type->name, strcspn(type->name, "<"));
    g_autofree char *words = fm_words_split(plain);
    g_auto(GStrv) list = g_strsplit(g_strstrip(words), " ", -1);
    for (guint i = g_strv_length(list); i-- > 0;) {
        if (strlen(list[i]) > 1 && !fm_name_has(list[i], "struct type st ptr tag rec impl"))
            return g_strdup(list[i]);
    }
    return g_strdup("object");
}

FmObject *fm_draft_add_object(FmDraft *draft, const FmType *type, bool is_pointer,
                              const FmCallable *maker)
{
    bool is_second = maker && fm_draft_find_object(draft, type->name);
    g_autofree char *noun =
        !is_second ? noun_of(type)
                   : g_strdup(fm_words_any(maker->words, "dup* copy clone") ? "copy" : "item");
    FmObject *object = g_new0(FmObject, 1);
    *object = (FmObject){g_strdup(fm_draft_name(draft, noun)), type, is_pointer, .maker = maker};
    g_ptr_array_add(draft->objects, object);
    return object;
}

const FmObject *fm_draft_find_object(const FmDraft *draft, const char *type)
{
    for (guint i = draft->objects->len; i-- > 0;) {
        const FmObject *object = draft->objects->pdata[i];
        if (g_str_equal(object->type->name, type))
            return object;
    }
    return NULL;
}

char *fm_object_as(const FmObject *object, const FmType *wanted)
{
    static const char *const prefixes[] = {"*", "", "&"};
    int missing = CLAMP(wanted->depth - object->is_pointer, -1, 1);
    bool unwraps = object->type->is_smart && missing == 0;
    return g_strconcat(prefixes[missing + 1], object->name, unwraps ? ".get()" : "", NULL);
}

char *fm_declare(const char *type, const char *name)
{
    if (strpbrk(type, "(["))
        return g_strdup_printf("__typeof__(%s) %s", type, name);
    bool is_tight = g_str_has_suffix(type, "*") || g_str_has_suffix(type, "&");
    return g_strconcat(type, is_tight ? "" : " ", name, NULL);
}

char *fm_draft_declare_zeroed(const FmDraft *draft, const char *type, const char *name)
{
    g_autofree char *declaration = fm_declare(type, name);
    return g_strconcat(declaration, draft->plan->language == FM_LANGUAGE_CXX ? "{};" : " = {0};",
                       NULL);
}

void fm_code_add(GPtrArray *lines, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, values));
    va_end(values);
}
