#include "harness/follow.h"

#include <string.h>

#include "harness/callbacks.h"
#include "harness/objects.h"
#include "harness/words.h"

enum {
    MOST_SETTERS = 24,
    MOST_READERS = 10,
    MOST_EDITORS = 6,
    MOST_INNER_CALLS = 3,
    MOST_CONSIDERED = 120,
    DEEPEST_WALK = 2,
    MOST_TURNS = 256,
    MOST_REPLIES = 8,
};

static const char driver_words[] =
    "read* *read next decode parse scan load slurp receive recv pull fetch process run exec "
    "execute "
    "eval* step extract unpack inflate decompress render dispatch poll frame packet token";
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

static bool is_called_on(const FmCallable *callable, const FmObject *object)
{
    return callable->function->kind == FM_CALL_METHOD
               ? !fm_callable_subject(callable, object->type->name) ||
                     g_str_equal(callable->function->owner, object->type->name)
               : callable->function->kind == FM_CALL_FUNCTION &&
                     fm_callable_subject(callable, object->type->name);
}

static int subject_uses(const FmCallable *callable, const char *type)
{
    const FmParameter *subject = fm_callable_subject(callable, type);
    return subject && callable->function->kind != FM_CALL_METHOD ? subject->uses : 0;
}

static bool only_reads(const FmCallable *callable, const char *type)
{
    const FmParameter *subject = fm_callable_subject(callable, type);
    return callable->function->kind == FM_CALL_METHOD ? callable->function->is_const
                                                      : subject && subject->type.is_const;
}

static bool is_first_object(const FmCallable *callable, const char *type)
{
    const FmParameter *subject = fm_callable_subject(callable, type);
    int position = fm_callable_find(callable, FM_PART_OBJECT),
        out = fm_callable_find(callable, FM_PART_OBJECT_OUT);
    return subject && subject == callable->function->parameters->pdata[position] &&
           (out < 0 || out > position);
}

static bool takes_stream(const FmCallable *callable)
{
    FmPartKind kind = callable->input < 0 ? FM_PART_UNKNOWN : callable->parts[callable->input].kind;
    return kind > FM_PART_BYTES && kind < FM_PART_STRING;
}

/* Whether a call leaves the object alive, and is one that we should make at all. */
static bool is_fit(const FmDraft *draft, const FmCallable *callable, const FmObject *object)
{
    const FmApiFunction *function = callable->function;
    return is_called_on(callable, object) && !function->is_deprecated && !takes_stream(callable) &&
           (function->kind != FM_CALL_METHOD ||
            fm_catalog_is_a(draft->catalog, object->type->name, function->owner)) &&
           (only_reads(callable, object->type->name) ||
            !(subject_uses(callable, object->type->name) & FM_USE_FREED)) &&
           !fm_callable_initialises(callable);
}

static bool try_call(FmDraft *draft, FmCall *call)
{
    FmMark mark = fm_draft_mark(draft);
    if (fm_call_add(draft, call))
        return true;
    fm_draft_rewind(draft, mark);
    return false;
}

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
    if (!try_call(draft, &call))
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
            !try_call(draft, &call))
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
        if (!is_fit(draft, setter, context) || fm_words_any(setter->words, other_kinds) ||
            subject_uses(setter, context->type->name) & FM_USE_ASSERTED || is_half(users, setter))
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

FmCallable *fm_follow_finisher(FmDraft *draft, const FmObject *context, const FmCallable *feeder)
{
    g_autofree char *other_kinds = fm_objects_other_kinds(draft, context);
    FmCallable *best = NULL;
    int most_shared = -1;
    FM_EACH(FmCallable, callable, fm_catalog_users(draft->catalog, context->type->name)) {
        int shared = fm_words_shared(callable->words, feeder->words);
        if (callable != feeder && callable->input < 0 && shared > most_shared &&
            fm_words_any(callable->words, "complete finish final finalize finalise eof") &&
            !fm_words_any(callable->words, "is get set has") && is_fit(draft, callable, context) &&
            !only_reads(callable, context->type->name) &&
            !fm_words_any(callable->words, other_kinds)) {
            best = callable;
            most_shared = shared;
        }
    }
    return best;
}

bool fm_follow_is_driver(const FmCallable *callable, const char *type)
{
    const FmApiFunction *function = callable->function;
    bool is_on_type = function->kind == FM_CALL_METHOD ||
                      (function->kind == FM_CALL_FUNCTION && is_first_object(callable, type));
    bool gets_piece = fm_words_any(callable->words, "get") &&
                      fm_words_any(callable->words, "line row record event");
    return is_on_type && callable->input < 0 && !function->is_deprecated &&
           (fm_words_any(callable->words, driver_words) || gets_piece) &&
           !only_reads(callable, type) && !(subject_uses(callable, type) & FM_USE_FREED) &&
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
    if (!answer || !is_fit(draft, answer, object))
        return;
    const char *length = fm_draft_name(draft, "length");
    FmCall call = {answer, FM_STAGE_DRIVE, object, driven->space, length};
    FmMark mark = fm_draft_mark(draft);
    if (!try_call(draft, &call))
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
            try_call(draft, &call))
            return;
    }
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

bool fm_follow_drive(FmDraft *draft, const FmObject *object, FmCallable *driver)
{
    g_autofree char *other_kinds = fm_objects_other_kinds(draft, object);
    if (fm_words_any(driver->words, other_kinds) || !is_fit(draft, driver, object))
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
            is_fit(use->draft, predicate, use->object) &&
            !(subject_uses(predicate, use->object->type->name) & FM_USE_ASSERTED))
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
    return !only_reads(callable, type) && fm_words_any(callable->words, editor_words) &&
           (!gives_object || fm_words_any(callable->words, "add append insert"));
}

static bool is_reader(const FmCallable *callable, const char *type)
{
    if (only_reads(callable, type))
        return true;
    if (fm_words_any(callable->words, editor_words) ||
        fm_words_any(callable->words, fm_words_release) || fm_follow_is_driver(callable, type))
        return false;
    bool is_function = callable->function->kind == FM_CALL_FUNCTION;
    return fm_words_any(callable->words, reader_words) ||
           fm_words_any(callable->words, fm_words_print) ||
           (is_function && callable->function->is_analysed &&
            !(subject_uses(callable, type) & (FM_USE_WRITTEN | FM_USE_STORED)));
}

/* A parser's other functions are for certain moments, such as during a callback. */
static bool is_getter(const FmCallable *callable, const char *type)
{
    bool takes_more =
        callable->function->parameters->len > (callable->function->kind == FM_CALL_FUNCTION);
    return only_reads(callable, type) ||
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
        if (taken && taken->type.is_const && is_fit(use->draft, setter, use->object) &&
            !(subject_uses(setter, use->object->type->name) & FM_USE_ASSERTED) &&
            try_call(use->draft, &call))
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
    int uses = subject_uses(callable, use->object->type->name);
    const FmCallable *predicate = find_predicate(use, callable);
    bool is_for_other_kind = fm_words_any(callable->words, use->other_kinds);
    if (!predicate && (uses & FM_USE_ASSERTED || (is_for_other_kind && !(uses & FM_USE_INSPECTED))))
        return false;
    FmMark mark = fm_draft_mark(draft);
    FmCall call = {callable, FM_STAGE_FOLLOW, use->object};
    if (!try_call(draft, &call))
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
    return !only_reads(callable, use->object->type->name) && fm_words_any(callable->words, "get") &&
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
                      is_first_object(callable, type) || only_reads(callable, type);
        if (wanted->len < MOST_CONSIDERED && is_wanted(callable, type) && is_own && !feeds &&
            is_fit(use->draft, callable, use->object) &&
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
