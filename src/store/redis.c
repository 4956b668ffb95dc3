/* The store in Redis or Valkey. Each call is one script, and so is atomic. All keys start with
 * `solverd:`, and docs/operating.md lists them.
 *
 * Unfinished jobs are entries of one stream, read by one consumer group. A claim is a pending
 * entry, a renewal resets its idle time, and one idle for longer than the lease is taken over. */
#include "store/redis_client.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every script answers {an sd_refusal, values...}. */
_Static_assert(SD_NO_MODEL == 1 && SD_TOO_MANY_BYTES == 6, "the scripts' numbers for refusals");
#define SCRIPT(arguments)                                                                          \
    "local " arguments " = unpack(ARGV) "                                                          \
    "local NO_MODEL, NO_JOB, KEY_REUSED, BACKLOG_FULL, TOO_MANY_JOBS, TOO_MANY_BYTES = "           \
    "1,2,3,4,5,6 "                                                                                 \
    "local call, queue = redis.call, 'solverd:queue' "                                             \
    "local function key(...) return 'solverd:' .. table.concat({...}, ':') end "                   \
    "local function now() local t = call('TIME') return t[1] * 1000 + math.floor(t[2] / 1000) "    \
    "end "                                                                                         \
    "local function tally(who, field, n) return call('HINCRBY', key('owner', who), field, n) end " \
    "local function past(cap, who, field, n) "                                                     \
    "  return cap ~= '0' and (call('HGET', key('owner', who), field) or 0) + n > cap + 0 end "
#define MODEL_RECORD                                                                               \
    "local function record(id) return {id, unpack(call('HMGET', key('model', owner, id), "         \
    "  'serial', 'created', 'bytes', 'description'))} end "
#define JOB_RECORD                                                                                 \
    "local function record(id) return {id, unpack(call('HMGET', key('job', id), 'kind', 'state', " \
    "  'serial', 'created', 'started', 'ended', 'tries', 'ticket'))} end "
#define LIST(set)                                                                                  \
    "local reply = {0} "                                                                           \
    "for i, id in ipairs(call('ZREVRANGEBYSCORE', key('" set "', owner), '(' .. before, '-inf', "  \
    "  'LIMIT', 0, limit)) do reply[i + 1] = record(id) end return reply"
#define OWN_JOB                                                                                    \
    "local job = key('job', id) if call('HGET', job, 'owner') ~= owner then return {NO_JOB} end "
#define CLAIMED_JOB                                                                                \
    "local job = key('job', id) "                                                                  \
    "local newest, ended, entry, owner = "                                                         \
    "  unpack(call('HMGET', job, 'ticket', 'ended', 'entry', 'owner')) "                           \
    "if newest ~= ticket or ended then return {NO_JOB} end "
#define DEQUEUE                                                                                    \
    "local function dequeue(owner, entry) call('XACK', queue, 'nodes', entry) "                    \
    "  call('XDEL', queue, entry) tally(owner, 'unfinished', -1) end "
#define FORGET                                                                                     \
    DEQUEUE "local function forget(id) call('ZREM', key('ended'), id) "                            \
            "  local owner, bytes, ended, entry, name = unpack(call('HMGET', key('job', id), "     \
            "    'owner', 'bytes', 'ended', 'entry', 'idempotency_key')) "                         \
            "  if not owner then return end "                                                      \
            "  if not ended then dequeue(owner, entry) end "                                       \
            "  if name ~= '' then call('HDEL', key('keys', owner), name) end "                     \
            "  tally(owner, 'bytes', 0 - bytes) call('ZREM', key('jobs', owner), id) "             \
            "  call('UNLINK', key('job', id), key('job-text', id)) end "

typedef struct redis_store {
    sd_store base;
    sd_redis client;
    char node[17];
} redis_store;

typedef struct script_call {
    sd_store *store;
    sd_error *error;
    sd_patience patience;
    redisReply *reply; /* until `end` */
    sd_status status;
} script_call;

static sd_text text_at(const redisReply *reply, size_t index) {
    const redisReply *item = index < reply->elements ? reply->element[index] : NULL;
    return item && item->str ? (sd_text){item->str, (size_t)item->len} : (sd_text){""};
}

static int64_t number_at(const redisReply *reply, size_t index) {
    if (index < reply->elements && reply->element[index]->type == REDIS_REPLY_INTEGER)
        return reply->element[index]->integer;
    return strtoll(text_at(reply, index).bytes, NULL, 10);
}

/* Returns whether the script ran and did not refuse. */
static bool run(script_call *call, const char *script, const char *types, ...) {
    va_list arguments;
    va_start(arguments, types);
    call->status = sd_redis_run(&((redis_store *)call->store)->client, call->patience, &call->reply,
                                call->error, script, types, arguments);
    va_end(arguments);
    if (call->status == SD_OK)
        call->status =
            sd_store_refuse(call->store, (sd_refusal)number_at(call->reply, 0), call->error);
    return call->status == SD_OK;
}

static sd_status end(script_call *call) {
    freeReplyObject(call->reply);
    return call->status;
}

static sd_status put_model(sd_store *store, sd_ref model, sd_text text, sd_text description,
                           bool *is_new, sd_error *error) {
    static const char script[] = SCRIPT("owner, id, text, description, cap") //
        "if call('EXISTS', key('model', owner, id)) == 1 then return {0, 0} end "
        "if past(cap, owner, 'bytes', #text) then return {TOO_MANY_BYTES} end "
        "local serial = call('INCR', key('serial')) "
        "call('SET', key('model-text', id), text, 'NX') "
        "call('SADD', key('model-owners', id), owner) "
        "call('HSET', key('model', owner, id), 'serial', serial, 'created', now(), "
        "  'bytes', #text, 'description', description) "
        "call('ZADD', key('models', owner), serial, id) "
        "tally(owner, 'bytes', #text) return {0, 1}";
    script_call call = {store, error};
    if (run(&call, script, "sstti", model.owner, model.id, text, description,
            store->options.owner_bytes))
        *is_new = number_at(call.reply, 1);
    return end(&call);
}

static void visit_models(const redisReply *reply, sd_visitor visitor) {
    for (size_t i = 1; i < reply->elements; i++) {
        const redisReply *row = reply->element[i];
        sd_model_record model = {text_at(row, 0).bytes, number_at(row, 1), number_at(row, 2),
                                 number_at(row, 3), text_at(row, 4)};
        visitor.model(visitor.context, &model);
    }
}

static const char describe_script[] = SCRIPT("owner, id") MODEL_RECORD
    "local model = record(id) return model[2] and {0, model} or {NO_MODEL}";

static sd_status find_model(sd_store *store, sd_ref model, sd_error *error) {
    script_call call = {store, error, SD_REDIS_HASTY};
    run(&call, describe_script, "ss", model.owner, model.id);
    return end(&call);
}

static sd_status read_model(sd_store *store, const char *id, sd_writer *text, sd_error *error) {
    static const char script[] = SCRIPT("id") //
        "local text = call('GET', key('model-text', id)) return text and {0, text} or {NO_MODEL}";
    script_call call = {store, error};
    if (run(&call, script, "s", id))
        sd_write_bytes(text, text_at(call.reply, 1).bytes, text_at(call.reply, 1).length);
    if (text->failed) call.status = sd_store_refuse(store, SD_NO_MEMORY, error);
    return end(&call);
}

static sd_status describe_model(sd_store *store, sd_ref model, sd_visitor visitor,
                                sd_error *error) {
    script_call call = {store, error};
    if (run(&call, describe_script, "ss", model.owner, model.id)) visit_models(call.reply, visitor);
    return end(&call);
}

static sd_status list_models(sd_store *store, sd_page page, sd_visitor visitor, sd_error *error) {
    static const char script[] = SCRIPT("owner, before, limit") MODEL_RECORD LIST("models");
    script_call call = {store, error};
    if (run(&call, script, "sii", page.owner, page.before, page.limit))
        visit_models(call.reply, visitor);
    return end(&call);
}

static sd_status delete_model(sd_store *store, sd_ref model, sd_error *error) {
    static const char script[] = SCRIPT("owner, id") //
        "local bytes = call('HGET', key('model', owner, id), 'bytes') "
        "if not bytes then return {NO_MODEL} end "
        "call('DEL', key('model', owner, id)) call('ZREM', key('models', owner), id) "
        "call('SREM', key('model-owners', id), owner) tally(owner, 'bytes', 0 - bytes) "
        "if call('SCARD', key('model-owners', id)) == 0 then "
        "  call('UNLINK', key('model-text', id)) end return {0}";
    script_call call = {store, error};
    run(&call, script, "ss", model.owner, model.id);
    return end(&call);
}

static sd_status add_job(sd_store *store, const sd_new_job *job, char id[SD_ID_BYTES],
                         sd_error *error) {
    static const char script[] =
        SCRIPT("owner, id, kind, request, name, fingerprint, backlog, job_cap, byte_cap") //
        "local earlier = name ~= '' and call('HGET', key('keys', owner), name) "
        "if earlier then return call('HGET', key('job', earlier), 'fingerprint') == fingerprint "
        "  and {0, earlier} or {KEY_REUSED} end "
        "if past(byte_cap, owner, 'bytes', #request) then return {TOO_MANY_BYTES} end "
        "if past(job_cap, owner, 'unfinished', 1) then return {TOO_MANY_JOBS} end "
        "if backlog ~= '0' and call('XLEN', queue) >= backlog + 0 then return {BACKLOG_FULL} end "
        "local serial = call('INCR', key('serial')) "
        "call('SET', key('job-text', id), request) "
        "call('HSET', key('job', id), 'owner', owner, 'kind', kind, 'state', 0, 'serial', serial, "
        "  'created', now(), 'bytes', #request, 'tries', 0, 'ticket', 0, 'idempotency_key', name, "
        "  'fingerprint', fingerprint, 'entry', call('XADD', queue, '*', 'id', id)) "
        "call('ZADD', key('jobs', owner), serial, id) "
        "if name ~= '' then call('HSET', key('keys', owner), name, id) end "
        "tally(owner, 'bytes', #request) tally(owner, 'unfinished', 1) return {0, id}";
    const sd_store_options *caps = &store->options;
    script_call call = {store, error};
    if (run(&call, script, "ssstssiii", job->ref.owner, job->ref.id, job->kind, job->request,
            job->idempotency_key, job->fingerprint, caps->backlog, caps->owner_jobs,
            caps->owner_bytes))
        snprintf(id, SD_ID_BYTES, "%s", text_at(call.reply, 1).bytes);
    return end(&call);
}

static void visit_jobs(const redisReply *reply, sd_visitor visitor) {
    for (size_t i = 1; i < reply->elements; i++) {
        const redisReply *row = reply->element[i];
        sd_job_record job = {
            .id = text_at(row, 0).bytes,
            .kind = text_at(row, 1).bytes,
            .state = (sd_job_state)number_at(row, 2),
            .serial = number_at(row, 3),
            .created = number_at(row, 4),
            .started = number_at(row, 5),
            .ended = number_at(row, 6),
            .tries = number_at(row, 7),
            .ticket = number_at(row, 8),
            .progress = text_at(row, 9),
            .text = text_at(row, 10),
        };
        visitor.job(visitor.context, &job);
    }
}

static sd_status read_job(sd_store *store, sd_ref job, sd_job_text with, sd_visitor visitor,
                          sd_error *error) {
    static const char script[] = SCRIPT("owner, id, with") OWN_JOB JOB_RECORD
        "local row = record(id) local state = row[3] + 0 "
        "row[10] = call('HGET', job, 'progress') "
        "if (with == 'outcome' and state > 1) or (with == 'request' and state == 0) then "
        "  row[11] = call('GET', key('job-text', id)) end return {0, row}";
    static const char *const names[] = {[SD_JOB_OUTCOME] = "outcome", [SD_JOB_REQUEST] = "request"};
    script_call call = {store, error};
    if (run(&call, script, "sss", job.owner, job.id, names[with])) visit_jobs(call.reply, visitor);
    return end(&call);
}

static sd_status list_jobs(sd_store *store, sd_page page, sd_visitor visitor, sd_error *error) {
    static const char script[] = SCRIPT("owner, before, limit") JOB_RECORD LIST("jobs");
    script_call call = {store, error};
    if (run(&call, script, "sii", page.owner, page.before, page.limit))
        visit_jobs(call.reply, visitor);
    return end(&call);
}

static sd_status cancel_job(sd_store *store, sd_ref job, sd_error *error) {
    static const char script[] =
        SCRIPT("owner, id") OWN_JOB "call('HSET', job, 'cancelled', 1) return {0}";
    script_call call = {store, error};
    run(&call, script, "ss", job.owner, job.id);
    return end(&call);
}

static sd_status delete_job(sd_store *store, sd_ref job, sd_error *error) {
    static const char script[] = SCRIPT("owner, id") OWN_JOB FORGET "forget(id) return {0}";
    script_call call = {store, error};
    run(&call, script, "ss", job.owner, job.id);
    return end(&call);
}

static sd_status claim_job(sd_store *store, sd_claim *claim, sd_writer *request, sd_error *error) {
    static const char script[] = SCRIPT("node, lease") //
        "if call('XLEN', queue) == 0 then return {NO_JOB} end "
        "if #call('XINFO', 'GROUPS', queue) == 0 then call('XGROUP', 'CREATE', queue, 'nodes', 0) "
        "end "
        "local stale = call('XPENDING', queue, 'nodes', 'IDLE', lease, '-', '+', 1)[1] "
        "local entry = stale and call('XCLAIM', queue, 'nodes', node, 0, stale[1])[1] "
        "if not entry then "
        "  local read = call('XREADGROUP', 'GROUP', 'nodes', node, 'COUNT', 1, 'STREAMS', queue, "
        "    '>') "
        "  entry = read and read[1][2][1] end "
        "if not entry then return {NO_JOB} end "
        "local id = entry[2][2] local job = key('job', id) "
        "local owner, kind, cancelled = unpack(call('HMGET', job, 'owner', 'kind', 'cancelled')) "
        "if not owner then call('XACK', queue, 'nodes', entry[1]) call('XDEL', queue, entry[1]) "
        "  return {NO_JOB} end "
        "call('HDEL', job, 'progress') call('HSET', job, 'state', 1, 'started', now()) "
        "return {0, id, owner, kind, call('HINCRBY', job, 'ticket', 1), "
        "  call('HINCRBY', job, 'tries', 1), cancelled, call('GET', key('job-text', id))}";
    script_call call = {store, error};
    if (!run(&call, script, "si", ((redis_store *)store)->node, store->options.lease_ms))
        return end(&call);
    const redisReply *row = call.reply;
    *claim = (sd_claim){
        .ticket = number_at(row, 4), .tries = number_at(row, 5), .is_cancelled = number_at(row, 6)};
    snprintf(claim->id, sizeof claim->id, "%s", text_at(row, 1).bytes);
    snprintf(claim->owner, sizeof claim->owner, "%s", text_at(row, 2).bytes);
    snprintf(claim->kind, sizeof claim->kind, "%s", text_at(row, 3).bytes);
    sd_write_bytes(request, text_at(row, 7).bytes, text_at(row, 7).length);
    return end(&call);
}

static sd_status renew_job(sd_store *store, sd_claim *claim, sd_text progress, sd_error *error) {
    static const char script[] = SCRIPT("id, ticket, node, progress") CLAIMED_JOB
        "call('XCLAIM', queue, 'nodes', node, 0, entry, 'JUSTID') "
        "if progress ~= '' then call('HSET', job, 'progress', progress) end "
        "return {0, call('HGET', job, 'cancelled')}";
    script_call call = {store, error};
    if (run(&call, script, "sist", claim->id, claim->ticket, ((redis_store *)store)->node,
            progress))
        claim->is_cancelled = number_at(call.reply, 1);
    return end(&call);
}

static sd_status finish_job(sd_store *store, const sd_claim *claim, sd_job_state state,
                            sd_text outcome, sd_error *error) {
    static const char script[] = SCRIPT("id, ticket, state, outcome") CLAIMED_JOB DEQUEUE
        "call('SET', key('job-text', id), outcome) "
        "tally(owner, 'bytes', #outcome - call('HGET', job, 'bytes')) "
        "call('HSET', job, 'state', state, 'ended', now(), 'bytes', #outcome) "
        "call('HDEL', job, 'progress') call('ZADD', key('ended'), now(), id) "
        "dequeue(owner, entry) return {0}";
    script_call call = {store, error};
    run(&call, script, "siit", claim->id, claim->ticket, (int64_t)state, outcome);
    return end(&call);
}

/* The entry is made to look long idle, so it keeps its place at the head of the queue. */
static sd_status release_job(sd_store *store, const sd_claim *claim, sd_error *error) {
    static const char script[] = SCRIPT("id, ticket, node") CLAIMED_JOB
        "call('XCLAIM', queue, 'nodes', node, 0, entry, 'TIME', 1, 'JUSTID') "
        "call('HDEL', job, 'started', 'progress') call('HSET', job, 'state', 0) "
        "call('HINCRBY', job, 'tries', -1) call('HINCRBY', job, 'ticket', 1) return {0}";
    script_call call = {store, error};
    run(&call, script, "sis", claim->id, claim->ticket, ((redis_store *)store)->node);
    return end(&call);
}

static sd_status tend(sd_store *store, int64_t *backlog, sd_error *error) {
    static const char script[] = SCRIPT("ours, ttl, lease") FORGET
        "local format = call('GET', key('format')) "
        "if not format then call('SET', key('format'), ours) "
        "elseif format ~= ours then return {0, format} end "
        "for _, id in ipairs(call('ZRANGEBYSCORE', key('ended'), 0, now() - ttl, 'LIMIT', 0, "
        "1000)) "
        "  do forget(id) end "
        "if call('EXISTS', queue) == 1 and #call('XINFO', 'GROUPS', queue) > 0 then "
        "  for _, row in ipairs(call('XINFO', 'CONSUMERS', queue, 'nodes')) do "
        "    local name, pending, idle = row[2], row[4], row[6] "
        "    if pending == 0 and idle > lease + 0 then "
        "      call('XGROUP', 'DELCONSUMER', queue, 'nodes', name) end end end "
        "return {0, ours, call('XLEN', queue)}";
    script_call call = {store, error, SD_REDIS_PROBE};
    if (run(&call, script, "iii", (int64_t)SD_STORE_FORMAT, store->options.job_ttl_ms,
            store->options.lease_ms)) {
        call.status = sd_store_check_format(number_at(call.reply, 1), error);
        *backlog = number_at(call.reply, 2);
    }
    if (call.status == SD_INTERNAL) ((redis_store *)store)->client.is_away = true;
    return end(&call);
}

static void close_store(sd_store *store) {
    sd_redis_release(&((redis_store *)store)->client);
    free(store);
}

static const sd_store_ops ops = {
    put_model, find_model, read_model,  describe_model, list_models, delete_model,
    add_job,   read_job,   list_jobs,   cancel_job,     delete_job,  claim_job,
    renew_job, finish_job, release_job, tend,           close_store,
};

sd_status sd_redis_open(const sd_store_options *options, sd_store **store, sd_error *error) {
    redis_store *self = malloc(sizeof *self);
    if (!self) return sd_fail(error, SD_UNAVAILABLE, NULL, "no memory is free");
    self->base = (sd_store){&ops, *options};
    snprintf(self->node, sizeof self->node, "%08x%08x", randombytes_random(), randombytes_random());
    int64_t backlog;
    sd_status status = sd_redis_init(&self->client, options->redis_url, error);
    if (status == SD_OK) status = tend(&self->base, &backlog, error);
    if (status != SD_OK && status != SD_UNAVAILABLE) {
        close_store(&self->base);
        return status;
    }
    *store = &self->base;
    return SD_OK;
}
