/* Changes XML an element, attribute or declaration at a time, so that most results still parse. */
#include <stdio.h>
#include <string.h>

#include "mutators/kinds.h"

#define ELEMENT_LIMIT 128
#define DEPTH_LIMIT 64

typedef struct {
    FmSpan whole;
    FmSpan content; /* empty, and at the end, for <a/> */
    size_t name_end;
} Element;

typedef struct {
    Element elements[ELEMENT_LIMIT]; /* in the order of their start tags: the root is first */
    size_t count;
    size_t doctype; /* where "<!DOCTYPE" is, or SIZE_MAX */
} Document;

static const char *const contents[] = {
    "<a/>",
    "<b c='d'>e</b>",
    "<p:a xmlns:p='u' p:b='c'/>",
    "<![CDATA[a]]b]]>",
    "<!--a-b-->",
    "<?t d?>",
    "&amp;",
    "&lt;",
    "&quot;",
    "&#65;",
    "&#xE9;",
    "&#x20AC;",
    "&#x10FFFF;",
    "&e;",
    "&x;",
    "\r\n",
    "]]",
    "\xc3\xa9",
    "\xe2\x82\xac",
    "\xf0\x9f\x98\x80",
    "<\xc3\xa9\xe4\xb8\x80/>",
};

static const char *const attributes[] = {
    " b='c'",
    " c=\"\"",
    " d=' a  b\t\r\n'",
    " e='&amp;&#32;&#x100;'",
    " f='&e;'",
    " xmlns='u'",
    " xmlns=''",
    " xmlns:p='u'",
    " xmlns:q='u' q:b='c'",
    " p:b='c'",
    " xml:lang='en'",
    " xml:space='preserve'",
    " xmlns:xml='http://www.w3.org/XML/1998/namespace'",
    " \xc3\xa9='a'",
};

static const char *const declarations[] = {
    "<!ENTITY e 'v'>",
    "<!ENTITY e '<a b=\"c\">&#38;amp;</a>'>",
    "<!ENTITY e '&e;'>",
    "<!ENTITY x SYSTEM 's'>",
    "<!ENTITY x PUBLIC 'p' 's' NDATA n>",
    "<!NOTATION n PUBLIC 'p'>",
    "<!NOTATION n SYSTEM 's'>",
    "<!ENTITY % p '<!ENTITY e \"w\">'>%p;",
    "<!ENTITY % q SYSTEM 's'>%q;",
    "%p;",
    "<!ELEMENT a (#PCDATA|b|c)*>",
    "<!ELEMENT b ((a,c?)+|d*)>",
    "<!ELEMENT c EMPTY>",
    "<!ELEMENT d ANY>",
    "<!ATTLIST a b CDATA 'c' d NMTOKENS #IMPLIED>",
    "<!ATTLIST a i ID #REQUIRED>",
    "<!ATTLIST a xmlns:p CDATA #FIXED 'u' p:b (c|d) 'c'>",
    "<!ATTLIST b n NOTATION (n|m) '&e;'>",
    "<![INCLUDE[<!ENTITY i 'v'>]]>",
    "<![IGNORE[<![a]]>]]>",
    "<!--a-->",
    "<?t d?>",
};

static const char *const prologues[] = {
    "<?xml version='1.0'?>",
    "<?xml version='1.1' encoding='UTF-8' standalone='yes'?>",
    "<?xml version='1.0' encoding='ISO-8859-1' standalone='no'?>",
    "<?xml version='1.0' encoding='US-ASCII'?>",
    "<?xml version='1.0' encoding='UTF-16'?>",
    "<?xml version='1.0' encoding='x-other'?>",
    "\xef\xbb\xbf",
};

/* Just past the first of `stops` outside quotes. */
static size_t past_markup(const FmMutant *mutant, size_t at, const char stops[static 2])
{
    for (uint8_t quote = 0; at < mutant->size; at++) {
        uint8_t byte = mutant->data[at];
        if (quote)
            quote = byte == quote ? 0 : quote;
        else if (byte == '"' || byte == '\'')
            quote = byte;
        else if (byte == (uint8_t)stops[0] || byte == (uint8_t)stops[1])
            return at + 1;
    }
    return mutant->size;
}

static size_t past_name(const FmMutant *mutant, size_t at)
{
    while (at < mutant->size && mutant->data[at] > ' ' && mutant->data[at] != '/' &&
           mutant->data[at] != '>')
        at++;
    return at;
}

/* Just past a comment, section, instruction or declaration that starts at `at`. */
static size_t past_other(const FmMutant *mutant, size_t at)
{
    const char *end = fm_mutant_has(mutant, at, "<?")     ? "?>"
                      : fm_mutant_has(mutant, at, "<!--") ? "-->"
                      : fm_mutant_has(mutant, at, "<![")  ? "]]>"
                                                          : NULL;
    if (!end)
        return past_markup(mutant, at, ">[");
    return fm_least(fm_mutant_find(mutant, at + 2, end) + strlen(end), mutant->size);
}

static void scan(const FmMutant *mutant, Document *document)
{
    Element *open[DEPTH_LIMIT];
    size_t depth = 0;
    document->count = 0;
    document->doctype = SIZE_MAX;
    for (size_t at = 0, end = 0; (at = fm_mutant_find(mutant, end, "<")) < mutant->size;) {
        if (fm_mutant_has(mutant, at, "<!") || fm_mutant_has(mutant, at, "<?")) {
            if (fm_mutant_has(mutant, at, "<!DOCTYPE"))
                document->doctype = fm_least(document->doctype, at);
            end = past_other(mutant, at);
            continue;
        }
        end = past_markup(mutant, at, ">>");
        if (fm_mutant_has(mutant, at, "</")) {
            if (depth > 0) {
                open[--depth]->content.end = at;
                open[depth]->whole.end = end;
            }
        } else if (document->count == ELEMENT_LIMIT || depth == DEPTH_LIMIT) {
            return;
        } else {
            Element *element = &document->elements[document->count++];
            *element = (Element){{at, end}, fm_span_at(end), past_name(mutant, at)};
            if (!fm_mutant_has(mutant, end - 2, "/>"))
                open[depth++] = element;
        }
    }
}

static bool is_empty_tag(const FmMutant *mutant, const Element *element)
{
    return element->content.end == element->whole.end &&
           fm_mutant_has(mutant, element->whole.end - 2, "/>");
}

static bool add_content(FmMutant *mutant, const Element *element, const char *content)
{
    if (is_empty_tag(mutant, element)) {
        char opening[128];
        snprintf(opening, sizeof opening, "<a>%s", content);
        return fm_mutant_wrap(mutant, element->whole, opening, "</a>");
    }
    size_t at = fm_mutant_one_in(mutant, 2) ? element->content.start : element->content.end;
    return fm_mutant_put(mutant, fm_span_at(at), content);
}

/* Finds or makes the internal subset, before `root`, and says where declarations go in it. */
static bool open_subset(FmMutant *mutant, size_t doctype, size_t root, size_t *inside)
{
    if (doctype > root) {
        *inside = root + strlen("<!DOCTYPE a [");
        return fm_mutant_put(mutant, fm_span_at(root), "<!DOCTYPE a []>");
    }
    *inside = past_markup(mutant, doctype, ">[");
    return mutant->data[*inside - 1] == '[' || fm_mutant_put(mutant, fm_span_at(*inside - 1), "[]");
}

static bool add_declaration(FmMutant *mutant, const Document *document, size_t root)
{
    size_t inside = 0;
    return open_subset(mutant, document->doctype, root, &inside) &&
           fm_mutant_put(mutant, fm_span_at(inside), FM_PICK(mutant, declarations));
}

static bool set_prologue(FmMutant *mutant)
{
    size_t end = fm_mutant_has(mutant, 0, "<?xml") ? past_other(mutant, 0) : 0;
    return fm_mutant_put(mutant, (FmSpan){0, end}, FM_PICK(mutant, prologues));
}

/* Parsers have a second tokeniser for UTF-16, which no change of single bytes reaches. */
static bool widen(FmMutant *mutant)
{
    size_t size = mutant->size;
    size_t mark = fm_mutant_below(mutant, 2);
    bool big_endian = fm_mutant_one_in(mutant, 2);
    if (memchr(mutant->data, 0, size) ||
        !fm_mutant_resize(mutant, fm_span_at(size), size + 2 * mark))
        return false;
    for (size_t i = size; i-- > 0;)
        fm_integer_store(mutant->data + 2 * (i + mark), 2, big_endian, mutant->data[i]);
    if (mark)
        fm_integer_store(mutant->data, 2, big_endian, 0xfeff);
    return true;
}

typedef struct {
    const char *sign; /* what sets a parameter entity apart in its declaration */
    const char *reference;
    const char *value;
} EntityKind;

static const EntityKind general = {"", "&", "v"};
static const EntityKind parameter = {"% ", "&#37;", "<!--v-->"};

/* Writes entities that each refer to the next, the last one plain, and fills up with blanks. */
static void write_chain(uint8_t *out, size_t room, size_t width, const EntityKind *kind)
{
    char line[256];
    memset(out, ' ', room);
    for (size_t used = 0, number = 0;; number++) {
        int length = snprintf(line, sizeof line, "<!ENTITY %sc%zx '", kind->sign, number);
        bool last = room - used < 64 + 16 * width;
        for (size_t i = 0; !last && i < width; i++)
            length += snprintf(line + length, sizeof line - length, "%sc%zx;", kind->reference,
                               number + 1);
        length += snprintf(line + length, sizeof line - length, "%s'>", last ? kind->value : "");
        memcpy(out + used, line, length);
        used += length;
        if (last)
            return;
    }
}

bool fm_grow_by_entities(FmMutant *mutant, size_t room, size_t width)
{
    enum {
        FRAME = 40, /* for the reference and the document type */
        LEAST = 64
    };
    Document document;
    scan(mutant, &document);
    if (document.count == 0 || room < FRAME + LEAST)
        return false;
    const Element *root = &document.elements[0];
    size_t use = fm_mutant_below(mutant, 4);
    if (use == 1)
        fm_mutant_put(mutant, fm_span_at(root->name_end), " c0='&c0;'");
    else if (use > 1)
        add_content(mutant, root, "&c0;");

    size_t inside = 0;
    if (!open_subset(mutant, document.doctype, root->whole.start, &inside) ||
        !fm_mutant_put(mutant, fm_span_at(inside), use == 0 ? "%c0;" : "") ||
        !fm_mutant_resize(mutant, fm_span_at(inside), room - FRAME))
        return false;
    write_chain(mutant->data + inside, room - FRAME, width, use == 0 ? &parameter : &general);
    return true;
}

bool fm_xml_find_nesting(FmMutant *mutant, FmSpan *outer, FmSpan *inner)
{
    Document document;
    scan(mutant, &document);
    if (document.count == 0)
        return false;
    size_t index = fm_mutant_below(mutant, document.count);
    const Element *element = &document.elements[index];
    bool has_child = index + 1 < document.count && element[1].whole.end <= element->content.end;
    *outer = element->whole;
    *inner = has_child ? element[1].whole : element->content;
    return inner->end < outer->end;
}

bool fm_mutate_xml(FmMutant *mutant)
{
    Document document;
    scan(mutant, &document);
    if (document.count == 0)
        return fm_mutant_put(mutant, fm_span_at(mutant->size), "<a>b</a>");
    const Element *element = &document.elements[fm_mutant_below(mutant, document.count)];
    const Element *other = &document.elements[fm_mutant_below(mutant, document.count)];
    bool is_root = element == document.elements;
    switch (fm_mutant_below(mutant, 16)) {
    case 0:
        return fm_mutant_copy(mutant, other->whole, element->whole);
    case 1:
        return !is_root && fm_mutant_repeat(mutant, element->whole, fm_mutant_length(mutant, 4));
    case 2:
        return fm_mutant_resize(mutant, is_root ? element->content : element->whole, 0);
    case 3:
        return fm_mutant_wrap(mutant, element->whole, "<p:w xmlns:p='u'>", "</p:w>");
    case 4:
        return set_prologue(mutant);
    case 5:
        return widen(mutant);
    case 6: /* Few enough levels for any parser to expand quickly. */
        return fm_grow_by_entities(
            mutant, fm_least(140 + fm_mutant_below(mutant, 120), mutant->limit - mutant->size),
            fm_mutant_length(mutant, 4));
    case 7:
    case 8:
    case 9:
        return add_declaration(mutant, &document, document.elements[0].whole.start);
    case 10:
    case 11:
    case 12:
        return fm_mutant_put(mutant, fm_span_at(element->name_end), FM_PICK(mutant, attributes));
    default:
        return add_content(mutant, element, FM_PICK(mutant, contents));
    }
}
