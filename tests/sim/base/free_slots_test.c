#include "sim/base/free_slots.h"
#include "sim/engine/random.h"
#include "tests/support/expect.h"

TEST(free_slots_come_back_in_rising_order) {
    FreeSlots slots = {0};
    for (uint32_t slot = 300; slot > 100; slot--)
        free_slots_add(&slots, slot);
    for (uint32_t slot = 101; slot < 250; slot++)
        EXPECT_EQUAL(free_slots_take(&slots, 320), slot);
    free_slots_clear(&slots);
    EXPECT_EQUAL(free_slots_take(&slots, 320), 320);
}

TEST(no_slot_is_given_out_twice_and_the_table_stays_small) {
    enum { HELD = 1000, ROOM = 2000 };
    FreeSlots slots = {0};
    RandomStream stream = random_stream(1, "test", "slots");
    uint32_t held[HELD], count = HELD, clashes = 0;
    bool in_use[ROOM] = {false};
    for (uint32_t at = 0; at < HELD; at++)
        in_use[held[at] = at] = true;
    for (int turn = 0; turn < 20000 && count < ROOM; turn++) {
        uint32_t *slot = &held[(size_t)(random_uniform(&stream) * HELD)];
        free_slots_add(&slots, *slot);
        in_use[*slot] = false;
        *slot = free_slots_take(&slots, count);
        count += *slot == count;
        clashes += in_use[*slot];
        in_use[*slot] = true;
    }
    EXPECT_EQUAL(clashes, 0);
    EXPECT(count < 1.04 * HELD);
    free_slots_clear(&slots);
}
