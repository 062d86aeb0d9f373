/* The mutators. Each `mutate` makes one change, and returns false where it found none to make. */
#pragma once

#include "mutators/edit.h"

bool fm_mutate_json(FmEdit *edit);
bool fm_mutate_xml(FmEdit *edit);
bool fm_mutate_regex(FmEdit *edit);
bool fm_mutate_binary(FmEdit *edit);
bool fm_mutate_png(FmEdit *edit);
bool fm_mutate_checksum(FmEdit *edit);
bool fm_mutate_tokens(FmEdit *edit);
bool fm_mutate_splice(FmEdit *edit);
bool fm_mutate_growth(FmEdit *edit);

/* Each of these three grows the input by nearly `room` bytes, for which it must have space. */
bool fm_grow_by_nesting(FmEdit *edit, size_t room);
bool fm_grow_by_repeating(FmEdit *edit, size_t room);

/* Declares XML entities of which each refers `width` times to the last, and uses the outermost. */
bool fm_grow_by_entities(FmEdit *edit, size_t room, size_t width);

/* An XML element that holds the `inner` span, which is another element or its own content. */
bool fm_xml_find_nesting(FmEdit *edit, FmSpan *outer, FmSpan *inner);

/* The CRC-32 of zlib, PNG and many more. */
uint32_t fm_checksum_crc32(const uint8_t *data, size_t size);

#define FM_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
