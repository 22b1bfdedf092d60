#include "tests/support/expect.h"
#include "tests/support/trial.h"

static const Part first_tray = {.kind = PART_TRAY};

static Trial begun(const char *overrides) {
    Trial trial = trial_create("{'duration': '1 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}}",
                               (WorldOptions){0}, "%s", overrides);
    world_step(trial.world);
    return trial;
}

static uint32_t free_gpus_after(World *world, Bar bar, bool barred) {
    Allocation *allocation = world->operations->allocation;
    allocation_set_bar(allocation, first_tray, bar, barred);
    allocation_settle(allocation, world->cluster->pools.items);
    cluster_forget_changes(world->cluster);
    return allocation->rosters[0].free_up;
}

TEST(a_tray_can_be_had_only_when_its_last_bar_is_lifted) {
    Trial trial = begun("seed=1");
    const Roster *roster = trial.world->operations->allocation->rosters;
    EXPECT_EQUAL(free_gpus_after(trial.world, BAR_BRINGUP, true), 68);
    EXPECT(roster_awaits_racks(roster) && roster->outages.gpus == 0);
    EXPECT_EQUAL(free_gpus_after(trial.world, BAR_CORDON, true), 68);
    EXPECT_EQUAL(free_gpus_after(trial.world, BAR_BRINGUP, false), 68);
    EXPECT(!roster_awaits_racks(roster) && roster->outages.by_cause[CAUSE_PLANNED] == 4);
    EXPECT_EQUAL(free_gpus_after(trial.world, BAR_CORDON, false), 72);
    trial_destroy(&trial);
}

TEST(a_tray_that_retires_in_bringup_is_not_awaited_and_never_comes) {
    Trial trial = begun("seed=1");
    const Roster *roster = trial.world->operations->allocation->rosters;
    free_gpus_after(trial.world, BAR_BRINGUP, true);
    free_gpus_after(trial.world, BAR_RETIRED, true);
    EXPECT(!roster_awaits_racks(roster) && roster->out_of_service[0] == 4);
    EXPECT_EQUAL(free_gpus_after(trial.world, BAR_BRINGUP, false), 68);
    trial_destroy(&trial);
}

TEST(a_loan_ends_with_the_gpus_back_at_their_holder) {
    Trial trial = begun("jobs.j={'kind': 'synthetic', 'gpus': 72}");
    Facility *facility = trial.world->facility;
    const Allocation *allocation = trial.world->operations->allocation;
    const double whole_w = facility_job_w(facility, 0);
    allocation_lend(allocation, first_tray, facility_add_job(facility, true));
    facility_settle_clocks(facility);
    facility_settle_heat(facility);
    EXPECT_NEAR(facility_job_w(facility, 0), whole_w * 68 / 72, 1e-9);
    allocation_end_loan(allocation, first_tray);
    facility_settle_clocks(facility);
    facility_settle_heat(facility);
    EXPECT_NEAR(facility_job_w(facility, 0), whole_w, 1e-9);
    trial_destroy(&trial);
}
