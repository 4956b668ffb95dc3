/* server/solving.h: what the routes that solve or check a request share. */
#pragma once
#include "server/exchange.h"

/* The progress of a solve that has reported none. */
#define SD_NO_PROGRESS "{\"elapsed_ms\":0,\"nodes\":0}"

/* A step: hands the request in the body to the solver's pool. */
void sd_hand_to_solver(sd_exchange *exchange, sd_handler *work, sd_handler *then);
/* Work: solves or checks `order.request` as the exchange's kind and owner, and sets the answer. */
void sd_solve_for(sd_exchange *exchange, sd_work_order order);
