/* server/assets.h: the playground's files, embedded in the binary. They are served under a
 * Content-Security-Policy that allows no inline script or style, and nothing from other origins. */
#pragma once
#include <stddef.h>

typedef struct sd_asset {
    const char *path; /* such as "/" or "/app.js" */
    const char *media_type;
    const char *bytes;
    size_t length;
} sd_asset;

/* Ends with a zero item. */
extern const sd_asset sd_assets[];

/* NULL if there is none. "/" is always found: without a playground it is a plain page. */
const sd_asset *sd_asset_find(const char *path);
