/* Handlers and settings for a new context. */
#include "harness/follow.h"

#include <string.h>

#include "harness/callbacks.h"
#include "harness/fitness.h"
#include "harness/objects.h"
#include "harness/words.h"

enum {
    MOST_SETTERS = 24
};

static bool is_setter(const FmDraft *draft, const FmCallable *callable, bool *sets_handler)
{
    guint settings = 0;
    for (guint i = callable->function->kind == FM_CALL_FUNCTION;
         i < callable->function->parameters->len; i++) {
        const FmParameter *parameter = callable->function->parameters->pdata[i];
        FmPartKind kind = callable->parts[i].kind;
        bool is_handler =
            kind == FM_PART_CALLBACK ||
            (kind == FM_PART_OBJECT &&
             fm_callbacks_is_table(fm_catalog_definition(draft->catalog, parameter->type.name)));
        bool is_option = kind == FM_PART_ENUM || kind == FM_PART_SWITCH ||
                         (kind == FM_PART_FLAGS && parameter->constants->len > 0);
        if (!is_handler && !is_option && kind != FM_PART_USER_DATA)
            return false;
        *sets_handler |= is_handler;
        settings += is_handler || is_option;
    }
    return settings > 0 && fm_words_any(callable->words, "set enable use config* register on") &&
           !fm_words_any(callable->words,
                         "*alloc alloc* mem* free debug log* trace verbose lock thread* "
                         "input output read* write* io own* recovery stream source custom destr*");
}

/* The last number is the smallest unit, and zero could mean no limit. */
static void shorten_timeout(FmDraft *draft, FmCallable *setter, const FmObject *context)
{
    FmCall call = {setter, FM_STAGE_CREATE, context};
    FmMark mark = fm_draft_mark(draft);
    if (!fm_call_try(draft, &call))
        return;
    call.step->stage = FM_STAGE_CONFIGURE;
    for (guint i = 0; i < call.step->arguments->len; i++) {
        FmArgument *argument = call.step->arguments->pdata[i];
        if (setter->parts[i].kind < FM_PART_ENUM)
            continue;
        fm_text_set(&argument->text, i + 1 == call.step->arguments->len ? "1" : "0");
        argument->doubt = FM_DOUBT_NONE;
        argument->option = 0;
    }
    draft->plan->options = mark.options;
    fm_draft_leave(draft, mark);
}

/* Whether another setter does this one's work and more, as set_handlers does that of
 * set_start_handler. */
static bool is_half(const GPtrArray *users, const FmCallable *setter)
{
    g_autoptr(GString) whole = g_string_new(setter->words);
    if (g_string_replace(whole, " start ", " ", 1) + g_string_replace(whole, " end ", " ", 1) == 0)
        return false;
    FM_EACH(const FmCallable, other, users) {
        if (g_str_equal(other->words, whole->str))
            return true;
    }
    return false;
}

static void set_toggle(FmDraft *draft, FmStep *step, bool is_usual)
{
    step->toggle = fm_draft_option(draft) + 1;
    step->condition = g_strdup_printf("%sfuzz_flag(%d)", is_usual ? "!" : "", step->toggle - 1);
}

/* Handlers come all together, but for one that takes what the others leave. */
static void add_setters(FmDraft *draft, const FmObject *context, const GPtrArray *setters,
                        bool as_group)
{
    int count = 0;
    FM_EACH(FmCallable, setter, setters) {
        bool sets_handler = false;
        FmCall call = {setter, FM_STAGE_CONFIGURE, context};
        FmMark mark = fm_draft_mark(draft);
        if (count >= MOST_SETTERS || !is_setter(draft, setter, &sets_handler) ||
            as_group != (sets_handler && !fm_words_any(setter->words, "default")) ||
            !fm_call_try(draft, &call))
            continue;
        if (!as_group)
            set_toggle(draft, call.step, false);
        fm_draft_leave(draft, mark);
        count++;
    }
}

void fm_follow_configure(FmDraft *draft, const FmObject *context, bool on_socket)
{
    g_autofree char *other_kinds = fm_objects_other_kinds(draft, context);
    const GPtrArray *users = fm_catalog_users(draft->catalog, context->type->name);
    g_autoptr(GPtrArray) setters = g_ptr_array_new();
    FM_EACH(FmCallable, setter, users) {
        if (!fm_fitness_allows(draft, setter, context) ||
            fm_words_any(setter->words, other_kinds) ||
            fm_fitness_uses(setter, context->type->name) & FM_USE_ASSERTED ||
            is_half(users, setter))
            continue;
        if (!on_socket)
            g_ptr_array_add(setters, setter);
        else if (strstr(setter->words, " set ") && strstr(setter->words, " timeout "))
            shorten_timeout(draft, setter, context);
    }
    add_setters(draft, context, setters, false);
    FmMark mark = fm_draft_mark(draft);
    FmStep *handlers = fm_step_new();
    handlers->stage = FM_STAGE_CONFIGURE;
    set_toggle(draft, handlers, true);
    fm_draft_enter(draft, handlers);
    add_setters(draft, context, setters, true);
    if (handlers->children->len > 0)
        fm_draft_leave(draft, mark);
    else
        fm_draft_rewind(draft, mark);
}
