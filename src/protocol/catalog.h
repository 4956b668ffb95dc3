/* protocol/catalog.h: the declarations as the reply of `/v1/algorithms`. */
#pragma once
#include "core/writer.h"
#include "protocol/type.h"

extern const sd_type sd_catalog_type;
void sd_catalog_write(sd_writer *out);
