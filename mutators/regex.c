/* Changes a regular expression an atom at a time, keeping classes and groups whole. */
#include "mutators/kinds.h"

static const char *const atoms[] = {
    ".",        "a",     "\\d",      "\\W",          "\\s",         "\\b",    "\\B",
    "^",        "$",     "\\A",      "\\z",          "\\G",         "\\K",    "\\R",
    "\\X",      "\\1",   "\\2",      "\\k<n>",       "\\g<n>",      "\\g<1>", "(?1)",
    "(?i)",     "(?x)",  "[a-z]",    "[^\\n]",       "[[:upper:]]", "\\p{L}", "\\P{Lu}",
    "\\x{100}", "\\xff", "\xc3\x9f", "\xe2\x84\xaa", "()",          "|",
};

static const char *const quantifiers[] = {
    "*",   "+",   "?",    "*?",   "+?",    "??",     "*+",    "++",    "?+",
    "{0}", "{2}", "{2,}", "{,2}", "{0,1}", "{1,3}?", "{3,1}", "{255}", "\\{1,2\\}",
};

static const char *const groups[] = {
    "(",     "(",    "(?:",  "(?=", "(?!", "(?<=",  "(?<!", "(?>",
    "(?<n>", "(?i:", "(?m:", "(?~", "(?|", "(?(1)", "(a|",  "(|",
};

static const char *const class_parts[] = {
    "^",
    "a-z",
    "0-9",
    "\\w",
    "\\S",
    "-",
    "\\]",
    "[:alpha:]",
    "[:^space:]",
    "&&[^a]",
    "[a-c]",
    "\\x00-\\xff",
    "\\x{80}-\\x{10ffff}",
    "\\p{Greek}",
    "\xc3\xa0-\xc3\xbf",
};

/* Each makes a backtracking matcher try many ways to split the same text. */
static const char *const ambiguous_endings[] = {"+)+", "*)*", "|.)*", "?){8}", "+)+\\1", "*?)+$"};

static size_t past_class(const FmMutant *mutant, size_t at)
{
    at += fm_mutant_has(mutant, at, "[^") ? 3 : 2;
    while (at < mutant->size && mutant->data[at] != ']') {
        if (fm_mutant_has(mutant, at, "[:"))
            at = fm_mutant_find(mutant, at, "]");
        else if (mutant->data[at] == '\\')
            at++;
        at++;
    }
    return at + 1;
}

/* Just past an escape, a class, a count or a character. */
static size_t past_piece(const FmMutant *mutant, size_t at)
{
    size_t end = at + 1;
    if (mutant->data[at] == '[')
        end = past_class(mutant, at);
    else if (mutant->data[at] == '{')
        end = fm_mutant_find(mutant, at, "}") + 1;
    else if (mutant->data[at] == '\\')
        end = fm_mutant_has(mutant, at + 2, "{") ? fm_mutant_find(mutant, at, "}") + 1 : at + 2;
    while (end < mutant->size && (mutant->data[end] & 0xc0) == 0x80)
        end++;
    return fm_least(end, mutant->size);
}

/* The piece at a random place, or the whole group that it opens. */
static FmSpan pick_atom(FmMutant *mutant)
{
    size_t place = fm_mutant_below(mutant, mutant->size);
    FmSpan atom = {0, 0};
    while (atom.end <= place && atom.end < mutant->size)
        atom = (FmSpan){atom.end, past_piece(mutant, atom.end)};
    if (fm_mutant_has(mutant, atom.start, ")"))
        return fm_span_at(atom.start);
    for (int depth = fm_mutant_has(mutant, atom.start, "(");
         depth > 0 && atom.end < mutant->size;) {
        depth += (mutant->data[atom.end] == '(') - (mutant->data[atom.end] == ')');
        atom.end = past_piece(mutant, atom.end);
    }
    return atom;
}

static bool change_class(FmMutant *mutant, FmSpan atom)
{
    if (fm_mutant_has(mutant, atom.start, "["))
        return fm_mutant_put(mutant, fm_span_at(atom.start + 1), FM_PICK(mutant, class_parts));
    return fm_span_size(atom) > 0 && fm_mutant_wrap(mutant, atom, "[", "]");
}

bool fm_mutate_regex(FmMutant *mutant)
{
    FmSpan atom = pick_atom(mutant);
    if (fm_mutant_one_in(mutant, 64))
        return fm_mutant_wrap(mutant, atom, "(", FM_PICK(mutant, ambiguous_endings));
    switch (fm_mutant_below(mutant, 10)) {
    case 0:
        return fm_mutant_put(mutant, atom, FM_PICK(mutant, atoms));
    case 1:
        return fm_mutant_copy(mutant, pick_atom(mutant), fm_span_at(atom.end));
    case 2:
        return fm_mutant_resize(mutant, atom, 0);
    case 3:
        return change_class(mutant, atom);
    case 4:
    case 5:
        return fm_mutant_put(mutant, fm_span_at(atom.end), FM_PICK(mutant, quantifiers));
    case 6:
    case 7:
        return fm_mutant_wrap(mutant, atom, FM_PICK(mutant, groups), ")");
    default:
        return fm_mutant_put(mutant, fm_span_at(atom.start), FM_PICK(mutant, atoms));
    }
}
