/* Checks each HTTP request's origin, method and size, before the classroom sees it. */
#pragma once

#include "teaching/classroom/classroom.h"

#include <microhttpd.h>

typedef struct {
    Classroom *room;
    bool on_loopback;
    Label public_host; /* of --url, with its port if it has one; or "" */
} Gate;

/* libmicrohttpd's two callbacks. `gate_handle` takes a `Gate` as its first argument. */
enum MHD_Result gate_handle(void *gate, struct MHD_Connection *connection, const char *url, const char *method,
                            const char *version, const char *upload, size_t *upload_size, void **context);
void gate_finish(void *unused, struct MHD_Connection *connection, void **context, enum MHD_RequestTerminationCode code);
