/* The mutators. Each `mutate` makes one change, and returns false where it found none to make. */
#pragma once

#include "mutators/mutant.h"

bool fm_mutate_json(FmMutant *mutant);
bool fm_mutate_xml(FmMutant *mutant);
bool fm_mutate_regex(FmMutant *mutant);
bool fm_mutate_binary(FmMutant *mutant);
bool fm_mutate_png(FmMutant *mutant);
bool fm_mutate_checksum(FmMutant *mutant);
bool fm_mutate_tokens(FmMutant *mutant);
bool fm_mutate_splice(FmMutant *mutant);
bool fm_mutate_numbers(FmMutant *mutant);
bool fm_mutate_growth(FmMutant *mutant);

/* Each of these three grows the input by nearly `room` bytes, for which it must have space. */
bool fm_grow_by_nesting(FmMutant *mutant, size_t room);
bool fm_grow_by_repeating(FmMutant *mutant, size_t room);

/* Declares XML entities of which each refers `width` times to the last, and uses the outermost. */
bool fm_grow_by_entities(FmMutant *mutant, size_t room, size_t width);

/* An XML element that holds the `inner` span, which is another element or its own content. */
bool fm_xml_find_nesting(FmMutant *mutant, FmSpan *outer, FmSpan *inner);

/* The CRC-32 of zlib, PNG and many more. */
uint32_t fm_checksum_crc32(const uint8_t *data, size_t size);

#define FM_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
