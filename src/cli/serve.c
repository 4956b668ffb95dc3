/* `solverd serve`: the daemon's flags. */
#include "cli/address.h"
#include "server/server.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define IN(member) offsetof(sd_config, member)
#define FROM(least) .min = (least), .max = INT32_MAX

static const sd_flag serve_flags[] = {
    SD_HOST_FLAG,
    SD_PORT_FLAG,
    {"data", "DIR", IN(data),
     "The folder of stored models and jobs. Default: $XDG_DATA_HOME/solverd, "
     "or ~/.local/share/solverd.",
     SD_FLAG_TEXT},
    {"redis", "URL", IN(redis),
     "Keep models and jobs in Redis or Valkey, shared with other nodes: "
     "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE].",
     SD_FLAG_TEXT, .is_secret = true},

    {"api-key", "OWNER:SECRET,...", IN(api_key),
     "API keys. OWNER:SECRET:solve is a key for public "
     "pages, which cannot store, list or delete.",
     SD_FLAG_LIST, .is_secret = true},
    {"api-key-file", "FILE", IN(api_key_file),
     "More keys, one on each line. SIGHUP reads it again.", SD_FLAG_TEXT},
    {"open", NULL, IN(open), "Ask for no key, even on an address that is not loopback.",
     SD_FLAG_SWITCH},
    {"cors-origin", "ORIGIN,...", IN(cors_origin),
     "Origins whose pages may call, or *. Loopback and "
     "the server's own always may.",
     SD_FLAG_LIST},

    {"workers", "N", IN(workers),
     "Solves that run at once. Default: the cgroup's CPU limit, or the "
     "number of processors.",
     .min = 1, .max = 4096},
    {"queue", "N", IN(queue), "Synchronous requests that may wait for a worker; more get 503.",
     .fallback = "1024", FROM(0)},
    {"memory-mb", "N", IN(memory_mb),
     "Memory for the whole process. Default: the cgroup's limit, or "
     "the machine's memory.",
     FROM(32)},
    {"cache-mb", "N", IN(cache_mb),
     "Memory for compiled models. Default: about a fifth of --memory-mb.", FROM(1)},
    {"max-body-mb", "N", IN(max_body_mb), "The largest request body, as sent and as inflated.",
     .fallback = "64", .min = 1, .max = 900},
    {"max-time-ms", "N", IN(max_time_ms), "A longer limits.time_ms is cut to this.",
     .fallback = "3600000", FROM(1)},
    {"index-time-ms", "N", IN(index_time_ms),
     "Time for indexing a stored model; 0 builds no indexes.", .fallback = "30000", FROM(0)},
    {"max-connections", "N", IN(max_connections),
     "Open connections; more get 503. Memory and the limit "
     "on open files may lower it.",
     .fallback = "10000", FROM(1)},
    {"client-timeout-s", "N", IN(client_timeout_s),
     "Time for a client to send a request or to take a "
     "reply, with a second more for each 16 KB.",
     .fallback = "60", .min = 1, .max = 86400},
    {"drain-s", "N", IN(drain_s),
     "After SIGTERM, time for solves to finish before they are cancelled.", .fallback = "8",
     FROM(0)},

    {"backlog", "N", IN(backlog), "Unfinished jobs; more get 503.", .fallback = "10000", FROM(1)},
    {"job-ttl-s", "N", IN(job_ttl_s), "How long a job is kept after it ends.", .fallback = "86400",
     FROM(1)},
    {"job-lease-s", "N", IN(job_lease_s),
     "With Redis, the jobs of a node that is silent for this long "
     "are taken over.",
     .fallback = "10", FROM(1)},

    {"owner-solves", "N", IN(owner_solves),
     "One owner's synchronous solves at once on this node, and as many checks of new jobs; more "
     "get 429. Default: no cap.",
     FROM(0)},
    {"owner-jobs", "N", IN(owner_jobs),
     "One owner's unfinished jobs; more get 429. Default: no cap.", FROM(0)},
    {"owner-rate", "N", IN(owner_rate),
     "One owner's requests a second to this node; more get 429. "
     "Default: no cap.",
     .max = 1000000},
    {"owner-stored-mb", "N", IN(owner_stored_mb),
     "One owner's models, job requests and results; more "
     "get 413. Default: no cap.",
     FROM(0)},
    {"quiet", NULL, IN(quiet), "Log only the requests that end in a 5xx.", SD_FLAG_SWITCH},
    {0},
};

static int serve(void *settings, char **operands) {
    sd_config *config = settings;
    char folder[PATH_MAX];
    const char *shared = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (shared && *shared == '/') snprintf(folder, sizeof folder, "%s/solverd", shared);
    else snprintf(folder, sizeof folder, "%s/.local/share/solverd", home && *home ? home : ".");
    if (!config->data || !*config->data) config->data = folder;

    sd_error error;
    sd_status status = sd_serve(config, &error);
    if (status == SD_OK) return EXIT_SUCCESS;
    return sd_complain(status == SD_INVALID ? SD_EXIT_BAD_INPUT : SD_EXIT_FAILURE, "%s",
                       error.detail);
}

const sd_command sd_serve_command = {
    .name = "serve",
    .summary = "run the HTTP daemon",
    .help = "Serves the API until SIGTERM or Ctrl-C, and logs JSON lines to standard error.",
    .flags = serve_flags,
    .settings_size = sizeof(sd_config),
    .run = serve,
};
