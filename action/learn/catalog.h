/* The API indexed for learning: what can be called, and what makes, takes and frees each type. */
#pragma once

#include "api/graph.h"
#include "learn/roles.h"

/* A place in a usage. */
typedef struct {
    const FmApiUsage *usage; /* NULL for none */
    guint index;
} FmSighting;

typedef struct {
    const FmApiFunction *function;
    FmArg *args;
    FmType own_type; /* the class of a method or constructor: only its name, which is borrowed */
    int input;       /* the position of the parameter that carries input best, or -1 */
    const char *refusal; /* why no harness may call it, or NULL */
    GArray *sightings;   /* FmSighting of its calls */
    int reach;           /* the lines of its code and its callees' */
    int firsts, lasts;   /* how often callers begin and end the life of its object with it */
    bool is_used;        /* by another function of the library */
    bool is_inner; /* the library uses it as a part of something larger, and no test calls it */
    bool is_constructor; /* of a struct that the caller allocates, which is its first parameter */
    bool is_destructor;
} FmCallable;

typedef struct FmCatalog FmCatalog;

/* Borrows `api`, and `traces` (FmApiUsage). Functions that match the globs by name or path are
 * refused. */
FmCatalog *fm_catalog_new(const FmApi *api, const GPtrArray *traces, const GPtrArray *exclude_names,
                          const GPtrArray *exclude_paths);
void fm_catalog_free(FmCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmCatalog, fm_catalog_free)

const FmApi *fm_catalog_api(const FmCatalog *catalog);

/* FmCallable for every public function. */
const GPtrArray *fm_catalog_all(const FmCatalog *catalog);

/* By FmApiFunction.signature, which may be NULL; or NULL. */
FmCallable *fm_catalog_find(const FmCatalog *catalog, const char *signature);

/* Those, not refused, that take an object of a type or are methods of it or of its bases. */
const GPtrArray *fm_catalog_users(const FmCatalog *catalog, const char *type);

/* Those, not refused, that return, construct or initialise one. */
const GPtrArray *fm_catalog_makers(const FmCatalog *catalog, const char *type);

const FmDefinition *fm_catalog_definition(const FmCatalog *catalog, const char *type);

/* The call graph. For one thread at a time. */
FmGraph *fm_catalog_graph(const FmCatalog *catalog);

/* Whether objects of `type` are also of type `base`. */
bool fm_catalog_is_a(const FmCatalog *catalog, const char *type, const char *base);

/* The position of the first parameter of a kind, or -1. */
int fm_catalog_position(const FmCallable *callable, FmArgKind kind);
const FmParameter *fm_catalog_parameter(const FmCallable *callable, int position);

/* The type of the object that it works on, or NULL. */
const FmType *fm_catalog_subject(const FmCallable *callable);

/* The variable that a caller gives for that object, or 0. */
int fm_catalog_subject_at(const FmCallable *callable, const FmCallSite *site);

/* Whether it leaves that object as it was. */
bool fm_catalog_only_reads(const FmCallable *callable);

/* NULL for a sighting that is none. */
const FmCallSite *fm_catalog_site(FmSighting sighting);

/* Whether a site takes or gives a variable of its usage. */
bool fm_catalog_mentions(const FmCallSite *site, int variable);

/* Whether `name` matches one of the globs, with or without its C++ scopes. */
bool fm_catalog_matches(const char *name, const GPtrArray *globs);
