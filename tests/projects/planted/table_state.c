#include "parse.h"

static const short steps[] = {7, 8, 9, 11, 14, 19};

struct decoder {
    int step;
};

static int next_sample(struct decoder *decoder, int code)
{
    return steps[decoder->step] * code;
}

static int decode(const char *text, size_t size)
{
    struct decoder decoder;
    int sum = 0;
    decoder.step = text[0] & 15;
    for (size_t at = 1; at < size; at++)
        sum += next_sample(&decoder, text[at] & 3);
    return sum;
}

int parse(const char *text, size_t size)
{
    return size > 1 ? decode(text, size) : 0;
}
