/* .fuzzmend.yml, or another YAML file of the repository, as a libyaml document. */
#pragma once

#include <yaml.h>

#include "base/error.h"

typedef yaml_document_t FmDocument;

/* Its root is a mapping, or NULL for a file with no keys. */
FmDocument *fm_document_parse(GBytes *text, GError **error);
void fm_document_free(FmDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmDocument, fm_document_free)

/* The file in `source`; empty where there is none. */
GBytes *fm_document_read(const char *source, GError **error);

/* The pairs of a mapping, as key, value, key, value..., or the items of a sequence. */
GPtrArray *fm_document_children(FmDocument *document, const yaml_node_t *node);

/* The text of a scalar, or NULL. */
const char *fm_node_text(const yaml_node_t *node);

/* A key in lower case with dashes; empty where it is no scalar. */
char *fm_node_key(const yaml_node_t *node);
bool fm_node_is_null(const yaml_node_t *node);

/* Fails with the file's name and the node's line before the message. */
bool fm_node_fail(GError **error, const yaml_node_t *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
