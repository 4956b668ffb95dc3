/* Reads test inputs. The text is the caller's to free. */
#pragma once

/* A file, unpacked if it is gzipped. Fails the test if it is missing. */
char *read_file(const char *path);
/* A file of the source tree, such as "api/examples/search/romania.json". */
char *read_source_file(const char *name);
/* A file of the public data sets under $SOLVERD_DATA_SETS, such as "search/korf50.txt". If they are
 * absent, says that the test is skipped and returns NULL. */
char *read_data_set(const char *name);
