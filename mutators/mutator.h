/*
 * Mutations that know the structure of an input, for both engines. Uses libc only.
 *
 * AFL++ loads libexec/libfuzzmend-mutator.so through AFL_CUSTOM_MUTATOR_LIBRARY. libFuzzer targets
 * link libexec/libfuzzmend-mutator.a and call the functions below. Both read the same variables.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Names of mutators with commas between, or "none". Unset or empty for all that fit each input. */
#define FM_MUTATORS_VARIABLE "FUZZMEND_MUTATORS"

/* A file that fm_dictionary_print wrote. It gives the tokens, and names the project's format. */
#define FM_MUTATOR_DICTIONARY_VARIABLE "FUZZMEND_DICTIONARY"

/* A file that gets a line "NAME COUNT" at each mutator's 1st, 2nd, 4th, 8th... mutation. */
#define FM_MUTATOR_COUNTS_VARIABLE "FUZZMEND_MUTATOR_COUNTS"

#define FM_MUTATOR_NAMES \
    "json", "xml", "regex", "binary", "png", "checksum", "tokens", "splice", "growth", "numbers"

/* Starts the line of a dictionary that names the format. */
#define FM_MUTATOR_FORMAT_LINE "# format: "

typedef struct FmMutator FmMutator;

/* The engine's own mutation, such as LLVMFuzzerMutate. */
typedef size_t (*FmEngineMutation)(uint8_t *data, size_t size, size_t limit);

/* Configured from the environment. NULL where no mutator is wanted. For one thread. */
FmMutator *fm_mutator_open(void);

/* The same from arguments, which stand for the three variables and may be NULL. */
FmMutator *fm_mutator_new(const char *wanted, const char *dictionary_file, const char *counts_file);
void fm_mutator_free(FmMutator *mutator);

/*
 * Changes `data`, which has room for `limit` bytes, and returns its new size. About half of the
 * calls go to `engine`. Where that is NULL, every call is ours, and 0 means that nothing fitted.
 */
size_t fm_mutator_mutate(FmMutator *mutator, uint8_t *data, size_t size, size_t limit,
                         unsigned seed, FmEngineMutation engine);

/* For an engine that takes its own turns: a few of our mutations, which may splice from `other`. */
size_t fm_mutator_mix(FmMutator *mutator, uint8_t *data, size_t size, size_t limit,
                      const uint8_t *other, size_t other_size, unsigned seed);

/* Writes to `out` a mix of regions of two inputs. Returns its size, or 0 for none. */
size_t fm_mutator_cross(FmMutator *mutator, const uint8_t *first, size_t first_size,
                        const uint8_t *second, size_t second_size, uint8_t *out, size_t limit,
                        unsigned seed);

/*
 * Nests, chains or repeats a part of `data` until it nearly fills `limit`, which is what exhausts
 * a stack or overflows a counter. Returns the new size, or 0 where nothing fitted.
 */
size_t fm_mutator_inflate(uint8_t *data, size_t size, size_t limit, unsigned seed);
