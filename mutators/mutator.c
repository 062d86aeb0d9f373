/* Chooses, for each mutation, between the engine and the mutators that fit the input. */
#include "mutators/mutator.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mutators/calls.h"
#include "mutators/kinds.h"

#define SNIFF_SIZE 64
/* Where the weights of the mutators that fit come to less, the engine gets the rest too. */
#define FULL_WEIGHT 24
/* libFuzzer would otherwise give half of all mutations to a custom cross-over. */
#define CROSS_ONE_IN 8
#define TRAILER_ONE_IN 3
#define REMEMBERED_TRAILERS 64

/* What is known of an input, as bits. */
typedef enum {
    SHAPE_ANY = 1 << 0,
    SHAPE_JSON = 1 << 1,
    SHAPE_XML = 1 << 2,
    SHAPE_REGEX = 1 << 3,
    SHAPE_BINARY = 1 << 4,
    SHAPE_PNG = 1 << 5,
    SHAPE_WITH_TOKENS = 1 << 6,
    SHAPE_WITH_OTHER = 1 << 7,
    SHAPE_TEXT = 1 << 8, /* of no format that has a mutator of its own */
} Shape;

typedef struct {
    bool (*mutate)(FmMutant *mutant);
    Shape needs;
    unsigned weight;
} Kind;

static const char *const names[] = {FM_MUTATOR_NAMES};

/* In the order of the names. */
static const Kind kinds[] = {
    {fm_mutate_json, SHAPE_JSON, 16},         {fm_mutate_xml, SHAPE_XML, 16},
    {fm_mutate_regex, SHAPE_REGEX, 16},       {fm_mutate_binary, SHAPE_BINARY, 12},
    {fm_mutate_png, SHAPE_PNG, 32},           {fm_mutate_checksum, SHAPE_BINARY, 4},
    {fm_mutate_tokens, SHAPE_WITH_TOKENS, 8}, {fm_mutate_splice, SHAPE_WITH_OTHER, 8},
    {fm_mutate_growth, SHAPE_ANY, 1},         {fm_mutate_numbers, SHAPE_TEXT, 10},
};
_Static_assert(FM_COUNT(kinds) == FM_COUNT(names), "each mutator has a name");

struct FmMutator {
    bool enabled[FM_COUNT(kinds)];
    uint64_t counts[FM_COUNT(kinds)];
    char *counts_file;
    FmTokenList tokens;
    Shape format; /* what the project reads, where that is one of the text formats above */
    /* Of recent inputs. A harness whose corpus has none never gets one. */
    FmCallsTrailer trailers[REMEMBERED_TRAILERS];
    size_t trailer_count;
};

static bool is_listed(const char *list, const char *name)
{
    for (size_t length = 0; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

FmMutator *fm_mutator_new(const char *wanted, const char *dictionary_file, const char *counts_file)
{
    if (wanted && is_listed(wanted, "none"))
        return NULL;
    FmMutator *mutator = calloc(1, sizeof *mutator);
    if (!mutator)
        return NULL;
    for (size_t i = 0; i < FM_COUNT(kinds); i++)
        mutator->enabled[i] = !wanted || !*wanted || is_listed(wanted, names[i]);
    mutator->counts_file = counts_file ? strdup(counts_file) : NULL;
    mutator->tokens = fm_token_list_read(dictionary_file);

    /* Nothing in an input shows that it is a regular expression, so asking for it is enough. */
    const char *format = mutator->tokens.format;
    if (strcmp(format, "json") == 0)
        mutator->format = SHAPE_JSON;
    else if (is_listed("xml,html", format))
        mutator->format = SHAPE_XML;
    else if (strcmp(format, "regex") == 0 || (!*format && wanted && is_listed(wanted, "regex")))
        mutator->format = SHAPE_REGEX;
    return mutator;
}

FmMutator *fm_mutator_open(void)
{
    return fm_mutator_new(getenv(FM_MUTATORS_VARIABLE), getenv(FM_MUTATOR_DICTIONARY_VARIABLE),
                          getenv(FM_MUTATOR_COUNTS_VARIABLE));
}

void fm_mutator_free(FmMutator *mutator)
{
    if (!mutator)
        return;
    fm_token_list_clear(&mutator->tokens);
    free(mutator->counts_file);
    free(mutator);
}

static Shape shape_of_content(const FmMutator *mutator, const FmMutant *mutant)
{
    if (fm_mutant_has(mutant, 0, FM_PNG_SIGNATURE))
        return SHAPE_PNG;
    if (mutator->format)
        return mutator->format;
    size_t sniffed = fm_least(mutant->size, SNIFF_SIZE);
    size_t controls = 0;
    for (size_t i = 0; i < sniffed; i++)
        controls += mutant->data[i] < ' ' && !isspace(mutant->data[i]);
    if (controls * 16 > sniffed)
        return SHAPE_BINARY;
    if (fm_mutant_has(mutant, 0, "<"))
        return SHAPE_XML;
    return fm_mutant_has(mutant, 0, "{") || fm_mutant_has(mutant, 0, "[") ? SHAPE_JSON : SHAPE_TEXT;
}

static void count(FmMutator *mutator, size_t kind)
{
    uint64_t calls = ++mutator->counts[kind];
    if (!mutator->counts_file || (calls & (calls - 1)) != 0)
        return;
    int file = open(mutator->counts_file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (file >= 0) {
        dprintf(file, "%s %llu\n", names[kind], (unsigned long long)calls);
        close(file);
    }
}

/* Applies one of the mutators that need no more than `shape`, or none. */
static bool apply_one(FmMutator *mutator, FmMutant *mutant, Shape shape, unsigned least_weight)
{
    unsigned weights[FM_COUNT(kinds)];
    unsigned total = 0;
    for (size_t i = 0; i < FM_COUNT(kinds); i++) {
        weights[i] = mutator->enabled[i] && (kinds[i].needs & shape) ? kinds[i].weight : 0;
        total += weights[i];
    }
    size_t roll = fm_mutant_below(mutant, total > least_weight ? total : least_weight);
    for (size_t i = 0; i < FM_COUNT(kinds); roll -= weights[i++]) {
        if (roll >= weights[i])
            continue;
        bool changed = kinds[i].mutate(mutant) && mutant->size > 0;
        if (changed)
            count(mutator, i);
        return changed;
    }
    return false;
}

static bool mutate(FmMutator *mutator, FmMutant *mutant)
{
    Shape shape = SHAPE_ANY | shape_of_content(mutator, mutant) |
                  (mutant->tokens->count > 0 ? SHAPE_WITH_TOKENS : 0) |
                  (mutant->other.size > 0 ? SHAPE_WITH_OTHER : 0);
    return apply_one(mutator, mutant, shape, FULL_WEIGHT);
}

/* Takes the trailer off, so that the data is mutated alone. Returns whether it mutated the trailer
 * instead. */
static bool detach_trailer(FmMutator *mutator, FmMutant *mutant, FmCallsTrailer *trailer)
{
    fm_calls_detach(mutant, trailer);
    size_t known = fm_least(mutator->trailer_count, REMEMBERED_TRAILERS);
    if (trailer->size > 0 && (known == 0 || fm_mutant_one_in(mutant, 4)))
        mutator->trailers[mutator->trailer_count++ % REMEMBERED_TRAILERS] = *trailer;
    if (known == 0 ||
        !fm_mutant_one_in(mutant, trailer->size > 0 ? TRAILER_ONE_IN : 3 * TRAILER_ONE_IN))
        return false;
    fm_calls_mutate(mutant, trailer, &mutator->trailers[fm_mutant_below(mutant, known)]);
    return true;
}

size_t fm_mutator_mutate(FmMutator *mutator, uint8_t *data, size_t size, size_t limit,
                         unsigned seed, FmEngineMutation engine)
{
    FmMutant mutant = {data, fm_least(size, limit), limit,
                       seed, &mutator->tokens,      .engine = engine};
    FmCallsTrailer trailer;
    if (!detach_trailer(mutator, &mutant, &trailer) &&
        !((!engine || fm_mutant_one_in(&mutant, 2)) && mutate(mutator, &mutant))) {
        if (!engine)
            return 0;
        mutant.size = engine(data, mutant.size, limit);
    }
    fm_calls_attach(&mutant, &trailer);
    return mutant.size;
}

size_t fm_mutator_mix(FmMutator *mutator, uint8_t *data, size_t size, size_t limit,
                      const uint8_t *other, size_t other_size, unsigned seed)
{
    FmMutant mutant = {data, size, limit, seed, &mutator->tokens, {other, other_size}};
    FmCallsTrailer trailer;
    bool changed = detach_trailer(mutator, &mutant, &trailer);
    for (size_t left = changed ? 0 : fm_mutant_length(&mutant, 4); left > 0; left--)
        changed |= mutate(mutator, &mutant);
    fm_calls_attach(&mutant, &trailer);
    return changed ? mutant.size : 0;
}

size_t fm_mutator_cross(FmMutator *mutator, const uint8_t *first, size_t first_size,
                        const uint8_t *second, size_t second_size, uint8_t *out, size_t limit,
                        unsigned seed)
{
    FmMutant mutant = {out, first_size, limit, seed, &mutator->tokens, {second, second_size}};
    if (first_size == 0 || first_size > limit || second_size == 0 ||
        !fm_mutant_one_in(&mutant, CROSS_ONE_IN))
        return 0;
    memcpy(out, first, first_size);
    return apply_one(mutator, &mutant, SHAPE_WITH_OTHER, 0) ? mutant.size : 0;
}
