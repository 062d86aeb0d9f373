/* The API indexed for planning: what can be called, and what makes, takes and frees each type. */
#pragma once

#include "api/graph.h"
#include "harness/roles.h"

typedef struct {
    const FmApiFunction *function;
    char *words;
    FmPart *parts;
    FmType own_type; /* the class of a method or constructor: only its name, which is borrowed */
    int input;       /* the position of its way in, or -1 */
    const char *refusal; /* why no harness may call it, or NULL */
    bool is_inner; /* the library uses it as a part of something larger, and no test calls it */
    int reach;     /* read it with fm_catalog_reach */
} FmCallable;

typedef struct FmCatalog FmCatalog;

/* Borrows `api`. Functions that match the globs by name or by path are refused. */
FmCatalog *fm_catalog_new(const FmApi *api, const GPtrArray *exclude_names,
                          const GPtrArray *exclude_paths);
void fm_catalog_free(FmCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmCatalog, fm_catalog_free)

const FmApi *fm_catalog_api(const FmCatalog *catalog);

/* FmCallable for every public function. */
const GPtrArray *fm_catalog_all(const FmCatalog *catalog);

/* By FmApiFunction.signature, or NULL. */
FmCallable *fm_catalog_find(const FmCatalog *catalog, const char *signature);

/* Those, not refused, that take an object of a type or are methods of it or of its bases. */
const GPtrArray *fm_catalog_users(const FmCatalog *catalog, const char *type);

/* Those, not refused, that return, construct or initialise one. */
const GPtrArray *fm_catalog_makers(const FmCatalog *catalog, const char *type);

const FmDefinition *fm_catalog_definition(const FmCatalog *catalog, const char *type);

/* Whether the API gives this identifier a meaning, so that a harness must not. */
bool fm_catalog_declares(const FmCatalog *catalog, const char *identifier);

/* The call graph, and the lines that a function reaches in it. For one thread at a time. */
FmGraph *fm_catalog_graph(const FmCatalog *catalog);
int fm_catalog_reach(const FmCatalog *catalog, FmCallable *callable);

/* Whether a function may read on in a stream. */
bool fm_catalog_consumes(FmCatalog *catalog, FmCallable *callable);

/* Whether objects of `type` are also of type `base`. */
bool fm_catalog_is_a(const FmCatalog *catalog, const char *type, const char *base);

/* The first parameter that takes an object of `type`, or NULL, as for a method of it. */
const FmParameter *fm_callable_subject(const FmCallable *callable, const char *type);

/* The position of its first parameter of a kind, or -1. */
int fm_callable_find(const FmCallable *callable, FmPartKind kind);

/* Whether it sets up a struct that the caller allocates, which is its first parameter. */
bool fm_callable_initialises(const FmCallable *callable);

/* Whether its first parameter is an optional object of the type that it returns. */
bool fm_callable_takes_parent(const FmCallable *callable);

/* Whether `name` matches one of the globs, with or without its C++ scopes. */
bool fm_function_matches(const char *name, const GPtrArray *globs);
