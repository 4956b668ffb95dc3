/* Prints the declarations, for generate.py to lay out as schemas/ and the reference. */
#include "protocol/catalog.h"
#include "protocol/schema.h"

#include <stdio.h>

int main(void) {
    sd_writer out = {0};
    sd_begin_object(&out);
    sd_schema_write_documents(sd_key(&out, "schemas"));
    sd_catalog_write(sd_key(&out, "catalog"));
    sd_end_object(&out);
    bool failed = puts(sd_writer_text(&out)) < 0 || out.failed;
    sd_writer_release(&out);
    return failed;
}
