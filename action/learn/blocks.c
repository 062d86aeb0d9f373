#include "learn/blocks.h"

#include <string.h>

#include "learn/calls.h"
#include "learn/entries.h"
#include "learn/results.h"

enum {
    MOST_BLOCKS = 800,
    MOST_CXX_BLOCKS = 400,
    MOST_PASSES = 4,
    MOST_USUAL = 10,
    MOST_VARIANTS = 24, /* of one variadic function */
    MOST_ORDERS = 200,
    SMALL_LINES = 40,
    SETTER_LINES = 400
};

typedef struct {
    FmDraft *draft;
    GHashTable *cursors; /* by the name of a type */
    GHashTable *own;     /* the types of the prog's own objects */
    GHashTable *present; /* the signatures that have a block */
} Pool;

static int cursor_of(const Pool *pool, const char *type)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(pool->cursors, type));
}

static int copy_variable(FmProg *prog, int model, const char *prefix)
{
    FmVariable *copy = fm_variable_copy(fm_prog_variable(prog, model));
    g_autofree char *name = copy->name;
    *strrchr(name, '_') = '\0';
    copy->name = g_strdup_printf("%s%s_v%u", prefix, name, prog->variables->len + 1);
    copy->is_borrowed = false;
    g_ptr_array_add(prog->variables, copy);
    return (int)prog->variables->len;
}

static int add_cursor(Pool *pool, int model, int home)
{
    FmProg *prog = pool->draft->prog;
    int cursor = copy_variable(prog, model, "current_");
    FmVariable *variable = fm_prog_variable(prog, cursor);
    variable->home = home;
    variable->is_borrowed = home == 0;
    g_hash_table_insert(pool->cursors, variable->record, GINT_TO_POINTER(cursor));
    return cursor;
}

static void open_pool(Pool *pool)
{
    FmProg *prog = pool->draft->prog;
    for (int i = 1; i <= (int)prog->variables->len; i++) {
        FmVariable *variable = fm_prog_variable(prog, i);
        if (g_str_has_prefix(variable->name, "current_") && variable->record)
            g_hash_table_insert(pool->cursors, variable->record, GINT_TO_POINTER(i));
    }
    g_autoptr(GPtrArray) ops = fm_prog_flatten(prog->ops);
    FM_EACH(const FmOp, op, ops) {
        int object = op->made
                         ?: op->kind == FM_OP_SET && op->phase == FM_PHASE_SET_UP ? op->result
                                                                                  : 0;
        char *type = object ? fm_prog_variable(prog, object)->record : NULL;
        if (!type)
            continue;
        /* What the input gave is worth more than what was made for it. */
        if (!cursor_of(pool, type))
            add_cursor(pool, object, object);
        else if (op->phase == FM_PHASE_FEED && !fm_prog_variable(prog, object)->is_const)
            fm_prog_variable(prog, cursor_of(pool, type))->home = object;
        g_hash_table_add(pool->own, type);
    }
    FM_EACH(const FmOp, block, prog->blocks)
        if (block->signature)
            g_hash_table_add(pool->present, block->signature);
}

static const char *refusal_of(const FmCatalog *catalog, const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    const FmParameter *only =
        function->parameters->len == 1 ? function->parameters->pdata[0] : NULL;
    if (callable->is_destructor ||
        (only && only->uses & FM_USE_EMPTIED && !function->allocates &&
         function->result.kind == FM_TYPE_VOID && !function->result.depth))
        return "It ends the life of an object that no harness makes.";
    if (function->outside && function->outside <= 3)
        return "It starts programs or opens connections.";
    if ((function->sets_global && callable->reach < SMALL_LINES) ||
        (function->fills_globals && !fm_catalog_subject(callable) && callable->input < 0 &&
         function->result.kind != FM_TYPE_RECORD))
        return "It changes the whole library, for later inputs too.";
    if (function->parameters->len == 0 && function->kind == FM_CALL_FUNCTION && function->frees &&
        function->result.depth == 0)
        return "It may free what the whole library needs.";
    if (fm_entries_filler(catalog, callable) || fm_entries_validator(catalog, callable).usage)
        return "It takes bytes that another function has checked.";
    if (strstr(function->result.spelling, "jmp_buf"))
        return "It says where errors jump to.";
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        FmArgKind kind = callable->args[i].kind;
        bool is_subject = &parameter->type == fm_catalog_subject(callable);
        if (kind == FM_ARG_READER ||
            (parameter->uses & FM_USE_FREED && (is_subject || kind != FM_ARG_OBJECT) &&
             !parameter->type.is_const && (int)callable->sightings->len == callable->lasts))
            return "It frees or replaces what it is given.";
        if (kind == FM_ARG_OBJECT && parameter->type.depth == 0 && !parameter->type.is_reference &&
            !function->may_throw && function->frees)
            return "It takes a struct by value, and may free what that holds.";
    }
    return NULL;
}

/* Moves the cursor of its type to what the call gave. */
static void publish(Pool *pool, const FmRequest *request)
{
    FmDraft *draft = pool->draft;
    FmVariable *product = fm_prog_variable(draft->prog, request->product);
    int cursor = cursor_of(pool, product->record);
    bool has_other_source = false;
    FM_EACH(const FmCallable, maker, fm_catalog_makers(draft->catalog, product->record))
        has_other_source |= !maker->function->result.is_const;
    if (product->is_const &&
        (cursor ? !fm_prog_variable(draft->prog, cursor)->is_const : has_other_source))
        return;
    if (fm_catalog_users(draft->catalog, product->record)->len == 0)
        return;
    cursor =
        cursor ?: add_cursor(pool, request->product, product->is_borrowed ? 0 : request->product);
    fm_draft_set(draft, FM_PHASE_BLOCK, cursor, NULL,
                 fm_draft_reference(FM_VALUE_REF, request->product));
}

/* An object that the library keeps is no longer ours to free. */
static void give_up_taken(FmDraft *draft, const FmRequest *request, guint first_variable)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(draft->ops);
    for (guint i = 0;
         i < MIN(request->op->arguments->len, request->callable->function->parameters->len); i++) {
        const FmValue *value = request->op->arguments->pdata[i];
        const FmParameter *parameter = fm_catalog_parameter(request->callable, (int)i);
        if (value->kind != FM_VALUE_REF || value->variable <= (int)first_variable ||
            parameter->type.is_const || value->variable == request->product)
            continue;
        FM_EACH(FmOp, op, ops)
            if (op->made == value->variable && op != request->op)
                g_clear_pointer(&op->destructor, fm_op_free);
    }
}

static bool has_guess(const FmOp *block)
{
    FM_EACH(const FmOp, op, block->body)
        FM_EACH(const FmValue, value, op->arguments)
            if (value->witness == FM_WITNESS_GUESS || value->form == FM_FORM_SPACE ||
                (value->kind == FM_VALUE_INPUT && value->form >= FM_FORM_PATH &&
                 value->form < FM_FORM_CONTAINER))
                return true;
    return false;
}

static bool is_setter(const Pool *pool, const FmCallable *callable)
{
    const FmType *subject = fm_catalog_subject(callable);
    for (guint i = 0; i < callable->function->parameters->len; i++)
        if (callable->args[i].kind >= FM_ARG_READER && callable->args[i].kind <= FM_ARG_DESCRIPTOR)
            return false;
    return subject && g_hash_table_contains(pool->own, subject->name) &&
           !fm_catalog_only_reads(callable) && !callable->is_constructor &&
           callable->function->result.kind != FM_TYPE_RECORD &&
           (callable->reach < SETTER_LINES || callable->function->is_variadic ||
            (callable->function->result.kind == FM_TYPE_VOID &&
             callable->function->parameters->len > 1));
}

static bool add_block(Pool *pool, FmCallable *callable, FmSighting sighting)
{
    FmDraft *draft = pool->draft;
    g_autoptr(FmOp) block = fm_draft_op(draft, FM_OP_IF, FM_PHASE_BLOCK);
    draft->ops = block->body;
    draft->arguments = 0;
    g_array_set_size(draft->objects, 0);
    g_array_set_size(draft->bindings, 0);
    for (int i = 1; i <= (int)draft->prog->variables->len; i++) {
        const char *type = fm_prog_variable(draft->prog, i)->record;
        if (type && cursor_of(pool, type) == i)
            g_array_append_val(draft->objects, i);
    }
    guint variables = draft->prog->variables->len;
    FmRequest request = {callable, FM_PHASE_BLOCK, sighting, .input = -1};
    if (!fm_calls_add(draft, &request))
        return false;
    give_up_taken(draft, &request, variables);
    const FmApiFunction *function = callable->function;
    if ((function->frees || !function->is_analysed) && fm_catalog_subject(callable) &&
        !fm_catalog_only_reads(callable)) {
        request.op->is_optional = true;
        fm_draft_add(draft, FM_OP_REWIND, FM_PHASE_BLOCK)->frees = true;
        if (request.product)
            fm_prog_variable(draft->prog, request.product)->is_borrowed = false;
    }
    bool is_borrowed = request.product && !request.op->destructor &&
                       request.op->take == FM_TAKE_PLAIN && request.op->made == request.op->result;
    if (request.product) {
        fm_prog_variable(draft->prog, request.product)->is_borrowed = is_borrowed;
        publish(pool, &request);
        fm_prog_variable(draft->prog, request.product)->is_borrowed = false;
    }
    block->signature = g_strdup(function->signature);
    block->is_early = is_setter(pool, callable);
    g_ptr_array_add(draft->prog->blocks, g_steal_pointer(&block));
    return true;
}

/* A variadic function gets a block for each constant that callers choose its further arguments by.
 */
static bool add_blocks_of(Pool *pool, FmCallable *callable)
{
    if (!callable->function->is_variadic)
        return add_block(pool, callable, (FmSighting){0});
    g_autoptr(GPtrArray) seen = fm_strings_new();
    bool has_any = false;
    for (guint i = 0; i < callable->sightings->len && seen->len < MOST_VARIANTS; i++) {
        FmSighting sighting = g_array_index(callable->sightings, FmSighting, i);
        const FmCallSite *site = fm_catalog_site(sighting);
        guint last = callable->function->parameters->len - 1;
        const FmPassed *selector = last < site->passed->len ? site->passed->pdata[last] : NULL;
        if (!selector || selector->kind != FM_PASSED_CONSTANT ||
            !fm_strings_add_once(seen, selector->text) || !add_block(pool, callable, sighting))
            continue;
        has_any = true;
    }
    return has_any;
}

static bool shows_own_object(const Pool *pool, const FmCallable *callable)
{
    const FmType *subject = fm_catalog_subject(callable);
    return subject && g_hash_table_contains(pool->own, subject->name) &&
           fm_catalog_only_reads(callable) && !callable->function->is_variadic;
}

/* What needs nothing makes the best home for a cursor, so it comes first. */
static int rank_of(const FmCallable *callable)
{
    bool makes =
        callable->is_constructor || callable->function->kind == FM_CALL_CONSTRUCTOR ||
        (callable->function->result.kind == FM_TYPE_RECORD && !fm_catalog_subject(callable));
    bool needs_nothing = makes && callable->input < 0 &&
                         callable->function->parameters->len <= 1U + callable->is_constructor;
    return needs_nothing ? G_MAXINT / 2 + callable->function->callers : callable->reach;
}

static int by_reach(const void *left, const void *right)
{
    return rank_of(*(FmCallable *const *)right) - rank_of(*(FmCallable *const *)left);
}

static void choose_usual(const Pool *pool, guint first)
{
    const FmProg *prog = pool->draft->prog;
    int count = 0;
    FM_EACH(const FmOp, block, prog->blocks)
        count += block->is_usual;
    for (guint i = first; i < prog->blocks->len && count < MOST_USUAL; i++) {
        FmOp *block = prog->blocks->pdata[i];
        const FmCallable *callable = fm_catalog_find(pool->draft->catalog, block->signature);
        /* One that moves a cursor would leave the others without the object that the input gave. */
        const FmOp *last = block->body->pdata[block->body->len - 1];
        block->is_usual =
            shows_own_object(pool, callable) && !has_guess(block) && last->kind != FM_OP_SET;
        count += block->is_usual;
    }
}

guint fm_blocks_add(FmCatalog *catalog, FmProg *prog, GHashTable *hosted, bool is_narrow,
                    GHashTable *problems)
{
    g_autoptr(FmDraft) draft = fm_draft_new(catalog, prog);
    g_autoptr(GHashTable) cursors = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    Pool pool = {draft, cursors, own, present};
    draft->is_block = true;
    open_pool(&pool);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    FM_EACH(FmCallable, callable, fm_catalog_all(catalog)) {
        const FmApiFunction *function = callable->function;
        const char *refusal = callable->refusal ?: refusal_of(catalog, callable);
        if (refusal && problems)
            g_hash_table_insert(problems, g_strdup(function->signature), g_strdup(refusal));
        if (!refusal && function->language <= prog->language &&
            !g_hash_table_contains(present, function->signature) &&
            !g_str_equal(function->signature, prog->entry) &&
            (!(is_narrow || g_hash_table_contains(hosted, function->signature)) ||
             is_setter(&pool, callable) || shows_own_object(&pool, callable)))
            g_ptr_array_add(waiting, callable);
    }
    g_ptr_array_sort(waiting, by_reach);
    guint first = prog->blocks->len,
          most = prog->language == FM_LANGUAGE_CXX ? MOST_CXX_BLOCKS : MOST_BLOCKS;
    /* Each pass may give the objects that the next needs. */
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        for (guint i = 0; i < waiting->len && prog->blocks->len < most; i++) {
            FmCallable *callable = waiting->pdata[i];
            if (add_blocks_of(&pool, callable))
                g_ptr_array_remove_index(waiting, i--);
            else if (problems && draft->problem)
                g_hash_table_insert(problems, g_strdup(callable->function->signature),
                                    g_strdup(draft->problem));
        }
    }
    choose_usual(&pool, first);
    prog->has_blocks = true;
    return prog->blocks->len - first;
}

static bool has_home(const FmProg *prog, int cursor)
{
    int home = fm_prog_variable(prog, cursor)->home;
    g_autoptr(GPtrArray) ops = fm_prog_flatten(prog->ops);
    FM_EACH(const FmOp, op, ops)
        if (home && (op->made == home || op->result == home))
            return true;
    return false;
}

static void add_producers(const FmProg *prog, guint block, FmTrailer *trailer)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(((const FmOp *)prog->blocks->pdata[block])->body);
    for (int cursor = 1; cursor <= (int)prog->variables->len; cursor++) {
        bool is_read = false;
        for (guint i = 0;
             i < ops->len && g_str_has_prefix(fm_prog_variable(prog, cursor)->name, "current_");
             i++)
            is_read |= fm_prog_reads(ops->pdata[i], cursor);
        for (guint i = 0; is_read && !has_home(prog, cursor) && i < block; i++) {
            const GPtrArray *body = ((const FmOp *)prog->blocks->pdata[i])->body;
            if (body->len > 0 && ((const FmOp *)body->pdata[body->len - 1])->result == cursor) {
                if (trailer->call_count < FM_TRAILER_MOST_CALLS / 2)
                    fm_blocks_call(prog, i, trailer);
                break;
            }
        }
    }
}

FmTrailerCall *fm_blocks_call(const FmProg *prog, guint block, FmTrailer *trailer)
{
    add_producers(prog, block, trailer);
    return fm_trailer_add(trailer, block);
}

GArray *fm_blocks_orders(const FmCatalog *catalog, const FmProg *prog)
{
    GArray *orders = g_array_new(FALSE, FALSE, sizeof(FmTrailer));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < prog->blocks->len; i++) {
        const FmOp *block = prog->blocks->pdata[i];
        if (block->body->len > 0 && block->signature)
            g_hash_table_insert(positions, block->signature, GUINT_TO_POINTER(i + 1));
    }
    FM_EACH(const FmApiUsage, usage, fm_catalog_api(catalog)->usages) {
        FmTrailer trailer = {0};
        FM_EACH(const FmCallSite, site, usage->sites) {
            guint position = site->signature
                                 ? GPOINTER_TO_UINT(g_hash_table_lookup(positions, site->signature))
                                 : 0;
            if (position > 0)
                fm_trailer_add(&trailer, position - 1);
        }
        if (trailer.call_count > 1 && orders->len < MOST_ORDERS)
            g_array_append_val(orders, trailer);
    }
    return orders;
}

static bool shares_variable(const FmCallSite *site, const FmCallSite *earlier)
{
    FM_EACH(const FmPassed, passed, site->passed)
        if (fm_catalog_mentions(earlier, passed->variable))
            return true;
    return fm_catalog_mentions(earlier, site->object.variable);
}

FmSighting fm_blocks_find_order(const FmCatalog *catalog, const GPtrArray *signatures)
{
    const FmCallable *first = fm_catalog_find(catalog, signatures->pdata[0]);
    for (guint i = 0; first && i < first->sightings->len; i++) {
        FmSighting at = g_array_index(first->sightings, FmSighting, i);
        const FmCallSite *last = fm_catalog_site(at), *start = last;
        guint found = 1;
        while (found < signatures->len && ++at.index < at.usage->sites->len) {
            const FmCallSite *site = fm_catalog_site(at);
            if (g_strcmp0(site->signature, signatures->pdata[found]) == 0 &&
                (shares_variable(site, last) || shares_variable(site, start))) {
                last = site;
                found++;
            }
        }
        if (found == signatures->len)
            return at;
    }
    return (FmSighting){0};
}
