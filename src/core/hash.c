#include "core/hash.h"

#include <xxhash.h>

uint64_t sd_hash_bytes(const void *bytes, size_t length) { return XXH3_64bits(bytes, length); }
