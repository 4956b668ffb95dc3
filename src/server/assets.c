#include "server/assets.h"

/* A build that has the playground links the table that playground/build.js writes. */
__attribute__((weak)) const sd_asset sd_assets[] = {{0}};
