/* A library with one fault of each kind. An input is a word that chooses it, a colon and a text. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
int faults_run(const char *input);
int faults_throw(const char *text);
int faults_mismatch(const char *text);
int faults_index_vector(const char *text);
#ifdef __cplusplus
}
#endif
