/* One way in of each shape. Each overflows its own buffer when its input starts with "BUG". */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

void shapes_init(void);

int span_parse(const uint8_t *data, size_t size);
int text_parse(const char *text);
int range_parse(const char *begin, const char *end);
int path_load(const char *filename);
int stream_load(FILE *input);
int descriptor_load(int fd);

typedef size_t (*shapes_reader)(void *user, uint8_t *buffer, size_t size);
int callback_load(shapes_reader reader, void *user);

/* The bug is in finishing, and only with a handler. */
typedef struct feeder feeder;
typedef struct {
    void (*on_word)(void *user, const char *word, size_t length);
} feeder_events;
feeder *feeder_new(const feeder_events *events, void *user);
int feeder_feed(feeder *self, const uint8_t *data, size_t size);
int feeder_finish(feeder *self);
void feeder_free(feeder *self);

/* The caller allocates it, and pulls one token at a time. The bug is in a later token. */
typedef struct {
    const uint8_t *at;
    size_t left;
    char *scratch;
} scanner;
typedef struct {
    int letter;
} scanner_token;
int scanner_init(scanner *self);
void scanner_set_input(scanner *self, const uint8_t *input, size_t size);
int scanner_next(scanner *self, scanner_token *token);
void scanner_destroy(scanner *self);

/* The bug is in printing what was parsed. */
typedef struct note note;
int note_parse(const uint8_t *data, size_t size, note **result);
char *note_print(const note *self);
void note_free(note *self);

/* Writes one byte more than it may. */
int block_decode(const uint8_t *input, size_t size, char *output, size_t capacity);

int shapes_run(const char *command);
int shapes_version(void);
