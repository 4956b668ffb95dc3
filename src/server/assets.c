#include "server/assets.h"

const sd_asset sd_assets[] = {{0}};
