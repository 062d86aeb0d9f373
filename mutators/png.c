/* Changes a PNG a chunk at a time, and gives every chunk its true length and checksum. */
#include <string.h>

#include "mutators/kinds.h"

#define SIGNATURE_SIZE 8
#define FRAME_SIZE 12 /* length, type and checksum */
#define CHUNK_LIMIT 64
#define HEADER_SIZE 13
#define SIDE_LIMIT 8
#define PIXELS_LIMIT (2 * SIDE_LIMIT * (1 + 8 * SIDE_LIMIT))
#define ZLIB_FRAME_SIZE 11 /* header, one stored block's header and checksum */

#define CHUNK(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }
#define ZLIB_LETTER "\x78\x01\x01\x01\0\xfe\xff\x61\0\x62\0\x62"

/* A type and a valid body for each kind of chunk. */
static const FmBytes new_chunks[] = {
    CHUNK("PLTE\0\0\0\xff\xff\xff"),
    CHUNK("tRNS\0\x01"),
    CHUNK("gAMA\0\0\xb1\x8f"),
    CHUNK("cHRM\0\0z&\0\0\x80\x84\0\0\xfa\0\0\0\x80\xe8\0\0u0\0\0\xea`\0\0:\x98\0\0\x17p"),
    CHUNK("sRGB\0"),
    CHUNK("iCCPa\0\0" ZLIB_LETTER),
    CHUNK("sBIT\x01\x01\x01"),
    CHUNK("bKGD\0\x01\0\x01\0\x01"),
    CHUNK("hIST\0\x01\0\x01"),
    CHUNK("pHYs\0\0\0\x01\0\0\0\x01\x01"),
    CHUNK("sPLTa\0\x08\x01\x02\x03\x04\0\x01"),
    CHUNK("tIME\x07\xd0\x01\x01\0\0\0"),
    CHUNK("tEXta\0b"),
    CHUNK("zTXta\0\0" ZLIB_LETTER),
    CHUNK("iTXta\0\x01\0en\0a\0" ZLIB_LETTER),
    CHUNK("eXIfMM\0*\0\0\0\x08\0\0"),
    CHUNK("oFFs\0\0\0\x01\0\0\0\x01\0"),
    CHUNK("sCAL\1"
          "1.5\0"
          "2e1"),
    CHUNK("acTL\0\0\0\x01\0\0\0\0"),
    CHUNK("IDAT"),
    CHUNK("abCd"),
};

typedef struct {
    FmSpan spans[CHUNK_LIMIT];
    size_t count;
} Chunks;

static void scan(const FmMutant *mutant, Chunks *chunks)
{
    chunks->count = 0;
    for (size_t at = SIGNATURE_SIZE;
         at + FRAME_SIZE <= mutant->size && chunks->count < CHUNK_LIMIT;) {
        size_t length = fm_integer_load(mutant->data + at, 4, true);
        size_t end = fm_least(at + FRAME_SIZE + length, mutant->size);
        chunks->spans[chunks->count++] = (FmSpan){at, end};
        at = end;
    }
}

static FmSpan body_of(FmSpan chunk)
{
    return (FmSpan){chunk.start + 8, chunk.end - 4};
}

static void seal(FmMutant *mutant, FmSpan body)
{
    uint8_t *type = mutant->data + body.start - 4;
    fm_integer_store(type - 4, 4, true, fm_span_size(body));
    fm_integer_store(mutant->data + body.end, 4, true,
                     fm_checksum_crc32(type, fm_span_size(body) + 4));
}

static bool insert_chunk(FmMutant *mutant, size_t at, FmBytes typed_body)
{
    if (!fm_mutant_resize(mutant, fm_span_at(at), typed_body.size + 8))
        return false;
    memcpy(mutant->data + at + 4, typed_body.data, typed_body.size);
    seal(mutant, body_of((FmSpan){at, at + typed_body.size + 8}));
    return true;
}

static bool change_body(FmMutant *mutant, FmSpan chunk)
{
    FmSpan body = body_of(chunk);
    bool changed = fm_mutant_scramble(mutant, &body);
    seal(mutant, body);
    return changed;
}

/* Writes the filtered rows of a small image, and returns their size. */
static size_t write_rows(FmMutant *mutant, uint8_t *out, const uint8_t *header, size_t pixel_bits)
{
    /* The first column and row, and the steps, of the whole image and of Adam7's passes. */
    static const uint8_t passes[][4] = {{0, 0, 1, 1}, {0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8},
                                        {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    size_t size = 0;
    bool interlaced = header[12];
    size_t shades = fm_mutant_length(mutant, 256);
    for (size_t i = interlaced; i < (interlaced ? FM_COUNT(passes) : 1); i++) {
        const uint8_t *pass = passes[i];
        size_t columns = (header[3] + pass[2] - 1 - pass[0]) / pass[2];
        for (size_t row = pass[1]; columns > 0 && row < header[7]; row += pass[3]) {
            out[size++] = fm_mutant_below(mutant, 5);
            for (size_t bit = 0; bit < columns * pixel_bits; bit += 8)
                out[size++] = fm_mutant_below(mutant, shades);
        }
    }
    return size;
}

/* Frames `size` bytes, which stand at `out` + 7, as a zlib stream of one stored block. */
static void frame_zlib(uint8_t *out, size_t size)
{
    uint32_t low = 1;
    uint32_t high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + out[7 + i]) % 65521;
        high = (high + low) % 65521;
    }
    fm_integer_store(out, 3, true, 0x780101);
    fm_integer_store(out + 3, 2, false, size);
    fm_integer_store(out + 5, 2, false, ~size);
    fm_integer_store(out + 7 + size, 4, true, high << 16 | low);
}

/* A new header needs pixels that agree with it, which chance would not deflate. */
static bool redraw(FmMutant *mutant, FmSpan header_chunk, FmSpan pixel_chunk)
{
    static const struct {
        uint8_t colour_type, channels, depth;
    } layouts[] = {{0, 1, 1}, {0, 1, 2},  {0, 1, 4},  {0, 1, 8}, {0, 1, 16},
                   {2, 3, 8}, {2, 3, 16}, {3, 1, 1},  {3, 1, 2}, {3, 1, 4},
                   {3, 1, 8}, {4, 2, 8},  {4, 2, 16}, {6, 4, 8}, {6, 4, 16}};
    size_t layout = fm_mutant_below(mutant, FM_COUNT(layouts));
    uint8_t header[HEADER_SIZE] = {[8] = layouts[layout].depth, layouts[layout].colour_type};
    header[3] = fm_mutant_length(mutant, SIDE_LIMIT);
    header[7] = fm_mutant_length(mutant, SIDE_LIMIT);
    header[12] = fm_mutant_below(mutant, 2);

    uint8_t stream[ZLIB_FRAME_SIZE + PIXELS_LIMIT];
    size_t size = write_rows(mutant, stream + 7, header, layouts[layout].channels * header[8]);
    frame_zlib(stream, size);
    FmSpan body = body_of(pixel_chunk);
    if (!fm_mutant_replace(mutant, body, (FmBytes){stream, size + ZLIB_FRAME_SIZE}))
        return false;
    seal(mutant, (FmSpan){body.start, body.start + size + ZLIB_FRAME_SIZE});
    memcpy(mutant->data + body_of(header_chunk).start, header, sizeof header);
    seal(mutant, body_of(header_chunk));
    return true;
}

static bool change_image(FmMutant *mutant, const Chunks *chunks)
{
    for (size_t i = 1; i < chunks->count; i++)
        if (fm_mutant_has(mutant, chunks->spans[i].start + 4, "IDAT"))
            return fm_span_size(chunks->spans[0]) == FRAME_SIZE + HEADER_SIZE &&
                   redraw(mutant, chunks->spans[0], chunks->spans[i]);
    return false;
}

bool fm_mutate_png(FmMutant *mutant)
{
    Chunks chunks;
    scan(mutant, &chunks);
    if (chunks.count == 0)
        return false;
    /* The engine's own mutations leave checksums wrong. */
    for (size_t i = 0; i < chunks.count; i++)
        seal(mutant, body_of(chunks.spans[i]));

    FmSpan chunk = chunks.spans[fm_mutant_below(mutant, chunks.count)];
    FmSpan other = chunks.spans[fm_mutant_below(mutant, chunks.count)];
    switch (fm_mutant_below(mutant, 10)) {
    case 0:
        return fm_mutant_copy(mutant, other, fm_span_at(chunk.end));
    case 1:
        return chunk.start > SIGNATURE_SIZE && fm_mutant_resize(mutant, chunk, 0);
    case 2:
    case 3:
        return insert_chunk(mutant, chunk.end, FM_PICK(mutant, new_chunks));
    case 4:
    case 5:
        return change_image(mutant, &chunks);
    default:
        return change_body(mutant, chunk);
    }
}
