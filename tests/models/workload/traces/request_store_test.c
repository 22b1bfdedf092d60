#include "models/workload/traces/request_store.h"
#include "sim/engine/random.h"
#include "tests/support/expect.h"

enum { TIMES = 50 };

/* Each request's `input` is its place in the file. The right order comes from a scan of the file for each time. */
static void expect_sorted(const uint32_t *times, uint32_t count, size_t batch_requests) {
    Arena arena = {0};
    Error error;
    RequestStore store = {.batch_requests = batch_requests};
    for (uint32_t row = 0; row < count; row++)
        REQUIRE(request_store_add(&store, (StoredRequest){.at = times[row], .input = row}, &error));
    EXPECT(request_store_sort(&store, &error));
    EXPECT((store.file != NULL) == (count > batch_requests));
    request_store_hand_over(&store, &arena);
    RequestPage page = {0};
    size_t index = 0, wrong = 0;
    for (uint32_t time = 0; time < TIMES; time++)
        for (uint32_t row = 0; row < count; row++)
            wrong += times[row] == time && request_store_get(&store, &page, index++).input != row;
    EXPECT_THAT(!wrong && index == store.count, "%zu of %u are out of place in batches of %zu", wrong, count,
                batch_requests);
    EXPECT(request_store_get(&store, &page, 0).at <= times[0]);
    arena_clear(&arena);
}

TEST(requests_come_in_order_of_time_and_then_of_the_file_whatever_the_batch) {
    enum { COUNT = 3000 };
    static const size_t batches[] = {1, 7, 1000, COUNT - 1, COUNT, COUNT + 1};
    uint32_t rising[COUNT], falling[COUNT], shuffled[COUNT], one_late[COUNT];
    RandomStream stream = random_stream(1, "store", "");
    for (uint32_t row = 0; row < COUNT; row++) {
        rising[row] = one_late[row] = row * TIMES / COUNT;
        falling[row] = TIMES - 1 - rising[row];
        shuffled[row] = (uint32_t)(random_uniform(&stream) * TIMES) % TIMES;
    }
    one_late[COUNT - 1] = 0;
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        expect_sorted(rising, COUNT, batches[i]);
        expect_sorted(falling, COUNT, batches[i]);
        expect_sorted(shuffled, COUNT, batches[i]);
        expect_sorted(one_late, COUNT, batches[i]);
    }
}
