/*
 * AFL++'s interface to the mutators. It gives a custom mutator as many turns as its own havoc
 * stage, and skips a turn for which we return a size of 0.
 */
#include <stdlib.h>
#include <string.h>

#include "mutators/mutator.h"

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    FmMutator *mutator;
    unsigned seed;
    uint8_t *buffer;
    size_t room;
} State;

EXPORTED void *afl_custom_init(void *afl, unsigned seed);
EXPORTED size_t afl_custom_fuzz(void *data, uint8_t *input, size_t size, uint8_t **out,
                                const uint8_t *other, size_t other_size, size_t limit);
EXPORTED void afl_custom_deinit(void *data);

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    State *state = calloc(1, sizeof *state);
    if (state)
        *state = (State){.mutator = fm_mutator_open(), .seed = seed};
    return state;
}

size_t afl_custom_fuzz(void *data, uint8_t *input, size_t size, uint8_t **out, const uint8_t *other,
                       size_t other_size, size_t limit)
{
    State *state = data;
    *out = input; /* AFL++ stops on NULL */
    if (!state->mutator || size > limit)
        return 0;
    if (state->room < limit) {
        free(state->buffer);
        state->buffer = malloc(limit);
        state->room = state->buffer ? limit : 0;
    }
    if (!state->buffer)
        return 0;
    *out = memcpy(state->buffer, input, size);
    return fm_mutator_mix(state->mutator, state->buffer, size, limit, other, other ? other_size : 0,
                          state->seed++);
}

void afl_custom_deinit(void *data)
{
    State *state = data;
    fm_mutator_free(state->mutator);
    free(state->buffer);
    free(state);
}
