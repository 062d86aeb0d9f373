/* Finds the parts of an input that have a valid checksum, mutates one, and computes that again. */
#include <stdio.h>
#include <string.h>

#include "mutators/kinds.h"

#define CRC32_POLYNOMIAL 0xedb88320U
/* The state of CRC-32 after any bytes and their own checksum in little-endian order. */
#define CRC32_RESIDUE 0xdebb20e3U
#define SEARCH_LIMIT 2048
#define SLOTS 4096
#define FRAME_LIMIT 512

typedef struct {
    uint32_t polynomial;
    uint32_t initial;
    uint32_t final;
    uint8_t width;
    bool reflected;
    bool big_endian;
} Crc;

/* The first is looked for anywhere; the others at the end of a short frame. */
static const Crc crcs[] = {
    {CRC32_POLYNOMIAL, UINT32_MAX, UINT32_MAX, 4, true, false},
    {CRC32_POLYNOMIAL, UINT32_MAX, UINT32_MAX, 4, true, true},
    {0x82f63b78, UINT32_MAX, UINT32_MAX, 4, true, false}, /* Castagnoli */
    {0xa001, 0xffff, 0, 2, true, false},                  /* ANSI, as on serial lines */
    {0x8408, 0xffff, 0xffff, 2, true, false},             /* X.25 */
    {0x1021, 0xffff, 0, 2, false, true},                  /* CCITT */
};

static uint32_t compute(const Crc *crc, const uint8_t *data, size_t size)
{
    uint32_t state = crc->initial;
    unsigned top = 8 * crc->width - 1;
    for (size_t i = 0; i < size; i++) {
        state ^= crc->reflected ? data[i] : (uint32_t)data[i] << (top - 7);
        for (int bit = 0; bit < 8; bit++)
            state = crc->reflected ? state >> 1 ^ (crc->polynomial & -(state & 1))
                                   : state << 1 ^ (crc->polynomial & -(state >> top & 1));
    }
    return (state ^ crc->final) & UINT32_MAX >> (31 - top);
}

uint32_t fm_checksum_crc32(const uint8_t *data, size_t size)
{
    return compute(&crcs[0], data, size);
}

/* Undoes one step of CRC-32, which is to divide by x. */
static uint32_t step_back(uint32_t state)
{
    uint32_t carry = state >> 31;
    return (state ^ (CRC32_POLYNOMIAL & -carry)) << 1 | carry;
}

/*
 * A CRC is linear. With each state stepped back to the input's first byte, "a CRC starts here" and
 * "a valid CRC ended here" each give a number that depends on that place alone, and the two are
 * equal for the ends of a checked part. So one pass and a table find all such parts.
 */
static bool find_checked_part(FmMutant *mutant, FmSpan *part)
{
    uint32_t keys[SEARCH_LIMIT + 1];
    uint16_t slots[SLOTS] = {0};
    uint32_t sum = 0;
    uint32_t weight = 1;
    uint32_t initial = UINT32_MAX;
    uint32_t residue = CRC32_RESIDUE;
    size_t found = 0;
    for (size_t at = 0;; at++) {
        uint32_t wanted = sum ^ residue;
        for (size_t slot = wanted % SLOTS; slots[slot]; slot = (slot + 1) % SLOTS) {
            size_t start = slots[slot] - 1U;
            if (keys[start] == wanted && start + 4 < at && fm_mutant_one_in(mutant, ++found))
                *part = (FmSpan){start, at - 4};
        }
        if (at == fm_least(mutant->size, SEARCH_LIMIT))
            return found > 0;
        keys[at] = sum ^ initial;
        size_t slot = keys[at] % SLOTS;
        while (slots[slot])
            slot = (slot + 1) % SLOTS;
        slots[slot] = at + 1;
        for (int bit = 0; bit < 8; bit++) {
            sum ^= weight & -(uint32_t)(mutant->data[at] >> bit & 1);
            weight = step_back(weight);
            initial = step_back(initial);
            residue = step_back(residue);
        }
    }
}

static const Crc *find_frame(const FmMutant *mutant, FmSpan *part)
{
    for (size_t i = 1; i < FM_COUNT(crcs) && mutant->size > 4 && mutant->size <= FRAME_LIMIT; i++) {
        const Crc *crc = &crcs[i];
        *part = (FmSpan){0, mutant->size - crc->width};
        if (compute(crc, mutant->data, part->end) ==
            fm_integer_load(mutant->data + part->end, crc->width, crc->big_endian))
            return crc;
    }
    return NULL;
}

static void seal(FmMutant *mutant, const Crc *crc, FmSpan part)
{
    fm_integer_store(mutant->data + part.end, crc->width, crc->big_endian,
                     compute(crc, mutant->data + part.start, fm_span_size(part)));
}

/* A header of tar holds the sum of its own bytes, in octal digits. */
static bool change_tar_header(FmMutant *mutant)
{
    enum {
        BLOCK = 512,
        SIZE_AT = 124,
        SUM_AT = 148,
        SUM_SIZE = 8,
        TYPE_AT = 156,
        MAGIC_AT = 257
    };
    size_t start = fm_mutant_below(mutant, mutant->size / BLOCK) * BLOCK;
    while (start > 0 && !fm_mutant_has(mutant, start + MAGIC_AT, "ustar"))
        start -= BLOCK;
    if (mutant->size < BLOCK || !fm_mutant_has(mutant, start + MAGIC_AT, "ustar"))
        return false;
    uint8_t *header = mutant->data + start;
    size_t choice = fm_mutant_below(mutant, 4), at = fm_mutant_below(mutant, BLOCK);
    /* Some types say more about the header that follows. */
    if (choice < 2 && fm_mutant_one_in(mutant, 4) &&
        fm_mutant_repeat(mutant, (FmSpan){start, start + BLOCK}, 1)) {
        memset(header + SIZE_AT, '0', 11);
        choice = 0;
    }
    if (choice == 0)
        header[TYPE_AT] = (uint8_t)FM_PICK(mutant, "01234567gxDKLMSV");
    else if (choice == 1)
        snprintf((char *)header + SIZE_AT, 12, "%011o",
                 (unsigned)fm_mutant_length(mutant, INT32_MAX) - 1);
    else
        memset(header + at, (int)fm_mutant_below(mutant, 256),
               fm_mutant_length(mutant, BLOCK - at));
    memset(header + SUM_AT, ' ', SUM_SIZE);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += header[i];
    snprintf((char *)header + SUM_AT, SUM_SIZE - 1, "%06o", sum & 0777777);
    return true;
}

bool fm_mutate_checksum(FmMutant *mutant)
{
    if (change_tar_header(mutant))
        return true;
    FmSpan part;
    const Crc *crc = find_checked_part(mutant, &part) ? &crcs[0] : find_frame(mutant, &part);
    if (crc) {
        bool changed = fm_mutant_scramble(mutant, &part);
        seal(mutant, crc, part);
        return changed;
    }
    /* Perhaps the input lacks only a checksum to get any further. */
    crc = fm_mutant_one_in(mutant, 2) ? &crcs[0] : &FM_PICK(mutant, crcs);
    if (mutant->size <= crc->width || mutant->size > FRAME_LIMIT || !fm_mutant_one_in(mutant, 4))
        return false;
    size_t end = mutant->size - crc->width;
    seal(mutant, crc,
         (FmSpan){0, fm_mutant_one_in(mutant, 2) ? end : fm_mutant_length(mutant, end)});
    return true;
}
