#include "sim/engine/queue.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <gsl/gsl_randist.h>

enum { EVENTS = 2000 };

typedef struct {
    LIST(uint32_t) ran;
} Log;

static void note(void *owner, uint32_t id) {
    LIST_PUSH(((Log *)owner)->ran, id);
}

static int by_time_priority_and_id(const void *first, const void *second) {
    const Event *a = first, *b = second;
    return a->time != b->time           ? (int)(a->time - b->time)
           : a->priority != b->priority ? a->priority - b->priority
                                        : (int)a->id - (int)b->id;
}

TEST(events_run_as_a_sorted_list_would_without_the_cancelled_ones) {
    RandomStream stream = random_stream(1, "test", "queue");
    Queue *queue = queue_create();
    Log log = {0};
    Event events[EVENTS];
    EventTicket tickets[EVENTS];
    for (uint32_t id = 0; id < EVENTS; id++) {
        events[id] = (Event){.time = trial_pick(&stream, 50),
                             .priority = (int32_t)trial_pick(&stream, 3),
                             .id = id,
                             .handler = note,
                             .owner = &log};
        tickets[id] = queue_schedule(queue, events[id]);
    }
    size_t kept = 0;
    for (uint32_t id = 0; id < EVENTS; id++)
        if (trial_pick(&stream, 3))
            events[kept++] = events[id];
        else
            EXPECT(queue_cancel(queue, tickets[id]) && !queue_cancel(queue, tickets[id]));
    qsort(events, kept, sizeof *events, by_time_priority_and_id);
    queue_run_until(queue, 100);
    EXPECT_EQUAL(log.ran.count, kept);
    for (size_t i = 0; i < kept && i < log.ran.count; i++)
        EXPECT_EQUAL(log.ran.items[i], events[i].id);
    free(log.ran.items);
    queue_destroy(queue);
}

TEST(an_old_ticket_cannot_cancel_the_event_that_took_its_slot) {
    Queue *queue = queue_create();
    Log log = {0};
    const EventTicket old =
        queue_schedule(queue, (Event){.time = 1, .priority = 0, .id = 1, .handler = note, .owner = &log});
    queue_run_until(queue, 1);
    queue_schedule(queue, (Event){.time = 2, .priority = 0, .id = 2, .handler = note, .owner = &log});
    EXPECT(!queue_cancel(queue, old) && !queue_cancel(queue, (EventTicket){0}));
    queue_run_until(queue, 2);
    EXPECT_EQUAL(log.ran.count, 2);
    free(log.ran.items);
    queue_destroy(queue);
}

typedef struct {
    Queue *queue;
    RandomStream arrivals, services;
    double arrival_rate, service_rate, waited_s;
    LIST(TimeNs) arrived;
    size_t served;
} Server;

static void after_exponential(Server *server, RandomStream *stream, double rate, EventHandler *handler) {
    const gsl_rng generator = random_generator(stream);
    queue_schedule(server->queue,
                   (Event){.time = clock_after(queue_now(server->queue), gsl_ran_exponential(&generator, 1 / rate)),
                           .priority = 0,
                           .id = 0,
                           .handler = handler,
                           .owner = server});
}

static void on_departure(void *owner, uint32_t id);

static void begin_service(Server *server) {
    server->waited_s += clock_seconds(queue_now(server->queue) - server->arrived.items[server->served]);
    after_exponential(server, &server->services, server->service_rate, on_departure);
}

static void on_departure(void *owner, uint32_t id) {
    Server *server = owner;
    (void)id;
    if (++server->served < server->arrived.count)
        begin_service(server);
}

static void on_arrival(void *owner, uint32_t id) {
    Server *server = owner;
    (void)id;
    LIST_PUSH(server->arrived, queue_now(server->queue));
    if (server->arrived.count == server->served + 1)
        begin_service(server);
    after_exponential(server, &server->arrivals, server->arrival_rate, on_arrival);
}

TEST(an_mm1_queue_has_its_textbook_mean_wait) {
    for (int tenths = 3; tenths <= 7; tenths += 4) {
        const double load = tenths / 10.0;
        Server server = {.queue = queue_create(),
                         .arrivals = random_stream(7, "arrivals", "mm1"),
                         .services = random_stream(7, "services", "mm1"),
                         .arrival_rate = 2 * load,
                         .service_rate = 2};
        on_arrival(&server, 0);
        queue_run_until(server.queue, clock_after(0, 1e6 / server.arrival_rate));
        EXPECT_NEAR(server.waited_s / (double)server.served, load / (server.service_rate - server.arrival_rate), 0.02);
        free(server.arrived.items);
        queue_destroy(server.queue);
    }
}
