#include "shapes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *table;

/* Each user spells its own bug, or all would be one finding. */
#define CHECK(data, size, bug)                                            \
    do {                                                                  \
        volatile char *room = malloc(4);                                  \
        room[0] = table[0];                                               \
        for (size_t i = 0; i < (size_t)(size) && i < 64; i++) {           \
            if ((data)[i] >= '0' && (data)[i] <= '9')                     \
                room[1] = 1;                                              \
            else if ((data)[i] == ' ')                                    \
                room[2] = 1;                                              \
        }                                                                 \
        if ((size_t)(size) >= 3 && memcmp((data), "BUG", 3) == 0)         \
            bug;                                                          \
        free((char *)room);                                               \
    } while (0)

void shapes_init(void)
{
    table = calloc(1, 1);
}

int span_parse(const uint8_t *data, size_t size)
{
    CHECK(data, size, room[4] = 1);
    return 0;
}

int text_parse(const char *text)
{
    size_t length = strlen(text);
    CHECK(text, length, room[4] = 1);
    return 0;
}

int range_parse(const char *begin, const char *end)
{
    CHECK(begin, end - begin, room[4] = 1);
    return 0;
}

int path_load(const char *filename)
{
    char head[16];
    FILE *file = fopen(filename, "rb");
    if (!file)
        return -1;
    size_t size = fread(head, 1, sizeof head, file);
    fclose(file);
    CHECK(head, size, room[4] = 1);
    return 0;
}

int stream_load(FILE *input)
{
    char head[16];
    size_t size = fread(head, 1, sizeof head, input);
    CHECK(head, size, room[4] = 1);
    return 0;
}

int descriptor_load(int fd)
{
    char head[16];
    ssize_t size = read(fd, head, sizeof head);
    if (size < 0)
        return -1;
    CHECK(head, size, room[4] = 1);
    return 0;
}

int callback_load(shapes_reader reader, void *user)
{
    uint8_t head[16];
    size_t size = reader(user, head, sizeof head);
    CHECK(head, size, room[4] = 1);
    return 0;
}

struct feeder {
    const feeder_events *events;
    void *user;
    char word[16];
    size_t length;
};

feeder *feeder_new(const feeder_events *events, void *user)
{
    feeder *self = calloc(1, sizeof *self);
    self->events = events;
    self->user = user;
    return self;
}

int feeder_feed(feeder *self, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size && self->length < sizeof self->word; i++)
        self->word[self->length++] = (char)data[i];
    return 0;
}

int feeder_finish(feeder *self)
{
    if (!self->events || !self->events->on_word)
        return -1;
    CHECK(self->word, self->length, room[4] = 1);
    self->events->on_word(self->user, self->word, self->length);
    return 0;
}

void feeder_free(feeder *self)
{
    free(self);
}

int scanner_init(scanner *self)
{
    memset(self, 0, sizeof *self);
    self->scratch = malloc(1);
    return 1;
}

void scanner_set_input(scanner *self, const uint8_t *input, size_t size)
{
    self->at = input;
    self->left = size;
}

int scanner_next(scanner *self, scanner_token *token)
{
    if (self->left == 0)
        return 0;
    CHECK(self->at, self->left, room[4] = 1);
    token->letter = *self->scratch = (char)*self->at++;
    self->left--;
    return 1;
}

void scanner_destroy(scanner *self)
{
    free(self->scratch);
}

struct note {
    char text[16];
    size_t length;
};

int note_parse(const uint8_t *data, size_t size, note **result)
{
    if (size == 0)
        return -1;
    note *self = calloc(1, sizeof *self);
    self->length = size < sizeof self->text ? size : sizeof self->text - 1;
    memcpy(self->text, data, self->length);
    *result = self;
    return 0;
}

char *note_print(const note *self)
{
    CHECK(self->text, self->length, room[4] = 1);
    return strdup(self->text);
}

void note_free(note *self)
{
    free(self);
}

int block_decode(const uint8_t *input, size_t size, char *output, size_t capacity)
{
    for (size_t i = 0; i < size && i < capacity; i++)
        output[i] = input[i] == ' ' ? '_' : (char)input[i];
    if (size >= 3 && memcmp(input, "BUG", 3) == 0)
        output[capacity] = 0;
    return 0;
}

int shapes_run(const char *command)
{
    return system(command);
}

int shapes_version(void)
{
    return 1;
}
