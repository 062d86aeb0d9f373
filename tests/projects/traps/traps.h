/* Functions with rules that their declarations do not show, and two with real bugs. */
#include <stddef.h>
#include <stdint.h>

int terminated_parse(const char *data, size_t size);
int nonempty_parse(const uint8_t *data, size_t size);
int digest_parse(const uint8_t *data, size_t size, unsigned *sums);
int row_parse(const uint8_t *data, size_t size, int gap);
int hooked_parse(const uint8_t *data, size_t size, void *user);

typedef enum { WIDTH_BYTE, WIDTH_WORD } width;
int column_parse(width kind, const uint8_t *data, size_t n);
int table_parse(void *table, size_t elemsize);

/** @internal */
int tagged_parse(const uint8_t *data, size_t size);

typedef struct value value;
value *value_parse(const uint8_t *data, size_t size);
int value_kind(const value *self);
int value_get_length(const value *self);
void value_free(value *self);

int null_parse(const uint8_t *data, size_t size);
int header_parse(const uint8_t *data, size_t size);
