#include "api/reader/facts.h"

#include "base/text.h"

enum {
    MOST_CONSTANTS = 32,
    MOST_PASSES = 24,
    MOST_CALLS = 400,
    DISPATCHED_CASES = 4,
    /* A field is shared by all objects of its type, so only what it stands for carries over. */
    FIELD_USES = FM_USE_PATH | FM_USE_COMMAND | FM_USE_DESCRIPTOR | FM_USE_SOCKET | FM_USE_MASK |
                 FM_USE_SOURCE | FM_USE_SINK,
    /* Pointers are matched by type, so what any one function behind them does says little. */
    DISPATCHED_USES = FIELD_USES | FM_USE_READ | FM_USE_WRITTEN | FM_USE_ARRAY | FM_USE_CHANGED |
                      FM_USE_SIZE | FM_USE_INDEX | FM_USE_FREED | FM_USE_EMPTIED,
};

FmFacts *fm_facts_new(const FmProject *project)
{
    FmFacts *facts = g_new0(FmFacts, 1);
    facts->project = project;
    facts->bodies = g_hash_table_new(g_str_hash, g_str_equal);
    facts->ordered_bodies = g_ptr_array_new();
    facts->fields = g_hash_table_new(g_str_hash, g_str_equal);
    facts->slots = g_ptr_array_new();
    return facts;
}

static FmBodyFacts *body_for(FmFacts *facts, const char *key)
{
    FmBodyFacts *body = g_hash_table_lookup(facts->bodies, key);
    if (body)
        return body;
    body = g_new0(FmBodyFacts, 1);
    body->parameters = g_ptr_array_new();
    body->callees = g_ptr_array_new();
    body->forwards = g_ptr_array_new();
    body->returned = g_ptr_array_new();
    g_hash_table_insert(facts->bodies, g_strdup(key), body);
    g_ptr_array_add(facts->ordered_bodies, body);
    return body;
}

FmBodyFacts *fm_facts_body(FmFacts *facts, CXCursor function)
{
    g_autofree char *key = fm_cursor_take_string(clang_getCursorUSR(function));
    return body_for(facts, key);
}

FmBodyFacts *fm_facts_dispatch(FmFacts *facts, CXType function_type)
{
    CXType type = clang_getCanonicalType(function_type);
    if (type.kind == CXType_Pointer)
        type = clang_getPointeeType(type);
    g_autofree char *key = fm_cursor_take_string(clang_getTypeSpelling(type));
    FmBodyFacts *body = body_for(facts, key);
    body->is_dispatch = true;
    return body;
}

FmBodyFacts *fm_facts_member_dispatch(FmFacts *facts)
{
    /* Clang gives every call through a pointer to a member this one type. */
    FmBodyFacts *body = body_for(facts, "<bound member function type>");
    body->is_dispatch = true;
    return body;
}

FmSlotFacts *fm_facts_local(FmFacts *facts)
{
    FmSlotFacts *slot = g_new0(FmSlotFacts, 1);
    slot->flows = g_ptr_array_new();
    slot->constants = fm_strings_new();
    slot->numbers = fm_strings_new();
    g_ptr_array_add(facts->slots, slot);
    return slot;
}

FmSlotFacts *fm_facts_parameter(FmFacts *facts, FmBodyFacts *body, guint position)
{
    while (body->parameters->len <= position)
        g_ptr_array_add(body->parameters, fm_facts_local(facts));
    FmSlotFacts *slot = body->parameters->pdata[position];
    slot->is_dispatched = body->is_dispatch;
    return slot;
}

FmSlotFacts *fm_facts_inside(FmFacts *facts, FmSlotFacts *slot)
{
    if (!slot->inside) {
        slot->inside = fm_facts_local(facts);
        slot->inside->inside = slot->inside;
    }
    return slot->inside;
}

FmSlotFacts *fm_facts_field(FmFacts *facts, CXCursor field)
{
    g_autofree char *key = fm_cursor_take_string(clang_getCursorUSR(field));
    FmSlotFacts *slot = g_hash_table_lookup(facts->fields, key);
    if (!slot) {
        slot = fm_facts_local(facts);
        slot->is_field = true;
        g_hash_table_insert(facts->fields, g_steal_pointer(&key), slot);
    }
    return slot;
}

void fm_facts_link(GPtrArray *list, void *item)
{
    if (!g_ptr_array_find(list, item, NULL))
        g_ptr_array_add(list, item);
}

static int inherited_uses(const FmSlotFacts *slot, const FmSlotFacts *next, bool checks_itself)
{
    if (next->is_copy)
        return next->uses & (FM_USE_PATH | FM_USE_COMMAND | FM_USE_SOURCE | FM_USE_SINK);
    if (slot->is_field)
        return next->uses & (FIELD_USES | (next->is_field ? 0 : FM_USE_FREED));
    if (next->is_field)
        return (next->uses & (FIELD_USES | FM_USE_CHECKED)) |
               (next->uses & FM_USE_FREED ? FM_USE_ADOPTED : 0);
    int uses = next->uses & (next->is_dispatched ? DISPATCHED_USES : ~0);
    if (checks_itself)
        uses &= ~FM_USE_UNCHECKED;
    /* Deeper down, assertions are about the library's own invariants. */
    if (!slot->is_forwarded)
        uses &= ~(FM_USE_ASSERTED | FM_USE_INSPECTED);
    return uses;
}

static bool settle_slot(FmSlotFacts *slot, bool checks_itself)
{
    int uses = slot->uses;
    guint constants = slot->constants->len + slot->numbers->len;
    int inside = slot->inside && slot->inside != slot ? slot->inside->uses : 0;
    slot->uses |= (inside & (FM_USE_FREED | FM_USE_EMPTIED) ? FM_USE_EMPTIED : 0) |
                  (inside & (FM_USE_WRITTEN | FM_USE_CHANGED) ? FM_USE_CHANGED : 0);
    FM_EACH(const FmSlotFacts, next, slot->flows) {
        if (next == slot)
            continue;
        slot->uses |= inherited_uses(slot, next, checks_itself);
        if (slot->inside == slot)
            continue;
        FM_EACH(const char, number, next->numbers) {
            if (slot->numbers->len < MOST_CONSTANTS)
                fm_strings_add_once(slot->numbers, number);
        }
        FM_EACH(const char, constant, next->constants) {
            if (slot->constants->len < MOST_CONSTANTS)
                fm_strings_add_once(slot->constants, constant);
        }
    }
    return uses != slot->uses || constants != slot->constants->len + slot->numbers->len;
}

static bool settle_body(FmBodyFacts *body)
{
    FmBodyFacts before = *body;
    FM_EACH(const FmBodyFacts, source, body->forwards)
        body->ownership = MAX(body->ownership, source->ownership);
    FM_EACH(const FmBodyFacts, callee, body->callees) {
        body->allocates |= callee->allocates;
        body->frees |= callee->frees;
        body->writes_stream |= callee->writes_stream;
        body->reads_stream |= callee->reads_stream;
        /* Matching pointers by type is too coarse to condemn a function by. */
        if (body->is_dispatch)
            continue;
        body->fills_globals |= callee->fills_globals;
        if (callee->outside && (!body->outside || callee->outside < body->outside))
            body->outside = callee->outside + 1;
    }
    return before.ownership != body->ownership || before.outside != body->outside ||
           before.allocates != body->allocates || before.frees != body->frees ||
           before.writes_stream != body->writes_stream ||
           before.reads_stream != body->reads_stream || before.fills_globals != body->fills_globals;
}

void fm_facts_settle(FmFacts *facts)
{
    g_autofree bool *checks_itself = g_new0(bool, facts->slots->len + 1);
    for (guint i = 0; i < facts->slots->len; i++) {
        FmSlotFacts *slot = facts->slots->pdata[i];
        checks_itself[i] = slot->uses & FM_USE_CHECKED;
        if (checks_itself[i])
            slot->uses &= ~FM_USE_UNCHECKED;
    }
    bool changed = true;
    for (int pass = 0; changed && pass < MOST_PASSES; pass++) {
        changed = false;
        for (guint i = 0; i < facts->slots->len; i++)
            changed |= settle_slot(facts->slots->pdata[i], checks_itself[i]);
        FM_EACH(FmBodyFacts, body, facts->ordered_bodies)
            changed |= settle_body(body);
    }
}

static char *success_of(const FmBodyFacts *body, GHashTable *constants, int depth)
{
    const FmReturns *returns = &body->returns;
    if (returns->named && g_hash_table_contains(constants, returns->named))
        return g_strconcat("== ", returns->named, NULL);
    /* The end of a switch that hands each case to another function says little. */
    bool dispatches = body->forwards->len >= DISPATCHED_CASES && !returns->early_negative &&
                      !returns->early_positive;
    if (returns->has_main && returns->main == 0 && !dispatches &&
        (returns->early_negative || returns->early_positive))
        return g_strdup(returns->early_negative ? ">= 0" : "== 0");
    if (returns->has_main && returns->main > 0)
        return g_strdup("> 0");
    if (returns->early_negative)
        return g_strdup(">= 0");
    if (returns->has_main && !dispatches)
        return NULL;
    FM_EACH(const FmBodyFacts, source, body->forwards) {
        char *success = depth > 0 ? success_of(source, constants, depth - 1) : NULL;
        if (success)
            return success;
    }
    if (returns->early_zero == returns->early_positive)
        return NULL;
    return g_strdup(returns->early_zero ? "> 0" : "== 0");
}

char *fm_facts_success(const FmBodyFacts *body, GHashTable *constants)
{
    return success_of(body, constants, 3);
}

/* Looks through tables, pointers and pure virtual methods to the functions behind them. */
static void add_calls(GPtrArray *calls, const FmBodyFacts *body, GHashTable *seen)
{
    FM_EACH(FmBodyFacts, callee, body->callees) {
        if (calls->len >= MOST_CALLS || !g_hash_table_add(seen, callee))
            continue;
        if (callee->function)
            fm_strings_add_once(calls, callee->function->name);
        else
            add_calls(calls, callee, seen);
    }
}

void fm_facts_graph(const FmFacts *facts, GPtrArray *graph)
{
    FM_EACH(const FmBodyFacts, body, facts->ordered_bodies) {
        if (!body->function)
            continue;
        FmFunction *function = fm_function_copy(body->function);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        add_calls(function->calls, body, seen);
        fm_strings_sort(function->calls);
        g_ptr_array_add(graph, function);
    }
}
