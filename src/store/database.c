#include "store/database.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STATEMENTS = 64, MAX_GROUP = 64, BUSY_TIMEOUT_MS = 10000 };

#define SET_UP_WRITER                                                                              \
    "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"      \
    "PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = FAST; PRAGMA foreign_keys = ON"
#define SET_UP_READER "PRAGMA query_only = ON; PRAGMA cache_size = -256"

typedef struct sd_connection {
    sqlite3 *handle;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[MAX_STATEMENTS];
    size_t prepared_count;
} sd_connection;

/* A session whose writes await the commit. */
typedef struct member {
    struct member *next;
    sd_session *session;
    bool is_settled;
} member;

struct sd_database {
    char *path;
    sd_shelf readers;
    atomic_uint arriving; /* writers that wait for the lock */
    pthread_mutex_t lock; /* held for the whole of a writing session; guards all below */
    pthread_cond_t settled;
    sd_connection *writer;
    sd_access synchronous; /* how the writer is set to commit */
    member *group;
    size_t group_size;
};

static void note_failure(sd_session *session, int code) {
    if (session->status != SD_OK) return;
    bool is_disk = (code & 0xff) == SQLITE_FULL || (code & 0xff) == SQLITE_IOERR;
    session->status = sd_fail(
        session->error, SD_UNAVAILABLE, NULL, "the store failed: %s%s", sqlite3_errstr(code),
        is_disk ? "; nothing was changed, and the data folder may need more space" : "");
}

static bool check(sd_session *session, int code) {
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) note_failure(session, code);
    return session->status == SD_OK;
}

static int execute(sd_connection *connection, const char *sql) {
    return sqlite3_exec(connection->handle, sql, NULL, NULL, NULL);
}

static void disconnect(sd_connection *connection) {
    if (!connection) return;
    for (size_t i = 0; i < connection->prepared_count; i++)
        sqlite3_finalize(connection->prepared[i].statement);
    sqlite3_close(connection->handle);
    free(connection);
}

static sd_connection *open_connection(sd_session *session, const char *set_up) {
    sd_connection *connection = calloc(1, sizeof *connection);
    int mode = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int code = connection
                   ? sqlite3_open_v2(session->database->path, &connection->handle, mode, NULL)
                   : SQLITE_NOMEM;
    if (code == SQLITE_OK) code = sqlite3_busy_timeout(connection->handle, BUSY_TIMEOUT_MS);
    if (code == SQLITE_OK) code = execute(connection, set_up);
    if (check(session, code)) return connection;
    disconnect(connection);
    return NULL;
}

static sqlite3_stmt *prepare(sd_session *session, const char *sql) {
    sd_connection *connection = session->connection;
    size_t i = 0;
    while (i < connection->prepared_count && connection->prepared[i].sql != sql) i++;
    if (i < connection->prepared_count) {
        sqlite3_reset(connection->prepared[i].statement);
        return connection->prepared[i].statement;
    }
    sqlite3_stmt *statement = NULL;
    int code = i < MAX_STATEMENTS
                   ? sqlite3_prepare_v2(connection->handle, sql, -1, &statement, NULL)
                   : SQLITE_INTERNAL;
    if (!check(session, code)) return NULL;
    connection->prepared[i].sql = sql;
    connection->prepared_count++;
    return connection->prepared[i].statement = statement;
}

static int bind_argument(sqlite3_stmt *statement, int place, char type, va_list *arguments) {
    if (type == 'i') return sqlite3_bind_int64(statement, place, va_arg(*arguments, int64_t));
    if (type == 's')
        return sqlite3_bind_text(statement, place, va_arg(*arguments, const char *), -1, NULL);
    sd_text text = va_arg(*arguments, sd_text);
    return sqlite3_bind_blob64(statement, place, text.length ? text.bytes : "", text.length, NULL);
}

sqlite3_stmt *sd_sql(sd_session *session, const char *sql, const char *types, ...) {
    sqlite3_stmt *statement = session->status == SD_OK ? prepare(session, sql) : NULL;
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; statement && types[i]; i++)
        check(session, bind_argument(statement, i + 1, types[i], &arguments));
    va_end(arguments);
    return sd_sql_next(session, statement);
}

sqlite3_stmt *sd_sql_next(sd_session *session, sqlite3_stmt *row) {
    if (session->status != SD_OK) return NULL;
    int code = sqlite3_step(row);
    return check(session, code) && code == SQLITE_ROW ? row : NULL;
}

sd_text sd_sql_text(sd_session *session, sqlite3_stmt *row, int column) {
    bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
    const char *bytes = (const char *)sqlite3_column_text(row, column);
    if (!bytes && !is_null) note_failure(session, SQLITE_NOMEM);
    return bytes ? (sd_text){bytes, (size_t)sqlite3_column_bytes(row, column)} : (sd_text){""};
}

static sqlite3_blob *open_blob(sd_session *session, const char *table, int64_t row, bool writes) {
    sqlite3_blob *blob = NULL;
    if (session->status != SD_OK) return NULL;
    sqlite3 *handle = session->connection->handle;
    check(session, sqlite3_blob_open(handle, "main", table, "text", row, writes, &blob));
    return blob;
}

void sd_blob_write(sd_session *session, const char *table, int64_t row, sd_text text) {
    sqlite3_blob *blob = open_blob(session, table, row, true);
    if (blob) check(session, sqlite3_blob_write(blob, text.bytes, (int)text.length, 0));
    check(session, sqlite3_blob_close(blob));
}

void sd_blob_read(sd_session *session, const char *table, int64_t row, sd_writer *text) {
    sqlite3_blob *blob = open_blob(session, table, row, false);
    char piece[64 << 10];
    for (int at = 0, length; !text->failed && at < sqlite3_blob_bytes(blob); at += length) {
        length = SD_MIN(sqlite3_blob_bytes(blob) - at, (int)sizeof piece);
        if (!check(session, sqlite3_blob_read(blob, piece, length, at))) break;
        sd_write_bytes(text, piece, (size_t)length);
    }
    sqlite3_blob_close(blob);
}

static bool is_in_transaction(const sd_connection *connection) {
    return !sqlite3_get_autocommit(connection->handle);
}

static void begin_writing(sd_session *session) {
    sd_database *database = session->database;
    database->arriving++;
    pthread_mutex_lock(&database->lock);
    database->arriving--;
    session->connection = database->writer;
    if (!is_in_transaction(database->writer)) {
        const char *pragma = session->access == SD_DURABLE ? "PRAGMA synchronous = FULL"
                                                           : "PRAGMA synchronous = NORMAL";
        if (database->synchronous != session->access &&
            check(session, execute(database->writer, pragma)))
            database->synchronous = session->access;
        sd_sql(session, "BEGIN IMMEDIATE", "");
    }
    sd_sql(session, "SAVEPOINT member", "");
}

sd_session sd_session_begin(sd_database *database, sd_access access, sd_error *error) {
    sd_session session = {.database = database, .access = access, .error = error};
    if (access != SD_READ) begin_writing(&session);
    else if (!(session.connection = sd_shelf_take(&database->readers)))
        session.connection = open_connection(&session, SET_UP_READER);
    return session;
}

/* Commits, and tells every member how it went. A full disk may already have undone them all. */
static void settle_group(sd_database *database) {
    sd_connection *writer = database->writer;
    int code = is_in_transaction(writer) ? execute(writer, "COMMIT") : SQLITE_FULL;
    if (is_in_transaction(writer)) execute(writer, "ROLLBACK");
    for (member *each = database->group; each; each = each->next) {
        check(each->session, code);
        each->is_settled = true;
    }
    database->group = NULL;
    database->group_size = 0;
    pthread_cond_broadcast(&database->settled);
}

static void end_writing(sd_session *session) {
    sd_database *database = session->database;
    sd_connection *writer = database->writer;
    sd_sql(session, "RELEASE member", "");
    if (session->status != SD_OK && execute(writer, "ROLLBACK TO member; RELEASE member"))
        execute(writer, "ROLLBACK");

    member self = {database->group, session};
    database->group = &self;
    /* A casual transaction is never left open, as a durable session might join it. */
    if (++database->group_size == MAX_GROUP || !database->arriving ||
        database->synchronous != SD_DURABLE || !is_in_transaction(writer))
        settle_group(database);
    while (!self.is_settled) pthread_cond_wait(&database->settled, &database->lock);
    pthread_mutex_unlock(&database->lock);
}

sd_status sd_session_end(sd_session *session) {
    sd_connection *connection = session->connection;
    for (size_t i = 0; connection && i < connection->prepared_count; i++)
        if (sqlite3_stmt_busy(connection->prepared[i].statement))
            check(session, sqlite3_reset(connection->prepared[i].statement));
    if (session->access != SD_READ) end_writing(session);
    else if (connection && !sd_shelf_put(&session->database->readers, connection))
        disconnect(connection);
    return session->status;
}

static int64_t read_format(sd_session *session) {
    sqlite3_stmt *row = sd_sql(session, "PRAGMA user_version", "");
    int64_t format = row ? sqlite3_column_int64(row, 0) : -1;
    sqlite3_reset(row);
    return format;
}

static sd_status install(sd_database *database, const char *schema, sd_error *error) {
    sd_session session = sd_session_begin(database, SD_DURABLE, error);
    if (read_format(&session) == 0) check(&session, execute(session.connection, schema));
    int64_t format = read_format(&session);
    SD_TRY(sd_session_end(&session));
    return sd_store_check_format(format, error);
}

sd_status sd_database_open(const char *path, const char *schema, sd_database **database,
                           sd_error *error) {
    sd_database *self = calloc(1, sizeof *self);
    if (!self) return sd_fail(error, SD_UNAVAILABLE, NULL, "no memory is free");
    *self = (sd_database){
        .path = strdup(path),
        .readers = {PTHREAD_MUTEX_INITIALIZER},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .settled = PTHREAD_COND_INITIALIZER,
        .synchronous = SD_DURABLE,
    };
    sd_session session = {.database = self, .error = error};
    if (self->path) self->writer = open_connection(&session, SET_UP_WRITER);
    else note_failure(&session, SQLITE_NOMEM);
    sd_status status = self->writer ? install(self, schema, error) : session.status;
    if (status == SD_OK) *database = self;
    else sd_database_close(self);
    return status;
}

void sd_database_close(sd_database *database) {
    for (sd_connection *reader; (reader = sd_shelf_take(&database->readers));) disconnect(reader);
    disconnect(database->writer);
    free(database->path);
    free(database);
}
