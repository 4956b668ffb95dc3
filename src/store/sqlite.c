/* The store in a data folder. Each process locks one byte of `nodes.lock`, at the offset that is
 * its node number, so the jobs of one that has died are known, and taken over, at once. */
#include "core/clock.h"
#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS(number) #number
#define AS_TEXT(number) DIGITS(number)

/* `jobs.state` is an sd_job_state. Long texts have tables of their own, as SQLite rewrites a whole
 * row to change one column. Triggers keep `owners` current. */
static const char schema[] =
    "CREATE TABLE owners (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL,"
    " unfinished INTEGER NOT NULL);"
    "CREATE TABLE models (serial INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL,"
    " id TEXT NOT NULL, created INTEGER NOT NULL, bytes INTEGER NOT NULL,"
    " description BLOB NOT NULL, UNIQUE (id, owner));"
    "CREATE INDEX models_by_owner ON models (owner, serial);"
    "CREATE TABLE model_texts (serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    " text BLOB NOT NULL);"
    "CREATE TABLE jobs (serial INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL,"
    " id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, created INTEGER NOT NULL,"
    " bytes INTEGER NOT NULL, idempotency_key TEXT, fingerprint TEXT,"
    " state INTEGER NOT NULL DEFAULT 0, started INTEGER, ended INTEGER,"
    " tries INTEGER NOT NULL DEFAULT 0, ticket INTEGER NOT NULL DEFAULT 0, node INTEGER,"
    " cancelled INTEGER NOT NULL DEFAULT 0, progress BLOB, UNIQUE (owner, idempotency_key));"
    "CREATE INDEX jobs_by_owner ON jobs (owner, serial);"
    "CREATE INDEX jobs_by_state ON jobs (state, serial);"
    "CREATE INDEX jobs_by_end ON jobs (ended) WHERE ended IS NOT NULL;"
    "CREATE TABLE job_texts (serial INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,"
    " text BLOB NOT NULL);"
    "CREATE TRIGGER model_added AFTER INSERT ON models BEGIN"
    " INSERT INTO owners VALUES (new.owner, new.bytes, 0)"
    "  ON CONFLICT (name) DO UPDATE SET bytes = bytes + new.bytes; END;"
    "CREATE TRIGGER model_dropped AFTER DELETE ON models BEGIN"
    " UPDATE owners SET bytes = bytes - old.bytes WHERE name = old.owner;"
    " DELETE FROM model_texts WHERE id = old.id"
    "  AND NOT EXISTS (SELECT 1 FROM models WHERE id = old.id); END;"
    "CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN"
    " INSERT INTO owners VALUES (new.owner, new.bytes, 1) ON CONFLICT (name)"
    "  DO UPDATE SET bytes = bytes + new.bytes, unfinished = unfinished + 1; END;"
    "CREATE TRIGGER job_ended AFTER UPDATE OF ended ON jobs BEGIN"
    " UPDATE owners SET bytes = bytes - old.bytes + new.bytes, unfinished = unfinished - 1"
    "  WHERE name = old.owner; END;"
    "CREATE TRIGGER job_dropped AFTER DELETE ON jobs BEGIN"
    " UPDATE owners SET bytes = bytes - old.bytes, unfinished = unfinished - (old.state < 2)"
    "  WHERE name = old.owner; END;"
    "PRAGMA user_version = " AS_TEXT(SD_STORE_FORMAT);

#define MODEL_COLUMNS "id, serial, created, bytes, description"
#define JOB_COLUMNS "id, kind, state, serial, created, started, ended, tries, ticket"
#define PAGE "WHERE owner = ? AND serial < ? ORDER BY serial DESC LIMIT ?"
#define CLAIMED "WHERE id = ? AND ticket = ? AND state < 2"

typedef struct sqlite_store {
    sd_store base;
    sd_database *database;
    int lock_file;
    int64_t node;
} sqlite_store;

static sd_session begin(sd_store *store, sd_access access, sd_error *error) {
    return sd_session_begin(((sqlite_store *)store)->database, access, error);
}

static void refuse(sd_store *store, sd_session *session, sd_refusal refusal) {
    if (session->status == SD_OK) session->status = sd_store_refuse(store, refusal, session->error);
}

/* Ends a session whose whole work was one statement that had to find a row. */
static sd_status end_found(sd_store *store, sd_session *session, const sqlite3_stmt *row,
                           sd_refusal absent) {
    if (!row) refuse(store, session, absent);
    return sd_session_end(session);
}

/* A query with no row counts as 0. */
static int64_t number(sqlite3_stmt *row, int column) {
    return row ? sqlite3_column_int64(row, column) : 0;
}

static int64_t count_backlog(sd_session *session) {
    return number(sd_sql(session, "SELECT sum(unfinished) FROM owners", ""), 0);
}

static void check_quotas(sd_store *store, sd_session *session, const char *owner, sd_text text,
                         bool is_job) {
    const sd_store_options *caps = &store->options;
    sqlite3_stmt *row =
        sd_sql(session, "SELECT bytes, unfinished FROM owners WHERE name = ?", "s", owner);
    if (caps->owner_bytes && number(row, 0) + (int64_t)text.length > caps->owner_bytes)
        refuse(store, session, SD_TOO_MANY_BYTES);
    if (is_job && caps->owner_jobs && number(row, 1) >= caps->owner_jobs)
        refuse(store, session, SD_TOO_MANY_JOBS);
    if (is_job && caps->backlog && count_backlog(session) >= caps->backlog)
        refuse(store, session, SD_BACKLOG_FULL);
}

static sqlite3_stmt *select_model(sd_session *session, sd_ref model) {
    return sd_sql(session, "SELECT " MODEL_COLUMNS " FROM models WHERE owner = ? AND id = ?", "ss",
                  model.owner, model.id);
}

static sqlite3_stmt *select_model_text(sd_session *session, const char *id) {
    return sd_sql(session, "SELECT serial FROM model_texts WHERE id = ?", "s", id);
}

static sd_status put_model(sd_store *store, sd_ref model, sd_text text, sd_text description,
                           bool *is_new, sd_error *error) {
    sd_session session = begin(store, SD_DURABLE, error);
    *is_new = !select_model(&session, model);
    if (!*is_new) return sd_session_end(&session);
    check_quotas(store, &session, model.owner, text, false);
    sd_sql(&session,
           "INSERT INTO models (owner, id, created, bytes, description) VALUES (?, ?, ?, ?, ?)",
           "ssiit", model.owner, model.id, sd_clock_unix_ms(), (int64_t)text.length, description);
    if (!select_model_text(&session, model.id)) {
        sd_sql(&session, "INSERT INTO model_texts (id, text) VALUES (?, zeroblob(?))", "si",
               model.id, (int64_t)text.length);
        int64_t serial = number(select_model_text(&session, model.id), 0);
        sd_blob_write(&session, "model_texts", serial, text);
    }
    return sd_session_end(&session);
}

static sd_status find_model(sd_store *store, sd_ref model, sd_error *error) {
    sd_session session = begin(store, SD_READ, error);
    return end_found(store, &session, select_model(&session, model), SD_NO_MODEL);
}

static sd_status read_model(sd_store *store, const char *id, sd_writer *text, sd_error *error) {
    sd_session session = begin(store, SD_READ, error);
    sqlite3_stmt *row = select_model_text(&session, id);
    if (row) sd_blob_read(&session, "model_texts", number(row, 0), text);
    if (text->failed) refuse(store, &session, SD_NO_MEMORY);
    return end_found(store, &session, row, SD_NO_MODEL);
}

static void visit_models(sd_session *session, sqlite3_stmt *row, sd_visitor visitor) {
    for (; row; row = sd_sql_next(session, row)) {
        sd_model_record model = {sd_sql_text(session, row, 0).bytes, number(row, 1), number(row, 2),
                                 number(row, 3), sd_sql_text(session, row, 4)};
        visitor.model(visitor.context, &model);
    }
}

static sd_status describe_model(sd_store *store, sd_ref model, sd_visitor visitor,
                                sd_error *error) {
    sd_session session = begin(store, SD_READ, error);
    sqlite3_stmt *row = select_model(&session, model);
    visit_models(&session, row, visitor);
    return end_found(store, &session, row, SD_NO_MODEL);
}

static sd_status list_models(sd_store *store, sd_page page, sd_visitor visitor, sd_error *error) {
    sd_session session = begin(store, SD_READ, error);
    sqlite3_stmt *row = sd_sql(&session, "SELECT " MODEL_COLUMNS " FROM models " PAGE, "sii",
                               page.owner, page.before, page.limit);
    visit_models(&session, row, visitor);
    return sd_session_end(&session);
}

static sd_status delete_model(sd_store *store, sd_ref model, sd_error *error) {
    sd_session session = begin(store, SD_DURABLE, error);
    sqlite3_stmt *row =
        sd_sql(&session, "DELETE FROM models WHERE owner = ? AND id = ? RETURNING 1", "ss",
               model.owner, model.id);
    return end_found(store, &session, row, SD_NO_MODEL);
}

static void write_job_text(sd_session *session, const char *id, sd_text text) {
    int64_t serial = number(sd_sql(session, "SELECT serial FROM jobs WHERE id = ?", "s", id), 0);
    sd_sql(session, "DELETE FROM job_texts WHERE serial = ?", "i", serial);
    sd_sql(session, "INSERT INTO job_texts VALUES (?, zeroblob(?))", "ii", serial,
           (int64_t)text.length);
    sd_blob_write(session, "job_texts", serial, text);
}

static sd_status add_job(sd_store *store, const sd_new_job *job, char id[SD_ID_BYTES],
                         sd_error *error) {
    sd_session session = begin(store, SD_DURABLE, error);
    sqlite3_stmt *earlier = sd_sql(
        &session, "SELECT id, fingerprint = ? FROM jobs WHERE owner = ? AND idempotency_key = ?",
        "sss", job->fingerprint, job->ref.owner, job->idempotency_key);
    snprintf(id, SD_ID_BYTES, "%s",
             earlier ? sd_sql_text(&session, earlier, 0).bytes : job->ref.id);
    if (earlier) {
        if (!number(earlier, 1)) refuse(store, &session, SD_KEY_REUSED);
        return sd_session_end(&session);
    }
    check_quotas(store, &session, job->ref.owner, job->request, true);
    sd_sql(&session,
           "INSERT INTO jobs (owner, id, kind, created, bytes, idempotency_key, fingerprint)"
           " VALUES (?, ?, ?, ?, ?, ?, ?)",
           "sssiiss", job->ref.owner, id, job->kind, sd_clock_unix_ms(),
           (int64_t)job->request.length, job->idempotency_key, job->fingerprint);
    write_job_text(&session, id, job->request);
    return sd_session_end(&session);
}

static sd_job_record job_of(sd_session *session, sqlite3_stmt *row) {
    return (sd_job_record){
        .id = sd_sql_text(session, row, 0).bytes,
        .kind = sd_sql_text(session, row, 1).bytes,
        .state = (sd_job_state)number(row, 2),
        .serial = number(row, 3),
        .created = number(row, 4),
        .started = number(row, 5),
        .ended = number(row, 6),
        .tries = number(row, 7),
        .ticket = number(row, 8),
    };
}

static sd_status read_job(sd_store *store, sd_ref job, sd_job_text with, sd_visitor visitor,
                          sd_error *error) {
    sd_session session = begin(store, SD_READ, error);
    sqlite3_stmt *row =
        sd_sql(&session, "SELECT " JOB_COLUMNS ", progress FROM jobs WHERE owner = ? AND id = ?",
               "ss", job.owner, job.id);
    if (!row) return end_found(store, &session, row, SD_NO_JOB);
    sd_job_record record = job_of(&session, row);
    sd_writer text = {&sd_process_budget};
    if ((with == SD_JOB_OUTCOME && sd_job_has_ended(record.state)) ||
        (with == SD_JOB_REQUEST && record.state == SD_JOB_QUEUED))
        sd_blob_read(&session, "job_texts", record.serial, &text);
    if (text.failed) refuse(store, &session, SD_NO_MEMORY);
    record.progress = sd_sql_text(&session, row, 9);
    record.text = (sd_text){text.text, text.length};
    if (session.status == SD_OK) visitor.job(visitor.context, &record);
    sd_writer_release(&text);
    return sd_session_end(&session);
}

static sd_status list_jobs(sd_store *store, sd_page page, sd_visitor visitor, sd_error *error) {
    sd_session session = begin(store, SD_READ, error);
    sqlite3_stmt *row = sd_sql(&session, "SELECT " JOB_COLUMNS " FROM jobs " PAGE, "sii",
                               page.owner, page.before, page.limit);
    for (; row; row = sd_sql_next(&session, row)) {
        sd_job_record record = job_of(&session, row);
        visitor.job(visitor.context, &record);
    }
    return sd_session_end(&session);
}

static sd_status cancel_job(sd_store *store, sd_ref job, sd_error *error) {
    sd_session session = begin(store, SD_DURABLE, error);
    sqlite3_stmt *row =
        sd_sql(&session, "UPDATE jobs SET cancelled = 1 WHERE owner = ? AND id = ? RETURNING 1",
               "ss", job.owner, job.id);
    return end_found(store, &session, row, SD_NO_JOB);
}

static sd_status delete_job(sd_store *store, sd_ref job, sd_error *error) {
    sd_session session = begin(store, SD_DURABLE, error);
    sqlite3_stmt *row = sd_sql(&session, "DELETE FROM jobs WHERE owner = ? AND id = ? RETURNING 1",
                               "ss", job.owner, job.id);
    return end_found(store, &session, row, SD_NO_JOB);
}

static struct flock lock_of(int64_t node) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = node, .l_len = 1};
}

/* The serial number of the job to claim, or 0. */
static int64_t find_claimable(const sqlite_store *self, sd_session *session) {
    sqlite3_stmt *row = sd_sql(
        session, "SELECT serial, node FROM jobs WHERE state = 1 AND node != ?", "i", self->node);
    for (; row; row = sd_sql_next(session, row)) {
        struct flock lock = lock_of(number(row, 1));
        if (fcntl(self->lock_file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK) break;
    }
    return number(row ? row : sd_sql(session, "SELECT min(serial) FROM jobs WHERE state = 0", ""),
                  0);
}

static sd_status claim_job(sd_store *store, sd_claim *claim, sd_writer *request, sd_error *error) {
    const sqlite_store *self = (sqlite_store *)store;
    /* Most calls find nothing, and should not queue behind writers to learn it. */
    sd_session session = begin(store, SD_READ, error);
    if (!find_claimable(self, &session)) refuse(store, &session, SD_NO_JOB);
    SD_TRY(sd_session_end(&session));

    session = begin(store, SD_CASUAL, error);
    int64_t serial = find_claimable(self, &session);
    sqlite3_stmt *row = sd_sql(&session,
                               "UPDATE jobs SET state = 1, node = ?, started = ?, progress = NULL,"
                               " tries = tries + 1, ticket = ticket + 1 WHERE serial = ?"
                               " RETURNING id, owner, kind, ticket, tries, cancelled",
                               "iii", self->node, sd_clock_unix_ms(), serial);
    if (row) {
        *claim = (sd_claim){
            .ticket = number(row, 3), .tries = number(row, 4), .is_cancelled = number(row, 5)};
        snprintf(claim->id, sizeof claim->id, "%s", sd_sql_text(&session, row, 0).bytes);
        snprintf(claim->owner, sizeof claim->owner, "%s", sd_sql_text(&session, row, 1).bytes);
        snprintf(claim->kind, sizeof claim->kind, "%s", sd_sql_text(&session, row, 2).bytes);
        sd_blob_read(&session, "job_texts", serial, request);
    }
    return end_found(store, &session, row, SD_NO_JOB);
}

static sd_status renew_job(sd_store *store, sd_claim *claim, sd_text progress, sd_error *error) {
    sd_session session = begin(store, progress.length ? SD_CASUAL : SD_READ, error);
    if (progress.length)
        sd_sql(&session, "UPDATE jobs SET progress = ? " CLAIMED, "tsi", progress, claim->id,
               claim->ticket);
    sqlite3_stmt *row =
        sd_sql(&session, "SELECT cancelled FROM jobs " CLAIMED, "si", claim->id, claim->ticket);
    if (row) claim->is_cancelled = number(row, 0);
    return end_found(store, &session, row, SD_NO_JOB);
}

static sd_status finish_job(sd_store *store, const sd_claim *claim, sd_job_state state,
                            sd_text outcome, sd_error *error) {
    sd_session session = begin(store, SD_DURABLE, error);
    sqlite3_stmt *row = sd_sql(
        &session,
        "UPDATE jobs SET state = ?, ended = ?, bytes = ?, progress = NULL " CLAIMED " RETURNING 1",
        "iiisi", (int64_t)state, sd_clock_unix_ms(), (int64_t)outcome.length, claim->id,
        claim->ticket);
    if (row) write_job_text(&session, claim->id, outcome);
    return end_found(store, &session, row, SD_NO_JOB);
}

static sd_status release_job(sd_store *store, const sd_claim *claim, sd_error *error) {
    sd_session session = begin(store, SD_CASUAL, error);
    sqlite3_stmt *row = sd_sql(&session,
                               "UPDATE jobs SET state = 0, started = NULL, progress = NULL,"
                               " tries = tries - 1, ticket = ticket + 1 " CLAIMED " RETURNING 1",
                               "si", claim->id, claim->ticket);
    return end_found(store, &session, row, SD_NO_JOB);
}

static sd_status tend(sd_store *store, int64_t *backlog, sd_error *error) {
    int64_t oldest = sd_clock_unix_ms() - store->options.job_ttl_ms;
    sd_session session = begin(store, SD_READ, error);
    *backlog = count_backlog(&session);
    bool has_litter = sd_sql(&session, "SELECT 1 FROM jobs WHERE ended <= ?", "i", oldest) ||
                      number(sd_sql(&session, "PRAGMA freelist_count", ""), 0) > 4096;
    SD_TRY(sd_session_end(&session));
    if (!has_litter) return SD_OK;

    /* With a full disk this fails, and the store is no less there to be read. */
    session = begin(store, SD_CASUAL, error);
    sd_sql(&session,
           "DELETE FROM jobs WHERE serial IN (SELECT serial FROM jobs WHERE ended <= ? LIMIT 2000)",
           "i", oldest);
    sqlite3_stmt *row = sd_sql(&session, "PRAGMA incremental_vacuum(1024)", "");
    while (row) row = sd_sql_next(&session, row);
    sd_session_end(&session);
    return SD_OK;
}

static void close_store(sd_store *store) {
    sqlite_store *self = (sqlite_store *)store;
    if (self->database) sd_database_close(self->database);
    if (self->lock_file >= 0) close(self->lock_file);
    free(self);
}

static const sd_store_ops ops = {
    put_model, find_model, read_model,  describe_model, list_models, delete_model,
    add_job,   read_job,   list_jobs,   cancel_job,     delete_job,  claim_job,
    renew_job, finish_job, release_job, tend,           close_store,
};

static sd_status open_files(sqlite_store *self, const char *folder, sd_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/nodes.lock", folder);
    self->lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct flock lock = lock_of(self->node);
    if (self->lock_file < 0 || fcntl(self->lock_file, F_OFD_SETLK, &lock) != 0)
        return sd_fail(error, SD_UNAVAILABLE, NULL, "cannot lock %s: %s", path, strerror(errno));
    snprintf(path, sizeof path, "%s/solverd.db", folder);
    sd_status status = sd_database_open(path, schema, &self->database, error);
    if (status != SD_OK) sd_error_append(error, " (%s)", path);
    return status;
}

sd_status sd_sqlite_open(const sd_store_options *options, sd_store **store, sd_error *error) {
    sqlite_store *self = malloc(sizeof *self);
    if (!self) return sd_fail(error, SD_UNAVAILABLE, NULL, "no memory is free");
    *self = (sqlite_store){{&ops, *options}, .node = randombytes_uniform(INT32_MAX)};
    sd_status status = open_files(self, options->folder, error);
    if (status == SD_OK) *store = &self->base;
    else close_store(&self->base);
    return status;
}
