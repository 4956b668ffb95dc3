/* store/database.h: one SQLite file in WAL mode, used by many threads.
 *
 * Readers each borrow a connection, and never wait. Writers take turns on one connection, and
 * those that arrive together share a commit, so that one flush of the disk serves them all.
 *
 *     sd_session session = sd_session_begin(database, SD_DURABLE, error);
 *     sqlite3_stmt *row = sd_sql(&session, "SELECT ... WHERE id = ?", "s", id);
 *     return sd_session_end(&session);
 *
 * After a failure a session runs no more statements, and undoes its own writes when it ends. */
#pragma once
#include "store/backend.h"

#include <sqlite3.h>

typedef struct sd_database sd_database;

typedef enum sd_access {
    SD_READ,
    SD_CASUAL,  /* survives a crash of the process */
    SD_DURABLE, /* survives a loss of power too */
} sd_access;

typedef struct sd_session {
    sd_database *database;
    struct sd_connection *connection;
    sd_access access;
    sd_status status; /* the caller may set it, to refuse */
    sd_error *error;
} sd_session;

/* Runs `schema` on a new file, and checks the format of an old one. */
sd_status sd_database_open(const char *path, const char *schema, sd_database **database,
                           sd_error *error);
void sd_database_close(sd_database *database);

sd_session sd_session_begin(sd_database *database, sd_access access, sd_error *error);
/* Returns once the session's writes are committed, or have been undone. */
sd_status sd_session_end(sd_session *session);

/* Runs a statement, which must be a string literal, and returns its first row or NULL. `types` has
 * a letter for each argument: `s` a string or NULL, `t` an sd_text, `i` an int64_t. */
sqlite3_stmt *sd_sql(sd_session *session, const char *sql, const char *types, ...);
sqlite3_stmt *sd_sql_next(sd_session *session, sqlite3_stmt *row);
/* Lives as long as the row. */
sd_text sd_sql_text(sd_session *session, sqlite3_stmt *row, int column);

/* The column `text` of a row may be huge. These copy it in pieces, where a statement would hold all
 * of it in memory. To write, the row must hold a zeroblob of the text's length. */
void sd_blob_write(sd_session *session, const char *table, int64_t row, sd_text text);
void sd_blob_read(sd_session *session, const char *table, int64_t row, sd_writer *text);
