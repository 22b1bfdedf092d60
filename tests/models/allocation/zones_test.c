#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define CAMPUS                                                                                                         \
    "{'duration': '3 h', 'halls': {'a': {'building': 'north'}, 'b': {'building': 'south'}}, 'cluster': {'platform': "  \
    "'gb300-nvl72', 'racks': {'a': 3, 'b': 4}}, 'jobs': {'j': {'model': 'llama3-70b', 'gpus': 384, 'tp': 4, 'pp': 4, " \
    "'batch_per_replica': 8, 'sequence': 4096}}}"

static const GpuList *ranks_of(const Trial *trial, size_t job) {
    return &trial->world->operations->jobs.all.items[job]->placement.ranks;
}

static bool is_north(GpuId gpu) {
    return gpu.index < 3 * 72;
}

/* The ranks whose next pipeline stage is in the other building. */
static uint32_t crossing_sends(const char *overrides) {
    Trial trial = trial_create(CAMPUS, (WorldOptions){0}, "%s", overrides);
    trial_run(&trial);
    const GpuList *ranks = ranks_of(&trial, 0);
    uint32_t crossing = 0;
    for (size_t rank = 0; rank < ranks->count / 4 * 3; rank++)
        crossing += is_north(ranks->items[rank]) != is_north(ranks->items[rank + ranks->count / 4]);
    EXPECT_EQUAL(ranks->count, 384);
    trial_destroy(&trial);
    return crossing;
}

static uint32_t gpus_in_north(const char *overrides, size_t job) {
    Trial trial = trial_create(CAMPUS, (WorldOptions){0}, "%s", overrides);
    trial_run(&trial);
    uint32_t north = 0;
    LIST_EACH (gpu, *ranks_of(&trial, job))
        north += is_north(*gpu);
    EXPECT(ranks_of(&trial, job)->count > 0);
    trial_destroy(&trial);
    return north;
}

TEST(a_job_is_cut_where_fewer_bytes_cross) {
    /* Activations of 0.8M tokens are 13 GB, and of 25M they are 412 GB. Half of a sync is over 140 GB. */
    EXPECT_EQUAL(crossing_sends(""), 96);
    EXPECT_EQUAL(crossing_sends("jobs.j.batch_per_replica=256"), 0);
}

TEST(buildings_that_train_alone_hold_whole_replicas_also_after_a_failure) {
    EXPECT_EQUAL(crossing_sends("jobs.j.sync_every=50"), 0);
    EXPECT_EQUAL(crossing_sends("jobs.j.sync_every=50;faults.events=[{'at': '1 h', 'kind': 'down', 'target': "
                                "'rack3/tray2', 'for': '1 d'}]"),
                 0);
}

TEST(a_job_that_fits_in_one_building_stays_there) {
    EXPECT_EQUAL(gpus_in_north("jobs.j.gpus=256", 0), 0);
    EXPECT_EQUAL(gpus_in_north("jobs.j.gpus=192", 0), 192);
}

TEST(a_job_keeps_to_its_halls_even_if_it_must_wait) {
    EXPECT_EQUAL(gpus_in_north("jobs.j.gpus=64;jobs.j.halls=['b']", 0), 0);
    EXPECT_EQUAL(trial_value(CAMPUS, "jobs.j.gpus=all;jobs.j.halls=b", "jobs.j.gpus"), 4 * 72);
    EXPECT(trial_value(CAMPUS,
                       "jobs.j.gpus=288;jobs.j.halls=b;faults.events=[{'at': '1 h', 'kind': 'down', 'target': "
                       "'rack3/tray2', 'for': '1 d'}]",
                       "jobs.j.lost_s.waiting") > 1.9 * 3600);
}

TEST(bad_halls_are_named) {
    EXPECT_CONTAINS(trial_rejection(CAMPUS, "jobs.j.halls=['c']").text, "there is no hall \"c\"");
    EXPECT_CONTAINS(trial_rejection(CAMPUS, "jobs.j.halls=[]").text, "the list is empty");
    EXPECT_CONTAINS(trial_rejection(CAMPUS, "jobs.j.halls=[1]").text, "a list of halls' names");
    EXPECT_CONTAINS(trial_rejection(CAMPUS, "jobs.j.halls=['a']").text, "use more halls");
}
