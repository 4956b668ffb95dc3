#include "support/files.h"

#include "core/writer.h"
#include "support/suite.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

char *read_file(const char *path) {
    gzFile file = gzopen(path, "rb");
    EXPECT(file, "cannot open %s", path);
    sd_writer all = {0};
    char part[1 << 16];
    for (int length; (length = gzread(file, part, sizeof part)) > 0;)
        sd_write_bytes(&all, part, (size_t)length);
    gzclose(file);
    char *text = strdup(sd_writer_text(&all));
    sd_writer_release(&all);
    return text;
}

char *read_source_file(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", SOURCE_ROOT, name);
    return read_file(path);
}

char *read_data_set(const char *name) {
    const char *folder = getenv("SOLVERD_DATA_SETS");
    if (!folder) folder = SOURCE_ROOT "/../shared/data";
    if (access(folder, R_OK) != 0) {
        fprintf(stderr, "skipped: a test of %s, as there are no data sets in %s\n", name, folder);
        return NULL;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return read_file(path);
}
