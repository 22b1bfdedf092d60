/* Only the jobs that are present are visited, and of those only the ones that something has disturbed are priced. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

enum { JOBS = 14 };

/* Jobs that overlap, share leaves and slow storage, and meet faults. */
static Trial busy_queue(uint64_t seed) {
    RandomStream stream = random_stream(seed, "queue", "");
    Arena arena = {0};
    const char *jobs = "";
    for (uint32_t job = 0; job < JOBS; job++)
        jobs = arena_format(&arena,
                            "%s; jobs.j%u={'model': 'llama3-8b', 'gpus': %u, 'tp': 2, 'batch_per_replica': 2, "
                            "'sequence': 2048, 'arrival': '%u s', "
                            "'length': '%u s', 'priority': %u, 'checkpoint': {'interval': '5 min', 'async': %s}}",
                            jobs, job, 16 * (1 + trial_pick(&stream, 7)), 60 * trial_pick(&stream, 120),
                            600 + trial_pick(&stream, 3000), trial_pick(&stream, 2), job % 3 ? "false" : "true");
    Trial trial = trial_create(
        "{'duration': '4 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 5}, 'fabric': "
        "{'oversubscription': 4, 'storage': {'bandwidth': '2 GB/s'}},"
        "'faults': {'events': [{'at': '40 min', 'kind': 'down', 'target': 'rack1/tray2', 'for': '30 min'},"
        "{'at': '1 h', 'kind': 'gpu_slow', 'target': 'rack0/tray0', 'speed': 0.5, 'for': '20 min'},"
        "{'at': '90 min', 'kind': 'storage_slow', 'target': 'storage', 'bandwidth': 0.3, 'for': '15 min'}]}}",
        (WorldOptions){0}, "seed=%u%s", (unsigned)seed, jobs);
    arena_clear(&arena);
    REQUIRE(trial.world);
    return trial;
}

TEST(a_job_is_listed_from_its_arrival_until_the_instant_of_its_end) {
    Trial trial = busy_queue(1);
    const JobRoll *roll = &trial.world->operations->jobs;
    size_t most = 0;
    while (world_step(trial.world)) {
        const double now_s = clock_seconds(queue_now(trial.world->queue));
        size_t due = 0;
        LIST_EACH (job, roll->all)
            due += (*job)->spec.arrival_s <= now_s && !((*job)->record.finished_s < now_s);
        EXPECT(roll->present.count == due && roll->ranked.count == due);
        for (size_t rank = 1; rank < roll->ranked.count; rank++)
            EXPECT(roll->ranked.items[rank - 1]->spec.priority >= roll->ranked.items[rank]->spec.priority);
        most = due > most ? due : most;
    }
    EXPECT(most > 2 && most < JOBS && roll->done > JOBS / 2);
    trial_destroy(&trial);
}

TEST(pricing_only_the_disturbed_jobs_gives_what_pricing_all_of_them_does) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        Trial quick = busy_queue(seed), plain = busy_queue(seed);
        size_t skipped = 0;
        while (world_step(quick.world))
            LIST_EACH (job, quick.world->operations->jobs.present)
                skipped += !job_is_freshly_priced(*job);
        do {
            LIST_EACH (job, plain.world->operations->jobs.all)
                job_disturb(*job);
        } while (world_step(plain.world));
        EXPECT(skipped > 100);
        for (size_t index = 0; index < JOBS; index++) {
            const Ledger *got = &quick.world->operations->jobs.all.items[index]->ledger;
            const Ledger *wanted = &plain.world->operations->jobs.all.items[index]->ledger;
            EXPECT_EQUAL(got->kept.tokens, wanted->kept.tokens);
            for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
                EXPECT_EQUAL(ledger_lost_s(got, cause), ledger_lost_s(wanted, cause));
        }
        trial_destroy(&quick);
        trial_destroy(&plain);
    }
}
