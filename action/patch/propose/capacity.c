#include "patch/propose/capacity.h"

#include <string.h>

#define CAPACITY_WORDS "cap|alloc|max|limit"
#define SIZE_WORDS "size|len|count|num|^n($|_|b)|^sz$"

typedef struct {
    FmRepair *repair;
    const FmSite *site;
    const char *offset;
    GPtrArray *capacities;
} Search;

static void add(Search *search, const FmNode *base, const char *count, const char *bytes, int doubt)
{
    const FmSite *site = search->site;
    const char *element = fm_site_printf(site, "sizeof(%s[0])", fm_site_operand(site, base));
    bool wide = base->element_size > 1;
    FmCapacity capacity = {count, bytes, search->offset, doubt};
    if (!count)
        capacity.count = wide ? fm_site_printf(site, "%s / %s", bytes, element) : bytes;
    if (!bytes)
        capacity.bytes = wide ? fm_site_printf(site, "%s * %s", count, element) : count;
    g_ptr_array_add(search->capacities, g_memdup2(&capacity, sizeof capacity));
}

const FmNode *fm_capacity_allocated(const FmSite *site, const FmNode *node)
{
    if (node->kind == FM_NODE_NEW)
        return strchr(fm_site_text(site, node), '[') ? fm_node_child(node, -1) : NULL;
    if (node->kind != FM_NODE_CALL || !fm_site_name_matches(node->name, "alloc"))
        return NULL;
    for (guint at = 1; at < node->children->len; at++) {
        const FmNode *size = fm_node_child(node, at);
        if (!fm_node_is_integer(size) || size->kind == FM_NODE_SIZEOF ||
            (size->is_constant && size->number == 1 && at + 1 < node->children->len))
            continue;
        const FmNode *left = fm_node_child(size, 0), *right = fm_node_child(size, 1);
        if (right && fm_site_operator_is(site, size, "*") &&
            (left->kind == FM_NODE_SIZEOF || right->kind == FM_NODE_SIZEOF))
            return left->kind == FM_NODE_SIZEOF ? right : left;
        return size;
    }
    return NULL;
}

/* `from` is the site of `allocation`, which may be another function's. */
static bool add_allocation(Search *search, const FmNode *base, const FmSite *from,
                           const FmNode *allocation, int doubt)
{
    const FmNode *size = fm_capacity_allocated(from, allocation);
    if (!size || !fm_site_is_pure(from, size) || (from != search->site && !size->is_constant))
        return false;
    const char *text = fm_site_operand(from, size);
    bool in_bytes = allocation->kind == FM_NODE_CALL && size == fm_node_child(allocation, -1);
    add(search, base, in_bytes ? NULL : text, in_bytes ? text : NULL, doubt);
    return true;
}

static void add_array(Search *search, const FmNode *array)
{
    const char *bytes =
        fm_site_printf(search->site, "sizeof(%s)", fm_site_text(search->site, array));
    bool named = array->element_size > 1 && array->bound &&
                 fm_site_name_matches(array->bound, "^[a-z_]\\w*$");
    add(search, array, named ? array->bound : NULL, bytes, 0);
}

static void add_parameters(Search *search, const FmNode *pointer)
{
    const FmNode *previous = NULL;
    FM_EACH(const FmNode, parameter, search->site->function->children) {
        bool follows = previous && g_str_equal(previous->name, pointer->name);
        if (parameter->kind == FM_NODE_PARAMETER && fm_node_is_integer(parameter) &&
            fm_site_name_matches(parameter->name, SIZE_WORDS "|" CAPACITY_WORDS))
            add(search, pointer, parameter->name, NULL, follows ? 0 : 3);
        previous = parameter;
    }
}

/* The text that reaches another field of the structure that `member` is in. */
static const char *sibling(const FmSite *site, const FmNode *member, const char *field)
{
    const FmNode *object = fm_node_child(member, 0);
    if (!object)
        return field;
    return fm_site_printf(site, "%s%s%s", fm_site_operand(site, object),
                          object->value == FM_HOLDS_POINTER ? "->" : ".", field);
}

/* As `nb_items` is named for `tab_items`, and neither `nb_keys` nor `nb_old_items` is. */
static bool is_named_for(const char *field, const char *buffer)
{
    g_auto(GStrv) words = g_strsplit(field, "_", -1);
    g_auto(GStrv) buffer_words = g_strsplit(buffer, "_", -1);
    bool shares = false, measures = false;
    for (char **word = words; *word; word++) {
        if (g_strv_contains((const char *const *)buffer_words, *word))
            shares = true;
        else if (fm_site_name_matches(*word, SIZE_WORDS "|" CAPACITY_WORDS))
            measures = true;
        else
            return false;
    }
    return shares && measures;
}

static void add_fields(Search *search, const FmNode *member)
{
    bool writes = search->repair->crash->access == FM_ACCESS_WRITE;
    /* The size of another buffer would pass every check where the two happen to be equal. */
    bool has_own = false;
    FM_EACH(const char, field, member->integer_fields)
        has_own = has_own || is_named_for(field, member->name);
    FM_EACH(const char, field, member->integer_fields) {
        if (has_own && !is_named_for(field, member->name))
            continue;
        bool is_capacity = fm_site_name_matches(field, CAPACITY_WORDS);
        if (is_capacity || fm_site_name_matches(field, SIZE_WORDS))
            add(search, member, sibling(search->site, member, field), NULL,
                is_capacity == writes ? 1 : 2);
    }
}

static void add_from_sanitizer(Search *search, const FmNode *base)
{
    const FmCrash *crash = search->repair->crash;
    const FmSite *from = fm_repair_site(search->repair, crash->allocation, 0);
    g_autoptr(GPtrArray) calls = from ? fm_site_find(from, FM_NODE_CALL) : g_ptr_array_new();
    FM_EACH(const FmNode, call, calls) {
        if (from != search->site)
            add_allocation(search, base, from, call, 2);
    }
    /* A caller's array: its declaration gives a bound with a name, where there is one. */
    const FmSite *caller = crash->variable ? fm_repair_site(search->repair, crash->stack, 1) : NULL;
    g_autoptr(GPtrArray) names = caller ? fm_site_find(caller, FM_NODE_NAME) : g_ptr_array_new();
    FM_EACH(const FmNode, name, names) {
        if (name->bound && g_str_equal(name->name, crash->variable))
            add(search, base, name->bound, NULL, 3);
    }
}

static bool is_advanced(const FmSite *site, const char *pointer)
{
    g_autoptr(GPtrArray) nodes = fm_node_find(site->function, FM_NODE_UNARY);
    g_ptr_array_extend_and_steal(nodes, fm_node_find(site->function, FM_NODE_BINARY));
    FM_EACH(const FmNode, node, nodes) {
        if (fm_site_operator_is(site, node, "++ +=") &&
            g_str_equal(fm_site_text(site, fm_node_child(node, 0)), pointer))
            return true;
    }
    return false;
}

static void search_pointer(Search *search, const FmNode *pointer);

static void search_sum(Search *search, const FmNode *base, const FmNode *offset)
{
    const FmSite *site = search->site;
    if (!fm_site_is_pure(site, offset))
        return;
    const char *text = offset->kind == FM_NODE_MEMBER ? sibling(site, offset, offset->name)
                                                      : fm_site_operand(site, offset);
    search->offset =
        search->offset ? fm_site_printf(site, "(%s + %s)", text, search->offset) : text;
    search_pointer(search, base);
}

static void search_variable(Search *search, const FmNode *pointer)
{
    const FmSite *site = search->site;
    const char *name = fm_site_text(site, pointer);
    const FmNode *value = fm_site_value_of(site, name, pointer->start);
    bool advanced = is_advanced(site, name);
    if (value && !advanced && add_allocation(search, pointer, site, value, 0))
        return;
    if (value && value->kind != FM_NODE_CALL && (!advanced || value->kind != FM_NODE_BINARY)) {
        if (advanced)
            search->offset =
                fm_site_printf(site, "(size_t)(%s - %s)", name, fm_site_operand(site, value));
        search_pointer(search, value);
    } else if (!advanced) {
        if (pointer->home == FM_HOME_PARAMETER)
            add_parameters(search, pointer);
        add_fields(search, pointer);
        add_from_sanitizer(search, pointer);
    }
}

static void search_pointer(Search *search, const FmNode *pointer)
{
    const FmSite *site = search->site;
    pointer = fm_node_uncast(pointer);
    const FmNode *first = fm_node_child(pointer, 0), *second = fm_node_child(pointer, 1);
    if (pointer->value == FM_HOLDS_ARRAY && pointer->kind != FM_NODE_STRING) {
        add_array(search, pointer);
    } else if (pointer->kind == FM_NODE_NAME || pointer->kind == FM_NODE_MEMBER) {
        search_variable(search, pointer);
    } else if (pointer->kind == FM_NODE_BINARY && second && fm_node_is_integer(second)) {
        /* A macro hides its operator, which is hardly ever a minus. */
        if (!fm_site_operator_is(site, pointer, "- -= +="))
            search_sum(search, first, second);
    } else if (fm_site_operator_is(site, pointer, "++")) {
        search_pointer(search, first);
    } else if (fm_site_operator_is(site, pointer, "&")) {
        if (first->kind == FM_NODE_SUBSCRIPT && first->children->len == 2)
            search_sum(search, fm_node_child(first, 0), fm_node_child(first, 1));
        else
            add_array(search, first);
    }
}

static int compare_doubt(const void *one, const void *other)
{
    return (*(FmCapacity *const *)one)->doubt - (*(FmCapacity *const *)other)->doubt;
}

GPtrArray *fm_capacity_find(FmRepair *repair, const FmSite *site, const FmNode *pointer)
{
    Search search = {repair, site, NULL, g_ptr_array_new_with_free_func(g_free)};
    search_pointer(&search, pointer);
    g_ptr_array_sort(search.capacities, compare_doubt);
    return search.capacities;
}

bool fm_capacity_is_terminated(const FmSite *site, const FmNode *access, const FmNode *buffer,
                               const char *index)
{
    g_autoptr(GPtrArray) subscripts = fm_node_find(site->function, FM_NODE_SUBSCRIPT);
    FM_EACH(const FmNode, later, subscripts) {
        const FmNode *assignment = later->parent;
        if (later->start > access->end && later->children->len == 2 &&
            fm_site_operator_is(site, assignment, "=") && fm_node_child(assignment, 0) == later &&
            fm_node_child(assignment, 1)->is_constant &&
            fm_site_mentions(site, buffer, fm_site_text(site, fm_node_child(later, 0))) &&
            (fm_site_mentions(site, fm_node_child(later, 1), index) ||
             g_str_equal(fm_site_text(site, fm_node_child(later, 1)), index)))
            return true;
    }
    return false;
}
