/* server/http.h: libmicrohttpd's calls, which turn requests into exchanges and back. */
#pragma once
#include "server/server.h"

/* Starts `server->daemon`, which takes over the listening socket. It has no thread of its own: in
 * 0.9.75 that one stalls when exactly 128 events are ready. */
bool sd_http_start(sd_server *server, int listener);
