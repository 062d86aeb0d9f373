/* Calls on a result: reading, printing and editing it. */
#include "harness/follow.h"

#include <string.h>

#include "harness/fitness.h"
#include "harness/objects.h"
#include "harness/words.h"

enum {
    MOST_READERS = 10,
    MOST_EDITORS = 6,
    MOST_INNER_CALLS = 3,
    MOST_CONSIDERED = 120,
    DEEPEST_WALK = 2
};

static const char reader_words[] =
    "get is has count size length find lookup search match* to as "
    "dup* copy clone equal* compar* check validate verify walk visit "
    "foreach iter* first last root child* at exec eval* query hash";
static const char editor_words[] =
    "add append prepend insert set remove del delete erase replace sort merge "
    "normali* minify compact reverse resize update push pop clear "
    "optimi* simplify convert transform rotate flip scale trim";
/* These change the rules, or the life of an object, more than its content. */
static const char unsafe_words[] =
    "init* *init reset reuse ref incref retain detach steal take attach link swap move lock unlock "
    "wait sleep stop resume abort error fatal *alloc alloc* mem hook* handler callback user "
    "reference seek flush sync open* *open new create* static nocheck reserved";

typedef struct {
    FmDraft *draft;
    const FmObject *object;
    char *other_kinds;
    FmReached *reached;
    int depth;
} Use;

/* A function that says whether the object is of the kind that `callable` is for, or NULL. */
static const FmCallable *find_predicate(const Use *use, const FmCallable *callable)
{
    /* In add_number_to_object, the subject is the object. */
    const char *subject = callable->words;
    for (const char *const *link = (const char *[]){" to ", " from ", " in ", NULL}; *link;
         link++) {
        if (strstr(subject, *link) && fm_words_any(callable->words, editor_words))
            subject = strstr(subject, *link);
    }
    FM_EACH(const FmCallable, predicate,
            fm_catalog_users(use->draft->catalog, use->object->type->name)) {
        const char *is = strstr(predicate->words, " is ") ? strstr(predicate->words, " is ")
                                                          : strstr(predicate->words, " isa ");
        const char *kind = is ? strchr(is + 1, ' ') : NULL;
        if (kind && kind[1] && predicate != callable && strstr(subject, kind) &&
            predicate->function->parameters->len ==
                (predicate->function->kind == FM_CALL_FUNCTION) &&
            fm_type_is_number(&predicate->function->result) &&
            fm_fitness_allows(use->draft, predicate, use->object) &&
            !(fm_fitness_uses(predicate, use->object->type->name) & FM_USE_ASSERTED))
            return predicate;
    }
    return NULL;
}

static char *predicate_call(const Use *use, const FmCallable *predicate)
{
    const FmObject *object = use->object;
    if (predicate->function->kind == FM_CALL_METHOD)
        return g_strconcat(object->name, object->is_pointer ? "->" : ".",
                           fm_name_unqualified(predicate->function->name), "()", NULL);
    const FmParameter *parameter = predicate->function->parameters->pdata[0];
    g_autofree char *argument = fm_object_as(object, &parameter->type);
    return g_strdup_printf("%s(%s)", predicate->function->name, argument);
}

static bool is_editor(const FmCallable *callable, const char *type)
{
    bool gives_object = callable->function->result.kind == FM_TYPE_RECORD;
    return !fm_fitness_only_reads(callable, type) && fm_words_any(callable->words, editor_words) &&
           (!gives_object || fm_words_any(callable->words, "add append insert"));
}

static bool is_reader(const FmCallable *callable, const char *type)
{
    if (fm_fitness_only_reads(callable, type))
        return true;
    if (fm_words_any(callable->words, editor_words) ||
        fm_words_any(callable->words, fm_words_release) || fm_follow_is_driver(callable, type))
        return false;
    bool is_function = callable->function->kind == FM_CALL_FUNCTION;
    return fm_words_any(callable->words, reader_words) ||
           fm_words_any(callable->words, fm_words_print) ||
           (is_function && callable->function->is_analysed &&
            !(fm_fitness_uses(callable, type) & (FM_USE_WRITTEN | FM_USE_STORED)));
}

/* A parser's other functions are for certain moments, such as during a callback. */
static bool is_getter(const FmCallable *callable, const char *type)
{
    bool takes_more =
        callable->function->parameters->len > (callable->function->kind == FM_CALL_FUNCTION);
    return fm_fitness_only_reads(callable, type) ||
           (!takes_more && fm_words_any(callable->words, "get") && is_reader(callable, type));
}

static void use_object(FmDraft *draft, const FmObject *object, FmReached *reached, int depth,
                       bool edits);

/* Gives a struct that one call has filled in back to those that store it in the same object. */
static void write_back(Use *use, const FmObject *value)
{
    FM_EACH(FmCallable, setter, fm_catalog_users(use->draft->catalog, value->type->name)) {
        const FmParameter *taken = fm_callable_subject(setter, value->type->name);
        FmCall call = {setter, FM_STAGE_FOLLOW, use->object};
        FmMark mark = fm_draft_mark(use->draft);
        if (taken && taken->type.is_const && fm_fitness_allows(use->draft, setter, use->object) &&
            !(fm_fitness_uses(setter, use->object->type->name) & FM_USE_ASSERTED) &&
            fm_call_try(use->draft, &call))
            fm_draft_leave(use->draft, mark);
    }
}

/* Whether values of the object's type come in kinds, as those of JSON do. */
static bool has_kinds(const Use *use)
{
    FM_EACH(const FmCallable, callable,
            fm_catalog_users(use->draft->catalog, use->object->type->name)) {
        if (fm_words_any(callable->words, "is isa type kind typeof") &&
            callable->function->parameters->len <= 1)
            return true;
    }
    const FmDefinition *definition =
        fm_catalog_definition(use->draft->catalog, use->object->type->name);
    for (guint i = 0; definition && i < definition->fields->len; i++) {
        if (fm_name_has(((const FmParameter *)definition->fields->pdata[i])->name, "type kind tag"))
            return true;
    }
    return false;
}

static bool add_use(Use *use, FmCallable *callable)
{
    FmDraft *draft = use->draft;
    int uses = fm_fitness_uses(callable, use->object->type->name);
    const FmCallable *predicate = find_predicate(use, callable);
    bool is_for_other_kind = fm_words_any(callable->words, use->other_kinds);
    if (!predicate && (uses & FM_USE_ASSERTED || (is_for_other_kind && !(uses & FM_USE_INSPECTED))))
        return false;
    FmMark mark = fm_draft_mark(draft);
    FmCall call = {callable, FM_STAGE_FOLLOW, use->object};
    if (!fm_call_try(draft, &call))
        return false;
    bool may_be_fresh =
        callable->function->ownership == FM_RESULT_FRESH ||
        (!callable->function->result.is_const && fm_words_any(callable->words, fm_words_print));
    if (call.step->may_leak && may_be_fresh &&
        !fm_words_any(callable->words, "add append insert get")) {
        fm_draft_rewind(draft, mark);
        return false;
    }
    call.step->edits = is_editor(callable, use->object->type->name);
    call.step->presumes = !predicate && !fm_words_any(callable->words, fm_words_print) &&
                          !fm_words_any(callable->words, "dup* copy clone equal* compar* hash") &&
                          (use->depth > 0 || has_kinds(use));
    if (predicate) {
        call.step->condition = predicate_call(use, predicate);
        g_ptr_array_add(draft->used, (FmCallable *)predicate);
    }
    fm_graph_add(fm_catalog_graph(draft->catalog), callable->function->name, use->reached);
    if (call.product && !call.product->is_pointer &&
        fm_objects_is_plain(draft->catalog, call.product->type)) {
        /* Where the call fails, the zeros that it leaves are as valid as anything. */
        g_clear_pointer(&call.step->test, g_free);
        write_back(use, call.product);
    } else if (call.product && !call.step->edits && use->depth + 1 < DEEPEST_WALK &&
               (call.product->is_pointer || call.step->result)) {
        use_object(draft, call.product, use->reached, use->depth + 1, false);
    }
    fm_draft_leave(draft, mark);
    return true;
}

/* Reading on is a driver's job, and saving with no stream to write to would pick a file. */
static bool acts_on_files(const Use *use, FmCallable *callable)
{
    if (fm_words_any(callable->words, "file save*") &&
        fm_words_any(callable->words, fm_words_print) && !fm_words_any(callable->words, "saved"))
        return fm_callable_find(callable, FM_PART_SINK) < 0;
    return !fm_fitness_only_reads(callable, use->object->type->name) &&
           fm_words_any(callable->words, "get") &&
           fm_catalog_consumes(use->draft->catalog, callable);
}

/* Whether it is called already, or two others that start with the same verb and do the like. */
static bool is_repetition(const Use *use, const FmCallable *callable)
{
    enum {
        MOST_EDITS_OF_A_KIND = 2
    };
    int alike = 0;
    const char *name = fm_name_unqualified(callable->function->name);
    FM_EACH(const FmCallable, used, use->draft->used) {
        if (g_str_equal(fm_name_unqualified(used->function->name), name) &&
            (used == callable || !callable->function->is_analysed || !used->function->is_analysed))
            return true;
        for (const char *const *verbs = (const char *[]){"add append prepend insert", "set",
                                                         "remove del delete", "lookup", NULL};
             *verbs; verbs++)
            alike += fm_words_any(used->words, *verbs) && fm_words_any(callable->words, *verbs);
    }
    return alike >= MOST_EDITS_OF_A_KIND;
}

static int by_reach(const void *left, const void *right, void *catalog)
{
    return fm_catalog_reach(catalog, *(FmCallable *const *)right) -
           fm_catalog_reach(catalog, *(FmCallable *const *)left);
}

/* Adds, the largest first, calls that reach code which none before them does. Returns the first. */
static FmCallable *add_uses(Use *use, bool (*is_wanted)(const FmCallable *, const char *), int most)
{
    FmCatalog *catalog = use->draft->catalog;
    const char *type = use->object->type->name;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    FM_EACH(FmCallable, callable, fm_catalog_users(catalog, type)) {
        bool feeds = callable->input >= 0 &&
                     fm_words_any(callable->words,
                                  "parse *parse load* feed input read* decode* encode* compress*");
        /* What takes the object in second place, and may change it, may as well take it over. */
        bool is_own = callable->function->kind == FM_CALL_METHOD ||
                      fm_fitness_is_first(callable, type) || fm_fitness_only_reads(callable, type);
        if (wanted->len < MOST_CONSIDERED && is_wanted(callable, type) && is_own && !feeds &&
            fm_fitness_allows(use->draft, callable, use->object) &&
            !fm_words_any(callable->words, unsafe_words) && !fm_follow_filler(catalog, callable) &&
            !acts_on_files(use, callable))
            g_ptr_array_add(wanted, callable);
    }
    g_ptr_array_sort_with_data(wanted, by_reach, catalog);
    FmCallable *first = NULL;
    FM_EACH(FmCallable, callable, wanted) {
        enum {
            FEW_USES = 3,
            FEWEST_NEW_LINES = 14
        };
        int gain =
            fm_graph_lines(fm_catalog_graph(catalog), callable->function->name, use->reached);
        int least = MAX(wanted->len > FEW_USES ? FEWEST_NEW_LINES : 1,
                        fm_catalog_reach(catalog, callable) / 100);
        if (most > 0 && (gain >= least || !callable->function->is_analysed) &&
            !is_repetition(use, callable) && add_use(use, callable)) {
            first = first ? first : callable;
            most--;
        }
    }
    return first;
}

static void use_object(FmDraft *draft, const FmObject *object, FmReached *reached, int depth,
                       bool edits)
{
    g_autofree char *other_kinds = fm_objects_other_kinds(draft, object);
    Use use = {draft, object, other_kinds, reached, depth};
    bool is_machine =
        draft->only_looks ||
        fm_name_has(object->type->name,
                    "parser reader decoder scanner lexer tokenizer tokener stream ctx context");
    FmCallable *largest =
        add_uses(&use, is_machine ? is_getter : is_reader, depth ? MOST_INNER_CALLS : MOST_READERS);
    /* What an edit breaks shows when the object is read again. */
    if (edits && !is_machine && add_uses(&use, is_editor, MOST_EDITORS) && largest)
        add_use(&use, largest);
}

void fm_follow_use(FmDraft *draft, const FmObject *object, bool edits)
{
    g_autoptr(FmReached) reached = fm_graph_empty_set(fm_catalog_graph(draft->catalog));
    use_object(draft, object, reached, 0, edits);
}
