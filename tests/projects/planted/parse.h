/* Each source in this folder is a library of its own behind this header, with one planted bug. */
#include <stddef.h>

#ifdef __cplusplus
extern "C"
#endif
int parse(const char *text, size_t size);
