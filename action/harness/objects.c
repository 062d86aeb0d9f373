#include "harness/objects.h"

#include <string.h>

#include "harness/call.h"
#include "harness/words.h"

enum {
    DEEPEST_NESTING = 3,
    MOST_MAKERS_TRIED = 8,
    MOST_ALTERNATIVES = 5
};

static const char outgoing_words[] =
    "write* encode* *encoder compress* deflate emit* save* out output";

typedef struct {
    FmCallable *callable;
    int score;
} Ranked;

static int by_score(const void *left, const void *right)
{
    return ((const Ranked *)right)->score - ((const Ranked *)left)->score;
}

static bool takes(const FmCallable *callable, const char *type)
{
    const FmApiFunction *function = callable->function;
    return (function->kind == FM_CALL_METHOD && g_str_equal(function->owner, type)) ||
           (fm_callable_subject(callable, type) && !fm_callable_initialises(callable));
}

static bool needs_input(const FmCallable *maker)
{
    if (maker->input < 0)
        return false;
    FmPartKind kind = maker->parts[maker->input].kind;
    return (kind != FM_PART_TEXT && kind != FM_PART_STRING) ||
           (fm_words_any(maker->words, fm_words_parse) &&
            !fm_words_any(maker->words, fm_words_create));
}

/* How well `maker` suits `user`; 0 or less where it does not. */
static int score_maker(const FmCallable *maker, const char *type, const FmCallable *user,
                       bool may_fill)
{
    const FmApiFunction *function = maker->function;
    bool constructs = function->kind == FM_CALL_CONSTRUCTOR,
         initialises = fm_callable_initialises(maker);
    bool is_named = fm_words_any(maker->words, fm_words_create);
    if (maker == user ||
        (takes(maker, type) &&
         !(fm_callable_takes_parent(maker) && fm_words_any(maker->words, "init*"))) ||
        needs_input(maker) || fm_words_any(maker->words, fm_words_release) ||
        !(constructs || initialises || is_named || function->ownership == FM_RESULT_FRESH) ||
        (may_fill && initialises && function->parameters->len > 1))
        return 0;
    int score = 40 + 6 * fm_words_shared(maker->words, user->words) + (is_named ? 4 : 0) +
                MIN(function->callers, 3) - (int)function->parameters->len;
    if (fm_words_any(maker->words, outgoing_words) != fm_words_any(user->words, outgoing_words))
        score -= 12;
    for (guint i = initialises; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        if (maker->parts[i].kind == FM_PART_OBJECT || maker->parts[i].kind == FM_PART_OBJECT_OUT ||
            maker->parts[i].kind == FM_PART_VALUE_OUT)
            score -= fm_roles_usually_null(parameter) ? 0 : 5;
    }
    return score - (function->is_deprecated ? 8 : 0);
}

/* Whether `maker` only calls `general` with some of that one's numbers fixed. */
static bool is_special_case(const FmDraft *draft, const FmCallable *maker,
                            const FmCallable *general)
{
    const GPtrArray *parameters = general->function->parameters;
    for (guint i = 0; i < parameters->len; i++) {
        if (general->parts[i].kind < FM_PART_INDEX)
            return false;
    }
    return maker->function->parameters->len > 0 &&
           parameters->len > maker->function->parameters->len &&
           fm_graph_reaches(fm_catalog_graph(draft->catalog), maker->function->name,
                            general->function->name);
}

static GArray *rank_makers(const FmDraft *draft, const char *type, const FmCallable *user,
                           bool may_fill)
{
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(Ranked));
    FM_EACH(FmCallable, maker, fm_catalog_makers(draft->catalog, type)) {
        Ranked entry = {maker, score_maker(maker, type, user, may_fill)};
        if (entry.score > 0)
            g_array_append_val(ranked, entry);
    }
    g_array_sort(ranked, by_score);
    for (guint i = 1; i < MIN(ranked->len, MOST_MAKERS_TRIED); i++) {
        Ranked *best = &g_array_index(ranked, Ranked, 0), other = g_array_index(ranked, Ranked, i);
        if (is_special_case(draft, best->callable, other.callable)) {
            g_array_index(ranked, Ranked, i) = *best;
            *best = other;
        }
    }
    return ranked;
}

/* Whether a call to `other` can stand in the place of one to `first`, with no objects of its own.
 */
static bool is_interchangeable(const FmCallable *first, const FmCallable *other,
                               const FmCallable *user)
{
    bool initialises = fm_callable_initialises(first);
    for (guint i = initialises; i < other->function->parameters->len; i++) {
        if (other->parts[i].kind >= FM_PART_BUFFER && other->parts[i].kind <= FM_PART_CALLBACK)
            return false;
    }
    return other->function->kind == FM_CALL_FUNCTION && !other->function->is_deprecated &&
           initialises == fm_callable_initialises(other) &&
           g_str_equal(first->function->result.spelling, other->function->result.spelling) &&
           (initialises || first->function->result.depth == 1) &&
           fm_words_shared(other->words, user->words) >=
               fm_words_shared(first->words, user->words) &&
           fm_words_any(other->words, outgoing_words) ==
               fm_words_any(first->words, outgoing_words) &&
           fm_words_any(other->words, fm_words_create) ==
               fm_words_any(first->words, fm_words_create);
}

static bool guesses_null(const FmStep *step)
{
    FM_EACH(const FmArgument, argument, step->arguments) {
        if (argument->doubt == FM_DOUBT_NULL)
            return true;
    }
    return false;
}

/* Lets an option choose among makers that differ only in how they set the object up. */
static void add_alternatives(FmDraft *draft, const FmCall *made, const GArray *ranked,
                             const FmCallable *user)
{
    bool initialises = fm_callable_initialises(made->callable);
    for (guint i = 0; i < ranked->len && made->step->alternatives->len < MOST_ALTERNATIVES; i++) {
        FmCall call = {g_array_index(ranked, Ranked, i).callable, FM_STAGE_CREATE,
                       initialises ? made->product : NULL};
        if (call.callable == made->callable ||
            is_special_case(draft, call.callable, made->callable) ||
            !is_interchangeable(made->callable, call.callable, user))
            continue;
        FmMark mark = fm_draft_mark(draft);
        draft->is_in_alternative = !initialises;
        bool fits = fm_call_add(draft, &call) &&
                    (initialises || call.step->releases->len == made->step->releases->len);
        draft->is_in_alternative = false;
        if (fits && !guesses_null(call.step)) {
            FmStep *alternative = fm_step_copy(call.step);
            g_ptr_array_set_size(alternative->releases, 0);
            g_ptr_array_add(made->step->alternatives, alternative);
            mark.options = draft->plan->options;
            mark.used = draft->used->len;
        }
        fm_draft_rewind(draft, mark);
    }
    if (made->step->alternatives->len > 0)
        made->step->choice = fm_draft_option(draft) + 1;
}

const FmObject *fm_objects_make(FmDraft *draft, const FmType *type, const FmCallable *user,
                                bool may_fill)
{
    if (draft->nesting >= DEEPEST_NESTING)
        return NULL;
    g_autoptr(GArray) ranked = rank_makers(draft, type->name, user, may_fill);
    const FmObject *object = NULL;
    draft->nesting++;
    for (guint i = 0; i < MIN(ranked->len, MOST_MAKERS_TRIED) && !object; i++) {
        FmMark mark = fm_draft_mark(draft);
        FmCall call = {g_array_index(ranked, Ranked, i).callable, FM_STAGE_CREATE};
        if (fm_call_add(draft, &call) && call.product &&
            g_str_equal(call.product->type->name, type->name) &&
            (type->is_const || !call.product->is_const)) {
            object = call.product;
            add_alternatives(draft, &call, ranked, user);
        } else {
            fm_draft_rewind(draft, mark);
        }
    }
    draft->nesting--;
    return object;
}

/* The statement that calls `releaser` with `object` at `position`, or NULL if it needs more. */
static char *release_call(const FmDraft *draft, const FmCallable *releaser, guint position,
                          const char *object, bool on_heap)
{
    const FmApiFunction *function = releaser->function;
    g_autoptr(GPtrArray) arguments = fm_strings_new();
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        FmPartKind kind = releaser->parts[i].kind;
        const FmObject *other =
            kind == FM_PART_OBJECT ? fm_draft_find_object(draft, parameter->type.name) : NULL;
        if (i == position)
            fm_code_add(arguments, "%s", object);
        else if (other)
            g_ptr_array_add(arguments, fm_object_as(other, &parameter->type));
        else if (parameter->type.depth == 0 && fm_name_has(parameter->name, "self free"))
            fm_code_add(arguments, "%d", on_heap);
        else if (kind == FM_PART_SWITCH || kind == FM_PART_FLAGS)
            fm_code_add(arguments, "0");
        else if (kind != FM_PART_TEXT && fm_roles_accepts_null(function, parameter))
            fm_code_add(arguments, "NULL");
        else if (kind == FM_PART_VALUE_OUT && parameter->type.depth == 1)
            fm_code_add(arguments, "(%s *)fuzz_space", parameter->type.target);
        else
            return NULL;
    }
    g_autofree char *list = fm_strings_join(arguments, ", ");
    return g_strdup_printf("%s(%s);", function->name, list);
}

static int score_releaser(const FmCallable *releaser, const FmParameter *parameter,
                          const FmCallable *maker, bool on_heap)
{
    const FmApiFunction *function = releaser->function;
    bool frees = parameter->uses & FM_USE_FREED;
    bool is_customary = maker && fm_strings_contain(maker->function->consumers,
                                                    fm_name_unqualified(function->name));
    if (function->kind != FM_CALL_FUNCTION || !fm_words_any(releaser->words, fm_words_release) ||
        (frees && !on_heap && function->parameters->len == 1 && parameter->type.depth == 1) ||
        (!frees && fm_words_any(releaser->words, "put done get is set add write")))
        return 0;
    int shared = maker ? fm_words_shared(releaser->words, maker->words) : 0;
    int unshared = fm_words_shared(releaser->words, releaser->words) - shared;
    return 40 + (frees == on_heap ? 12 : 0) + (is_customary ? 8 : 0) + 3 * shared - 2 * unshared -
           2 * (int)function->parameters->len +
           (fm_words_any(releaser->words, "unref decref put") ? 4 : 0);
}

/* Keeps the better of the statement so far and a call to `releaser`. */
typedef struct {
    char *statement;
    FmCallable *releaser;
    int score;
} Best;

static void consider(Best *best, FmCallable *releaser, int score, char *statement)
{
    if (statement && score > best->score) {
        g_free(best->statement);
        *best = (Best){statement, releaser, score};
    } else {
        g_free(statement);
    }
}

char *fm_objects_release(FmDraft *draft, const FmObject *object, const FmCallable *maker)
{
    Best best = {0};
    FM_EACH(FmCallable, releaser, fm_catalog_users(draft->catalog, object->type->name)) {
        for (guint i = 0; i < releaser->function->parameters->len; i++) {
            const FmParameter *parameter = releaser->function->parameters->pdata[i];
            if (g_strcmp0(parameter->type.name, object->type->name) != 0 ||
                parameter->type.depth > object->is_pointer + 1)
                continue;
            int score = score_releaser(releaser, parameter, maker, object->is_pointer);
            /* A later parameter that is not freed is what the call works in, as in free(item,
             * pool). */
            if (score <= best.score ||
                (releaser->function->parameters->len > 1 && releaser->function->is_analysed &&
                 object->is_pointer && !(parameter->uses & FM_USE_FREED) && i > 0))
                break;
            g_autofree char *argument = fm_object_as(object, &parameter->type);
            consider(&best, releaser, score,
                     release_call(draft, releaser, i, argument, object->is_pointer));
            break;
        }
    }
    if (best.releaser)
        g_ptr_array_add(draft->used, best.releaser);
    return best.statement;
}

bool fm_objects_callers_release(const FmCallable *maker)
{
    FM_EACH(const char, consumer, maker->function->consumers) {
        if (fm_name_has(consumer, "*free destroy* delete *close release dispose unref decref put"))
            return true;
    }
    return false;
}

char *fm_objects_release_memory(FmDraft *draft, const char *name, const char *spelling,
                                const FmCallable *maker)
{
    Best best = {0};
    FM_EACH(FmCallable, releaser, fm_catalog_all(draft->catalog)) {
        const GPtrArray *parameters = releaser->function->parameters;
        const FmParameter *last = parameters->len ? parameters->pdata[parameters->len - 1] : NULL;
        if (!last || !(last->uses & FM_USE_FREED) || releaser->refusal || last->type.depth != 1)
            continue;
        bool is_exact = g_str_equal(last->type.spelling, spelling);
        int score = is_exact || last->type.kind == FM_TYPE_VOID
                        ? score_releaser(releaser, last, maker, true)
                        : 0;
        if (score > 0)
            consider(&best, releaser, score + (is_exact ? 4 : 0),
                     release_call(draft, releaser, parameters->len - 1, name, true));
    }
    if (best.releaser) {
        g_ptr_array_add(draft->used, best.releaser);
        return best.statement;
    }
    /* In C++ it could as well have come from new[]. */
    bool is_from_malloc =
        !maker->function->may_throw || fm_strings_contain(maker->function->consumers, "free");
    return is_from_malloc ? g_strdup_printf("free(%s);", name) : NULL;
}

bool fm_objects_is_plain(const FmCatalog *catalog, const FmType *type)
{
    const FmDefinition *definition = fm_catalog_definition(catalog, type->name);
    if (!definition || definition->is_class)
        return false;
    /* One that the library hands out by pointer may be the head of something larger. */
    FM_EACH(const FmCallable, maker, fm_catalog_makers(catalog, type->name)) {
        if (maker->function->result.depth > 0 && maker->function->ownership != FM_RESULT_BORROWED &&
            g_strcmp0(maker->function->result.name, type->name) == 0)
            return false;
    }
    FM_EACH(const FmParameter, field, definition->fields) {
        if (!fm_type_is_number(&field->type) || field->type.depth > (field->type.length > 0))
            return false;
    }
    return true;
}

char *fm_objects_other_kinds(const FmDraft *draft, const FmObject *object)
{
    static const char neutral[] =
        "from with file buffer buf mem* get set ex opts len* size to data";
    g_autofree char *type_words = fm_words_split(object->type->name);
    const char *own = object->maker ? object->maker->words : " ";
    GString *kinds = g_string_new(" ");
    FM_EACH(const FmCallable, maker, fm_catalog_makers(draft->catalog, object->type->name)) {
        if (takes(maker, object->type->name) || maker->function->kind == FM_CALL_METHOD)
            continue;
        g_auto(GStrv) words = g_strsplit(maker->words, " ", -1);
        for (char **word = words; *word; word++) {
            g_autofree char *alone = g_strconcat(" ", *word, " ", NULL);
            bool is_general =
                fm_words_any(alone, neutral) || fm_words_any(alone, fm_words_create) ||
                (fm_words_any(alone, fm_words_parse) && !fm_words_any(own, outgoing_words));
            if (**word && !is_general && !strstr(own, alone) && !strstr(type_words, alone) &&
                !strstr(kinds->str, alone))
                g_string_append(kinds, alone + 1);
        }
    }
    return g_string_free(kinds, FALSE);
}
