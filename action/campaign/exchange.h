/*
 * Passes data between harnesses: what one found, since harnesses of one project mostly read one
 * format, and what the project wrote, since its writers make the best seeds for its readers.
 * Any thread may call.
 */
#pragma once

#include "fuzz/corpus.h"
#include "record/harness.h"

typedef struct FmExchange FmExchange;

FmExchange *fm_exchange_new(void);
void fm_exchange_free(FmExchange *exchange);

/* Takes in `inputs` (GBytes) without their trailers. `finder`, which may be NULL, never gets them.
 */
void fm_exchange_give(FmExchange *exchange, const char *finder, const GPtrArray *inputs);

/*
 * The newest data that `harness` has not been offered, each under some trailers of `sample`, which
 * is of its corpus.
 */
GPtrArray *fm_exchange_offer(FmExchange *exchange, const FmHarness *harness,
                             const GPtrArray *sample);
