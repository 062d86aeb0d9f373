#include "harness/follow.h"

#include <string.h>

#include "harness/fitness.h"
#include "harness/objects.h"
#include "harness/words.h"

enum {
    MOST_TURNS = 256,
    MOST_REPLIES = 8
};

static const char driver_words[] =
    "read* *read next decode parse scan load slurp receive recv pull fetch process run exec "
    "execute "
    "eval* step extract unpack inflate decompress render dispatch poll frame packet token";

FmCallable *fm_follow_finisher(FmDraft *draft, const FmObject *context, const FmCallable *feeder)
{
    g_autofree char *other_kinds = fm_objects_other_kinds(draft, context);
    FmCallable *best = NULL;
    int most_shared = -1;
    FM_EACH(FmCallable, callable, fm_catalog_users(draft->catalog, context->type->name)) {
        int shared = fm_words_shared(callable->words, feeder->words);
        if (callable != feeder && callable->input < 0 && shared > most_shared &&
            fm_words_any(callable->words, "complete finish final finalize finalise eof") &&
            !fm_words_any(callable->words, "is get set has") &&
            fm_fitness_allows(draft, callable, context) &&
            !fm_fitness_only_reads(callable, context->type->name) &&
            !fm_words_any(callable->words, other_kinds)) {
            best = callable;
            most_shared = shared;
        }
    }
    return best;
}

static bool gives_pieces(const FmCallable *driver)
{
    bool has_output = driver->function->result.kind == FM_TYPE_RECORD;
    for (guint i = driver->function->kind == FM_CALL_FUNCTION;
         i < driver->function->parameters->len; i++)
        has_output |=
            driver->parts[i].kind >= FM_PART_BUFFER && driver->parts[i].kind <= FM_PART_OBJECT;
    return !fm_words_any(driver->words, "all image slurp file header* info") &&
           (has_output || fm_words_any(driver->words, "next step"));
}

bool fm_follow_is_driver(const FmCallable *callable, const char *type)
{
    const FmApiFunction *function = callable->function;
    bool is_on_type = function->kind == FM_CALL_METHOD ||
                      (function->kind == FM_CALL_FUNCTION && fm_fitness_is_first(callable, type));
    bool gets_piece = fm_words_any(callable->words, "get") &&
                      fm_words_any(callable->words, "line row record event");
    bool gets_number = fm_words_any(callable->words, "get") && !gives_pieces(callable);
    return is_on_type && callable->input < 0 && !function->is_deprecated &&
           (gets_piece || (fm_words_any(callable->words, driver_words) && !gets_number)) &&
           !fm_fitness_only_reads(callable, type) &&
           !(fm_fitness_uses(callable, type) & FM_USE_FREED) &&
           !fm_words_any(callable->words, fm_words_release) &&
           !fm_words_any(callable->words, fm_words_print) &&
           !fm_words_any(callable->words,
                         "set init* reset count size is has seek tell new create*");
}

static const char *filled_name(const FmCallable *callable)
{
    int position = fm_callable_find(callable, FM_PART_SPACE);
    if (position < 0)
        position = fm_callable_find(callable, FM_PART_BUFFER);
    const FmParameter *buffer =
        position < 0 ? NULL : callable->function->parameters->pdata[position];
    bool gives_length =
        callable->function->result.kind == FM_TYPE_INTEGER && callable->function->result.depth == 0;
    return buffer && gives_length && fm_type_is_bytes(&buffer->type) ? buffer->name : NULL;
}

/* Whether `taker` takes by the same telling name the buffer that `filler` fills. */
static bool relays(const FmCallable *filler, const FmCallable *taker)
{
    const char *name = filled_name(filler);
    if (!name || taker->input < 0 || taker->parts[taker->input].kind != FM_PART_BYTES)
        return false;
    const FmParameter *bytes = taker->function->parameters->pdata[taker->input];
    return *name && g_str_equal(name, bytes->name) && filler->input < 0 &&
           fm_words_any(filler->words, "read* receive recv") &&
           !fm_words_any(taker->words, fm_words_print) &&
           !fm_name_has(name, "buf* data bytes ptr p b s str* text value mem block");
}

const FmCallable *fm_follow_filler(const FmCatalog *catalog, const FmCallable *callable)
{
    int position = fm_callable_find(callable, FM_PART_OBJECT);
    if (position < 0)
        return NULL;
    const FmParameter *context = callable->function->parameters->pdata[position];
    FM_EACH(const FmCallable, filler, fm_catalog_users(catalog, context->type.name)) {
        if (relays(filler, callable))
            return filler;
    }
    return NULL;
}

FmCallable *fm_follow_answer(const FmCatalog *catalog, const FmCallable *driver, const char *type)
{
    FM_EACH(FmCallable, taker, fm_catalog_users(catalog, type)) {
        if (relays(driver, taker))
            return taker;
    }
    return NULL;
}

/* Hands what a driver received to the function that answers it. */
static void relay(FmDraft *draft, const FmObject *object, FmCall *driven)
{
    FmCallable *answer = fm_follow_answer(draft->catalog, driven->callable, object->type->name);
    if (!answer || !fm_fitness_allows(draft, answer, object))
        return;
    const char *length = fm_draft_name(draft, "length");
    FmCall call = {answer, FM_STAGE_DRIVE, object, driven->space, length};
    FmMark mark = fm_draft_mark(draft);
    if (!fm_call_try(draft, &call))
        return;
    fm_draft_leave(draft, mark);
    driven->step->result = fm_declare(driven->callable->function->result.spelling, length);
    g_free(driven->step->guard);
    driven->step->guard = g_strconcat(length, " > 0", NULL);
    driven->step->rounds = MOST_REPLIES;
}

/* Reads the header, where the driver does not do that itself. */
static void read_header(FmDraft *draft, const FmObject *object, const FmCallable *driver,
                        const char *other_kinds)
{
    FM_EACH(FmCallable, callable, fm_catalog_users(draft->catalog, object->type->name)) {
        FmCall call = {callable, FM_STAGE_DRIVE, object};
        if (callable != driver && fm_words_any(callable->words, "header* info") &&
            fm_words_any(callable->words, "read parse decode next") &&
            fm_follow_is_driver(callable, object->type->name) &&
            !fm_words_any(callable->words, other_kinds) &&
            !fm_words_any(driver->words, "header* info") &&
            !fm_graph_reaches(fm_catalog_graph(draft->catalog), driver->function->name,
                              callable->function->name) &&
            (!object->maker ||
             !fm_graph_reaches(fm_catalog_graph(draft->catalog), object->maker->function->name,
                               callable->function->name)) &&
            fm_call_try(draft, &call))
            return;
    }
}

/* Where a status comes back through a pointer, anything but zero may mean that the end has come. */
static void stop_at_error(const FmCallable *driver, FmStep *step)
{
    for (guint i = 0; i < step->arguments->len && !step->guard; i++) {
        const FmParameter *parameter = driver->function->parameters->pdata[i];
        const FmArgument *argument = step->arguments->pdata[i];
        if (driver->parts[i].kind == FM_PART_VALUE_OUT && parameter->type.depth == 1 &&
            *argument->text == '&' && fm_name_has(parameter->name, "*err *error") && step->test &&
            !step->result)
            step->guard = g_strconcat(argument->text + 1, " == 0", NULL);
    }
}

bool fm_follow_drive(FmDraft *draft, const FmObject *object, FmCallable *driver)
{
    g_autofree char *other_kinds = fm_objects_other_kinds(draft, object);
    if (fm_words_any(driver->words, other_kinds) || !fm_fitness_allows(draft, driver, object))
        return fm_draft_fail(draft, "%s is for another kind of %s.", driver->function->name,
                             object->type->name);
    read_header(draft, object, driver, other_kinds);
    FmCall call = {driver, FM_STAGE_DRIVE, object, .repeats = gives_pieces(driver)};
    if (!fm_call_add(draft, &call))
        return false;
    FmStep *step = call.step;
    if (*call.space && driver->function->result.kind == FM_TYPE_INTEGER &&
        !(step->test && *step->test == '='))
        fm_text_set(&step->test, "> 0");
    stop_at_error(driver, step);
    if (call.repeats && (step->test || step->guard))
        step->rounds = MOST_TURNS;
    if (*call.space)
        relay(draft, object, &call);
    if (call.product)
        fm_follow_use(draft, call.product, !step->rounds);
    if (!step->rounds)
        fm_follow_use(draft, object, false);
    return true;
}
