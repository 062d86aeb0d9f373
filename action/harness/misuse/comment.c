/* What a function's comment says against the harness: only a condition on an argument counts. */
#include "harness/misuse/suspect.h"

#include "base/scan.h"

static bool has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

GPtrArray *fm_suspect_conditions(const FmCallable *callable)
{
    GPtrArray *conditions = fm_strings_new();
    const char *comment =
        callable && callable->function->comment ? callable->function->comment : "";
    g_auto(GStrv) words = g_regex_split_simple(
        "(?:\\s|/\\*+[!<]?|\\*+/|//+[!<]?|(?<=\\s)\\*+(?=\\s))+", comment, G_REGEX_RAW, 0);
    g_autofree char *text = g_strjoinv(" ", words);
    g_auto(GStrv) sentences = g_regex_split_simple(
        "(?<=[.!]) | (?=[@\\\\](?:param|return|pre|note|warning))", text, G_REGEX_RAW, 0);
    for (char **sentence = sentences; *sentence; sentence++) {
        /* The sentences after "@param size" are still about `size`. */
        const char *last = conditions->len ? conditions->pdata[conditions->len - 1] : NULL;
        bool goes_on = sentence > sentences && has("^[@\\\\]param", sentence[-1]) &&
                       !has("^[@\\\\]", *sentence) && g_strcmp0(last, sentence[-1]) != 0;
        if (has("\\b(must|shall|should|ha(s|ve) "
                "to|needs?|require[sd]?|assume[sd]?|undefined|trusted|"
                "no \\w+ check\\w*)\\b",
                *sentence))
            g_ptr_array_add(conditions, g_strstrip(g_strconcat(goes_on ? sentence[-1] : "", " ",
                                                               *sentence, NULL)));
    }
    return conditions;
}

/* Whether a condition about a parameter is one that the harness's choice for it may have broken. */
static bool is_at_stake(const FmSuspect *suspect, const FmCallable *callable, const FmOp *op,
                        guint position, const char *condition)
{
    FmArgKind kind = callable->args[position].kind;
    const FmValue *value = position < op->arguments->len ? op->arguments->pdata[position] : NULL;
    if (kind < FM_ARG_BYTES || kind > FM_ARG_END)
        return value &&
               (value->witness == FM_WITNESS_GUESS || value->form == FM_FORM_SPACE ||
                (kind == FM_ARG_OBJECT && op->phase == FM_PHASE_BLOCK &&
                 fm_suspect_is_refusal(suspect))) &&
               (value->form != FM_FORM_NULL || fm_suspect_is_refusal(suspect));
    /* Of the input, the harness chose its length, what follows it, and to pass it unchecked. */
    return has("\\btrusted|\\b(be|is|are) (an? )?(valid|well.formed)\\b(?! "
               "(pointer|address|memory|buffer))|validated",
               condition) ||
           (fm_suspect_reads_past_input(suspect) &&
            has("terminat|\\bnul\\b|'\\\\0'|padd|at least|multiple of|past|beyond", condition));
}

FmMisuse fm_suspect_comment(const FmSuspect *suspect)
{
    FM_EACH(const FmOp, op, suspect->earlier) {
        const FmCallable *callable = fm_catalog_find(suspect->catalog, op->signature);
        if (!callable || op->kind != FM_OP_CALL ||
            (!(suspect->at.op && op->id == suspect->at.op->id) && op->phase != FM_PHASE_FEED))
            continue;
        g_autoptr(GPtrArray) conditions = fm_suspect_conditions(callable);
        FM_EACH(const char, condition, conditions) {
            for (guint i = 0; i < callable->function->parameters->len; i++) {
                const FmParameter *parameter = callable->function->parameters->pdata[i];
                bool is_named =
                    (*parameter->name && fm_scan_mentions(condition, parameter->name)) ||
                    ((int)i == callable->input &&
                     has("\\b(input|buffer|string|text)\\b", condition));
                if (is_named && is_at_stake(suspect, callable, op, i, condition))
                    return (FmMisuse){FM_CALLS_GUESSED,
                                      "The function's comment sets a condition on "
                                      "an argument that the harness chose."};
            }
        }
    }
    return (FmMisuse){0};
}
