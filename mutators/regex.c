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

static size_t past_class(const FmEdit *edit, size_t at)
{
    at += fm_edit_has(edit, at, "[^") ? 3 : 2;
    while (at < edit->size && edit->data[at] != ']') {
        if (fm_edit_has(edit, at, "[:"))
            at = fm_edit_find(edit, at, "]");
        else if (edit->data[at] == '\\')
            at++;
        at++;
    }
    return at + 1;
}

/* Just past an escape, a class, a count or a character. */
static size_t past_piece(const FmEdit *edit, size_t at)
{
    size_t end = at + 1;
    if (edit->data[at] == '[')
        end = past_class(edit, at);
    else if (edit->data[at] == '{')
        end = fm_edit_find(edit, at, "}") + 1;
    else if (edit->data[at] == '\\')
        end = fm_edit_has(edit, at + 2, "{") ? fm_edit_find(edit, at, "}") + 1 : at + 2;
    while (end < edit->size && (edit->data[end] & 0xc0) == 0x80)
        end++;
    return fm_least(end, edit->size);
}

/* The piece at a random place, or the whole group that it opens. */
static FmSpan pick_atom(FmEdit *edit)
{
    size_t place = fm_edit_below(edit, edit->size);
    FmSpan atom = {0, 0};
    while (atom.end <= place && atom.end < edit->size)
        atom = (FmSpan){atom.end, past_piece(edit, atom.end)};
    if (fm_edit_has(edit, atom.start, ")"))
        return fm_span_at(atom.start);
    for (int depth = fm_edit_has(edit, atom.start, "("); depth > 0 && atom.end < edit->size;) {
        depth += (edit->data[atom.end] == '(') - (edit->data[atom.end] == ')');
        atom.end = past_piece(edit, atom.end);
    }
    return atom;
}

static bool change_class(FmEdit *edit, FmSpan atom)
{
    if (fm_edit_has(edit, atom.start, "["))
        return fm_edit_put(edit, fm_span_at(atom.start + 1), FM_PICK(edit, class_parts));
    return fm_span_size(atom) > 0 && fm_edit_wrap(edit, atom, "[", "]");
}

bool fm_mutate_regex(FmEdit *edit)
{
    FmSpan atom = pick_atom(edit);
    if (fm_edit_one_in(edit, 64))
        return fm_edit_wrap(edit, atom, "(", FM_PICK(edit, ambiguous_endings));
    switch (fm_edit_below(edit, 10)) {
    case 0:
        return fm_edit_put(edit, atom, FM_PICK(edit, atoms));
    case 1:
        return fm_edit_copy(edit, pick_atom(edit), fm_span_at(atom.end));
    case 2:
        return fm_edit_resize(edit, atom, 0);
    case 3:
        return change_class(edit, atom);
    case 4:
    case 5:
        return fm_edit_put(edit, fm_span_at(atom.end), FM_PICK(edit, quantifiers));
    case 6:
    case 7:
        return fm_edit_wrap(edit, atom, FM_PICK(edit, groups), ")");
    default:
        return fm_edit_put(edit, fm_span_at(atom.start), FM_PICK(edit, atoms));
    }
}
