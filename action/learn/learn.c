#include "learn/learn.h"

#include <string.h>

#include "api/names.h"
#include "base/file.h"
#include "learn/callbacks.h"
#include "learn/calls.h"
#include "learn/makers.h"
#include "learn/memory.h"
#include "prog/expression.h"
#include "prog/trailer.h"

enum {
    PUMP_TURNS = 64,
    MOST_TURNS = 256,
    BLIND_TURNS = 8, /* of a loop whose calls do not say when to stop */
    LONGEST_NAME = 80,
    FEW_HEADERS = 3,
    MOST_INITIALISERS = 2,
    MOST_POINTS = 4
};

static bool initialises_library(const FmCallable *callable, bool is_witnessed)
{
    const FmApiFunction *function = callable->function;
    for (guint i = 0; i < function->parameters->len; i++)
        if (callable->args[i].kind != FM_ARG_NUMBER ||
            !(is_witnessed || fm_catalog_parameter(callable, (int)i)->examples->len))
            return false;
    bool is_named = fm_names_suggest(function->name, FM_NAMES_CREATE);
    return !callable->refusal && function->kind == FM_CALL_FUNCTION &&
           function->result.depth == 0 && function->result.kind != FM_TYPE_RECORD &&
           (function->fills_globals ? is_witnessed || is_named || !function->frees
                                    : is_named && (is_witnessed || !function->parameters->len)) &&
           !fm_names_suggest(function->name, FM_NAMES_DESTROY);
}

static void initialise_library(FmDraft *draft, const FmEntrySpec *spec)
{
    FmOp *once = fm_draft_add(draft, FM_OP_IF, FM_PHASE_SET_UP);
    once->is_once = true;
    draft->ops = once->body;
    int options = draft->prog->options;
    /* They run once, so their arguments cannot vary. */
    draft->prog->options = FM_TRAILER_MOST_OPTIONS;
    for (FmSighting at = {spec->sighting.usage}; at.usage && at.index < spec->sighting.index;
         at.index++) {
        FmRequest request = {fm_catalog_find(draft->catalog, fm_catalog_site(at)->signature),
                             FM_PHASE_SET_UP, at, .input = -1};
        if (request.callable && once->body->len < MOST_INITIALISERS &&
            initialises_library(request.callable, true) &&
            fm_calls_is_on_path(fm_catalog_site(at), fm_catalog_site(spec->sighting)))
            fm_calls_add(draft, &request);
    }
    bool is_shown = once->body->len > 0;
    FM_EACH(FmCallable, callable, fm_catalog_all(draft->catalog))
        if (!is_shown && once->body->len < MOST_INITIALISERS &&
            initialises_library(callable, false))
            fm_calls_add(draft, &(FmRequest){callable, FM_PHASE_SET_UP, .input = -1});
    FM_EACH(FmOp, op, once->body)
        op->is_optional = op->may_leak = true;
    draft->prog->options = options;
    draft->ops = draft->prog->ops;
    if (once->body->len == 0)
        g_ptr_array_remove(draft->ops, once);
}

static void add_point(FmDraft *draft, bool is_last)
{
    const FmOp *last = draft->ops->len ? draft->ops->pdata[draft->ops->len - 1] : NULL;
    if (!(last && last->kind == FM_OP_POINT) &&
        (is_last || fm_prog_count_points(draft->prog) < MOST_POINTS - 1))
        fm_draft_add(draft, FM_OP_POINT, FM_PHASE_FOLLOW);
}

/* A function that hands out the jmp_buf to which the library's errors go. */
static void guard_by_type(FmDraft *draft, int object)
{
    FM_EACH(const FmOp, op, draft->prog->ops)
        if (op->kind == FM_OP_GUARD)
            return;
    FM_EACH(FmCallable, callable,
            fm_catalog_users(draft->catalog, fm_prog_variable(draft->prog, object)->record)) {
        for (guint i = 0; i < callable->sightings->len; i++) {
            FmRequest request = {callable, FM_PHASE_SET_UP,
                                 g_array_index(callable->sightings, FmSighting, i), object, -1};
            if (fm_catalog_site(request.sighting)->is_jump_target && fm_calls_add(draft, &request))
                return;
        }
    }
}

static bool can_repeat(const FmRequest *request)
{
    return request->op->test || (request->op->made && request->op->made == request->op->result &&
                                 request->op->take == FM_TAKE_PLAIN);
}

/* Repeats what the caller does after a call. What it does in a loop of its own goes in one here. */
static void follow(FmDraft *draft, FmSighting main)
{
    g_autoptr(GArray) followers = fm_entries_followers(draft->catalog, main);
    GPtrArray *outer = draft->ops;
    FmOp *loop = NULL;
    int current = fm_catalog_site(main)->loop;
    for (guint i = 0; i < followers->len; i++) {
        FmSighting sighting = g_array_index(followers, FmSighting, i);
        const FmCallSite *site = fm_catalog_site(sighting);
        FmRequest request = {fm_catalog_find(draft->catalog, site->signature), FM_PHASE_FOLLOW,
                             sighting, .input = -1};
        bool is_in_loop = site->loop && site->loop != fm_catalog_site(main)->loop;
        bool changes = request.callable && !fm_catalog_only_reads(request.callable);
        if (loop && (!is_in_loop || (site->loop != current && loop->turns == BLIND_TURNS))) {
            draft->ops = outer;
            loop = NULL;
        }
        if (!loop && outer == draft->prog->ops && changes &&
            request.callable->reach * 2 >
                fm_catalog_find(draft->catalog, fm_catalog_site(main)->signature)->reach &&
            request.callable->reach > 200)
            add_point(draft, false);
        if (is_in_loop && !loop) {
            loop = fm_draft_add(draft, FM_OP_LOOP, FM_PHASE_FOLLOW);
            loop->turns = BLIND_TURNS;
            draft->ops = loop->body;
        }
        current = site->loop;
        request.repeats = loop && (changes || site->test) && loop->turns == BLIND_TURNS;
        FmDraftMark mark = fm_draft_mark(draft);
        if (!fm_calls_repeat(draft, &request)) {
            /* What comes later may rest on a change that we cannot make. */
            if (changes && request.callable->reach > 200)
                break;
            continue;
        }
        bool reads_input =
            request.callable && request.callable->input >= 0 &&
            request.callable->args[request.callable->input].kind < FM_ARG_STRING &&
            ((const FmValue *)request.op->arguments
                 ->pdata[MIN(request.callable->input, (int)request.op->arguments->len - 1)])
                    ->kind == FM_VALUE_INPUT;
        if (reads_input) {
            fm_draft_rewind(draft, mark);
            break;
        }
        if (request.repeats && request.op->kind == FM_OP_CALL && can_repeat(&request))
            loop->turns = MOST_TURNS;
    }
    draft->ops = outer;
}

static bool iterate(FmDraft *draft, const FmEntrySpec *spec, int holder)
{
    FmCallable *iterator = spec->iterator;
    FmRequest request = {iterator, FM_PHASE_FOLLOW,
                         fm_entries_best_sighting(draft->catalog, iterator), holder, -1};
    const FmCallSite *site = fm_catalog_site(request.sighting);
    bool gives_pieces = iterator->function->result.kind == FM_TYPE_RECORD;
    for (guint i = iterator->function->kind == FM_CALL_FUNCTION;
         i < iterator->function->parameters->len; i++)
        gives_pieces |=
            iterator->args[i].kind >= FM_ARG_BUFFER && iterator->args[i].kind <= FM_ARG_OBJECT;
    request.repeats = site ? site->loop != 0 : gives_pieces;
    add_point(draft, false);
    if (request.repeats) {
        FmOp *loop = fm_draft_add(draft, FM_OP_LOOP, FM_PHASE_FOLLOW);
        loop->turns = MOST_TURNS;
        draft->ops = loop->body;
    }
    bool is_added = fm_calls_add(draft, &request);
    if (is_added && request.repeats && !can_repeat(&request))
        ((FmOp *)draft->prog->ops->pdata[draft->prog->ops->len - 1])->turns =
            site ? BLIND_TURNS : 1;
    bool fills = fm_catalog_position(iterator, FM_ARG_BUFFER) >= 0 ||
                 fm_catalog_position(iterator, FM_ARG_SPACE) >= 0;
    if (is_added && fills && g_strcmp0(request.op->test, ">= 0") == 0 && request.op->result)
        fm_text_set(&request.op->test, "> 0");
    if (is_added && !fm_makers_sighting(spec->entry, iterator).usage)
        request.op->witness = FM_WITNESS_BODY;
    if (is_added && site)
        follow(draft, request.sighting);
    draft->ops = draft->prog->ops;
    return is_added;
}

static bool pump(FmDraft *draft, FmRequest *request, const FmWindow *window, int stream)
{
    add_point(draft, false);
    fm_memory_attach(draft, window, stream, FM_PIECE_WHOLE);
    FmOp *loop = fm_draft_add(draft, FM_OP_LOOP, FM_PHASE_FEED);
    loop->turns = PUMP_TURNS;
    draft->ops = loop->body;
    fm_memory_attach_output(draft, window, stream);
    request->repeats = true;
    bool is_added = fm_calls_add(draft, request);
    draft->ops = draft->prog->ops;
    /* Any code but an error may stand for "finished", after which a further call is misuse. */
    if (is_added && (!request->op->test || *request->op->test != '='))
        fm_text_set(&request->op->test, "== 0");
    return is_added;
}

static void add_runtime_call(FmDraft *draft, guint position, const char *callee)
{
    FmOp *op = fm_draft_op(draft, FM_OP_CALL, FM_PHASE_SET_UP);
    op->callee = g_strdup(callee);
    g_ptr_array_insert(draft->ops, (int)position, op);
}

/* The input arrives in a struct: in a window, or through its callbacks. */
static bool feed_struct(FmDraft *draft, FmRequest *request)
{
    const FmType *type = &fm_catalog_parameter(request->callable, request->input)->type;
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, type->name);
    FmWindow window = fm_window_find(definition);
    int object = window.in && !window.out ? 0 : fm_calls_object(draft, request, request->input);
    bool is_zeroed = !object;
    if (!object && window.out)
        return fm_draft_fail(draft, "Nothing public sets up its stream.");
    if (!object) {
        FmType plain = *type;
        plain.is_const = false;
        object = fm_draft_object(draft, &plain);
        fm_draft_set(draft, FM_PHASE_SET_UP, object, NULL, fm_memory_zeroed(type));
        const FmPassed *passed = fm_draft_passed(request, request->input);
        fm_draft_bind(draft, request->sighting, passed ? passed->variable : 0, object);
    }
    if (type == fm_catalog_subject(request->callable))
        request->subject = object;
    if (window.out)
        return pump(draft, request, &window, object);
    if (window.in)
        fm_memory_attach(draft, &window, object, FM_PIECE_WHOLE);
    else
        fm_callbacks_fill(draft, object, true, is_zeroed);
    if (!fm_calls_add(draft, request))
        return false;
    if (!window.in && fm_callbacks_is_device(&fm_callbacks_reader(definition)->type)) {
        guint position = 0;
        g_ptr_array_find(draft->ops, request->op, &position);
        add_runtime_call(draft, position, "fuzz_device_corrupt");
        add_runtime_call(draft, 0, "fuzz_device_reset");
    }
    return true;
}

static bool takes_pieces(const FmEntrySpec *spec)
{
    const FmCallable *entry = spec->entry;
    const FmParameter *bytes = fm_catalog_parameter(entry, spec->input);
    const FmCallSite *site = fm_catalog_site(spec->sighting);
    const FmPassed *length = site && entry->args[spec->input].partner < (int)site->passed->len &&
                                     entry->args[spec->input].partner >= 0
                                 ? site->passed->pdata[entry->args[spec->input].partner]
                                 : NULL;
    return entry->args[spec->input].kind == FM_ARG_BYTES && bytes->type.size <= 1 &&
           bytes->type.depth == 1 && !entry->is_constructor && entry->function->result.depth == 0 &&
           !fm_catalog_only_reads(entry) &&
           (fm_catalog_position(entry, FM_ARG_FINAL) >= 0 ||
            (length && site->loop && length->kind == FM_PASSED_LENGTH &&
             !spec->sighting.usage->is_test));
}

/* Feeds a first piece, where an option asks for that. */
static void feed_head(FmDraft *draft, FmRequest *whole)
{
    FmDraftMark mark = fm_draft_mark(draft);
    FmOp *cut = fm_draft_add(draft, FM_OP_IF, FM_PHASE_FEED);
    cut->option = FM_TRAILER_CUT + 1;
    draft->ops = cut->body;
    FmRequest head = {whole->callable, FM_PHASE_FEED, .subject = whole->subject, whole->input,
                      FM_PIECE_HEAD};
    bool fits = fm_calls_add(draft, &head) && !head.product &&
                (head.op->test || whole->callable->function->result.kind == FM_TYPE_VOID);
    draft->ops = draft->prog->ops;
    if (fits)
        whole->piece = FM_PIECE_TAIL;
    else
        fm_draft_rewind(draft, mark);
}

static void validate_first(FmDraft *draft, const FmEntrySpec *spec)
{
    FmSighting sighting = fm_entries_validator(draft->catalog, spec->entry);
    FmCallable *validator =
        sighting.usage ? fm_catalog_find(draft->catalog, fm_catalog_site(sighting)->signature)
                       : NULL;
    FmRequest request = {validator, FM_PHASE_FEED, sighting,
                         .input = validator ? validator->input : -1};
    if (validator && fm_calls_add(draft, &request) && !request.op->test)
        request.op->test = g_strdup("!= 0");
}

static bool add_wanted(FmDraft *draft, const GPtrArray *callables, FmPhase phase)
{
    for (guint i = 0; callables && i < callables->len; i++) {
        FmRequest request = {callables->pdata[i], phase, .input = -1};
        /* The prog ends its objects' lives itself. */
        if (!request.callable->is_destructor && !fm_calls_add(draft, &request))
            return false;
    }
    return true;
}

static bool feed(FmDraft *draft, const FmEntrySpec *spec)
{
    FmCallable *entry = spec->entry;
    FmRequest request = {entry, FM_PHASE_FEED, spec->sighting, .input = spec->input};
    bool is_struct = entry->args[spec->input].kind == FM_ARG_OBJECT;
    int position =
        entry->function->kind == FM_CALL_METHOD ? -1 : fm_catalog_position(entry, FM_ARG_OBJECT);
    const FmPassed *passed = position >= 0 ? fm_draft_passed(&request, position) : NULL;
    bool has_context =
        fm_catalog_subject(entry) && position <= 0 && !is_struct && !entry->is_constructor &&
        entry->function->kind != FM_CALL_CONSTRUCTOR &&
        !(passed && (passed->kind == FM_PASSED_CONSTANT || passed->is_declared) &&
          g_strcmp0(passed->text, "NULL") == 0) &&
        !(position == 0 && !passed &&
          (fm_catalog_parameter(entry, 0)->examples->len > 0 ||
           g_strcmp0(entry->function->result.name, fm_catalog_subject(entry)->name) == 0));
    int context = request.subject = has_context ? fm_calls_object(draft, &request, position) : 0;
    if (context) {
        guard_by_type(draft, context);
        add_point(draft, false);
        draft->prog->may_need_state = !spec->parses && !spec->sighting.usage;
    }
    validate_first(draft, spec);
    if (context && takes_pieces(spec))
        feed_head(draft, &request);
    if (!(is_struct ? feed_struct(draft, &request) : fm_calls_add(draft, &request)))
        return false;
    request.op->is_optional = false;
    const FmType *wanted = spec->iterator ? fm_catalog_subject(spec->iterator) : NULL;
    bool is_in_product =
        wanted && request.product &&
        fm_catalog_is_a(draft->catalog, fm_prog_variable(draft->prog, request.product)->record,
                        wanted->name);
    if (spec->iterator && !iterate(draft, spec, is_in_product ? request.product : context))
        return false;
    if (spec->sighting.usage)
        follow(draft, spec->sighting);
    if (!add_wanted(draft, spec->after, FM_PHASE_FOLLOW))
        return false;
    add_point(draft, true);
    return true;
}

static bool names_another(const FmApi *api, const char *name, const char *header)
{
    g_autofree char *end = g_strconcat("/", name, NULL);
    FM_EACH(const FmHeaderSet, set, api->header_sets)
        FM_EACH(const char, other, set->headers)
            if (g_str_has_suffix(other, end) && !g_str_equal(other, header))
                return true;
    return false;
}

/* Whether a folder that the compiler searches has another file of that name, public or not. */
static bool is_shadowed(const FmProject *project, const char *name, const char *header)
{
    FM_EACH(const char, flag, project->flags) {
        const char *folder = g_str_has_prefix(flag, "-I") ? flag + 2 : flag;
        g_autofree char *other = *folder == '/' ? g_canonicalize_filename(name, folder) : NULL;
        const char *below = other ? fm_path_below(project->sandbox_root, other) : NULL;
        g_autofree char *file = below ? g_build_filename(project->root, below, NULL) : NULL;
        if (file && g_file_test(file, G_FILE_TEST_EXISTS))
            return !g_str_equal(other, header);
    }
    return false;
}

static char *include_line(const FmApi *api, const FmProject *project, const char *header)
{
    const char *shortest = header;
    FM_EACH(const char, flag, project->flags) {
        const char *folder = g_str_has_prefix(flag, "-I") ? flag + 2 : flag;
        g_autofree char *plain = *folder == '/' ? g_canonicalize_filename(folder, "/") : NULL;
        const char *below = plain ? fm_path_below(plain, header) : NULL;
        if (below && *below && strlen(below) < strlen(shortest) &&
            !names_another(api, below, header) && !is_shadowed(project, below, header))
            shortest = below;
    }
    return g_strdup_printf("#include \"%s\"", shortest);
}

void fm_learn_declare(const FmCatalog *catalog, const FmProject *project, FmProg *prog, bool all)
{
    g_autoptr(GPtrArray) needed = fm_strings_new(), ops = fm_prog_all(prog);
    g_ptr_array_set_size(prog->preamble, 0);
    for (guint i = 0; i < ops->len; i++) {
        const FmOp *op = ops->pdata[i];
        const FmCallable *callable =
            op->kind == FM_OP_IF ? NULL : fm_catalog_find(catalog, op->signature);
        if (op->destructor)
            g_ptr_array_add(ops, op->destructor);
        if (!callable)
            continue;
        const FmApiFunction *function = callable->function;
        g_auto(GStrv) lines = g_strsplit(function->header ? "" : function->prototype, "\n", -1);
        for (char **line = lines; *line; line++)
            fm_strings_add_once(prog->preamble, *line);
        if (function->header)
            fm_strings_add_once(needed, function->header);
        prog->language = MAX(prog->language, function->language);
        prog->catches |=
            function->may_throw && !fm_strings_contain(project->flags, "-fno-exceptions");
    }
    /* They go in the order in which they are known to compile. */
    FM_EACH(const FmHeaderSet, set, fm_catalog_api(catalog)->header_sets) {
        bool is_used = false;
        FM_EACH(const char, header, set->headers)
            is_used |= fm_strings_contain(needed, header);
        FM_EACH(const char, header, set->headers) {
            if (!fm_strings_contain(needed, header) &&
                !(is_used && (all || set->headers->len <= FEW_HEADERS)))
                continue;
            g_autofree char *line = include_line(fm_catalog_api(catalog), project, header);
            fm_strings_add_once(prog->preamble, line);
        }
    }
}

bool fm_learn_hook(const FmCatalog *catalog, FmProg *prog, const char *name)
{
    FM_EACH(const FmCallable, callable, fm_catalog_all(catalog)) {
        const FmApiFunction *function = callable->function;
        const FmType *result = &function->result;
        /* One that is to give memory or an object has a duty that we cannot meet. */
        if (!g_str_equal(function->name, name) || function->is_linkable || !function->header ||
            function->kind != FM_CALL_FUNCTION || result->depth > 0 ||
            (result->kind != FM_TYPE_VOID && !fm_roles_is_number(result)))
            continue;
        g_autoptr(GPtrArray) parameters = fm_strings_new();
        FM_EACH(const FmParameter, parameter, function->parameters) {
            g_autofree char *own = g_strdup_printf("a%u", parameters->len + 1);
            g_ptr_array_add(parameters, fm_expression_declare(parameter->type.spelling, own));
        }
        if (function->is_variadic || parameters->len == 0)
            fm_strings_add(parameters, function->is_variadic ? "..." : "void", NULL);
        g_autofree char *list = fm_strings_join(parameters, ", ");
        g_autofree char *body = result->kind == FM_TYPE_VOID
                                    ? g_strdup("")
                                    : g_strdup_printf("return (%s)0; ", result->spelling);
        g_autofree char *hook =
            g_strdup_printf("%s %s(%s) { %s}", result->spelling, name, list, body);
        return fm_strings_add_once(prog->hooks, hook);
    }
    return false;
}

static char *name_of(const FmEntrySpec *spec)
{
    g_autoptr(GString) name = g_string_new(spec->entry->function->name);
    if (spec->iterator)
        g_string_append_printf(name, "-%s", fm_names_unqualified(spec->iterator->function->name));
    g_string_replace(name, "<>", "", 0);
    g_string_replace(name, "<0>", "", 0);
    g_string_replace(name, "::", ".", 0);
    g_strcanon(name->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
    return g_strndup(name->str, LONGEST_NAME);
}

static void guard_jumps(FmDraft *draft)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(draft->prog->ops);
    FM_EACH(const FmOp, op, ops) {
        FM_EACH(const FmValue, value, op->arguments) {
            if (value->form == FM_FORM_JUMP) {
                g_ptr_array_insert(draft->prog->ops, 0,
                                   fm_draft_op(draft, FM_OP_GUARD, FM_PHASE_SET_UP));
                return;
            }
        }
    }
}

static bool is_online(const FmCatalog *catalog)
{
    FM_EACH(const FmCallable, callable, fm_catalog_all(catalog)) {
        FM_EACH(const FmParameter, parameter, callable->function->parameters)
            if (parameter->uses & FM_USE_SOCKET)
                return true;
        if (callable->function->outside)
            return true;
    }
    return false;
}

FmProg *fm_learn_prog(FmCatalog *catalog, const FmProject *project, const FmEntrySpec *spec,
                      char **problem)
{
    g_autoptr(FmProg) prog = fm_prog_new();
    g_autoptr(FmDraft) draft = fm_draft_new(catalog, prog);
    prog->name = name_of(spec);
    prog->entry = g_strdup(spec->entry->function->signature);
    prog->key = g_strdup(spec->key);
    prog->language = spec->entry->function->language;
    prog->options = FM_TRAILER_FIRST_OPTION;
    prog->is_online = is_online(catalog);
    initialise_library(draft, spec);
    g_autoptr(GError) error = NULL;
    if (!add_wanted(draft, spec->before, FM_PHASE_SET_UP) || !feed(draft, spec) ||
        !fm_prog_validate(prog, &error)) {
        *problem = g_strdup(error ? "Its calls do not fit together." : draft->problem ?: "One of its arguments cannot be made.");
        return NULL;
    }
    guard_jumps(draft);
    fm_learn_declare(catalog, project, prog, false);
    return g_steal_pointer(&prog);
}

static bool are_callable(const FmCatalog *catalog, const GPtrArray *ops)
{
    g_autoptr(GPtrArray) all = fm_prog_flatten(ops);
    for (guint i = 0; i < all->len; i++) {
        const FmOp *op = all->pdata[i];
        const FmCallable *callable = fm_catalog_find(catalog, op->signature);
        if (op->signature && (!callable || callable->refusal))
            return false;
        if (op->destructor)
            g_ptr_array_add(all, op->destructor);
    }
    return true;
}

bool fm_learn_refit(const FmCatalog *catalog, FmProg *prog)
{
    FM_EACH(FmOp, block, prog->blocks) {
        if (!are_callable(catalog, block->body)) {
            g_ptr_array_set_size(block->body, 0);
            g_clear_pointer(&block->signature, g_free);
        }
    }
    return are_callable(catalog, prog->ops);
}
