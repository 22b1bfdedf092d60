#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <math.h>

#define SITE                                                                                                     \
    "duration=10000 s; jobs.j.checkpoint={'interval': '1000 s', 'stall': '0 s'}; operations={'detect': '60 s', " \
    "'restart': '300 s', 'repair': '2000 s', 'hang_timeout': '500 s', 'corruption_detect': '2200 s'};"
#define EVENT(kind, target, rest) \
    "faults.events=[{'at': '4300 s', 'kind': '" kind "', 'target': '" target "'" rest "}];"
#define FLAP(outage) \
    EVENT("link_flap", "rack0/tray0/gpu0/port0", ", 'every': '1 d', 'outage': '" outage "', 'for': '100 s'")

TEST(hidden_faults_cost_what_is_worked_out_by_hand) {
    const struct {
        const char *overrides;
        double interruptions, rework_s, detect_s, network_s;
    } cases[] = {
        {EVENT("crash", "rack0/tray0", ""), 1, 300, 60, 0},
        {EVENT("hang", "rack0/tray0", ""), 1, 300, 500, 0},
        {EVENT("hang", "rack0/tray0", ", 'for': '200 s'"), 0, 0, 200, 0},
        {FLAP("20 s"), 0, 0, 0, 20},
        {FLAP("40 s"), 1, 300, 60, 30},
        /* Found at 6500; the checkpoints of 5000 and 6000 are spoilt. */
        {EVENT("corruption", "rack0/tray0/gpu1", ""), 1, 2500, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, SITE "%s", cases[i].overrides);
        const cJSON *job = json_find(trial_run(&trial), "jobs.j");
        EXPECT_THAT(json_number(job, "interruptions") == cases[i].interruptions &&
                        fabs(json_number(job, "lost_s.rework") - cases[i].rework_s) < 1e-3 &&
                        fabs(json_number(job, "lost_s.detect") - cases[i].detect_s) < 1e-3 &&
                        fabs(json_number(job, "lost_s.network") - cases[i].network_s) < 1,
                    "%s: %s", cases[i].overrides, json_display(json_get(job, "lost_s")).text);
        trial_destroy(&trial);
    }
}

TEST(corruption_that_is_found_after_the_end_undoes_it) {
    /* Found at 6500 s; from the checkpoint of 4000 s it needs a restart and 1000 s. */
    EXPECT_NEAR(trial_value(MLPERF_512, SITE "jobs.j.length=5000 s;" EVENT("corruption", "rack0/tray0/gpu1", ""),
                            "jobs.j.finished_s"),
                6500 + 300 + 1000, 1e-3);
}

#define SMALL                                                                                                      \
    "{'cluster': {'platform': 'hgx-h100', 'racks': 2}, 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 64, 'tp': 8, " \
    "'batch_per_replica': 4, 'sequence': 8192}}}"
#define LOSS SITE EVENT("down", "rack0/tray1", "")

TEST(waiting_shrinking_and_dropping_a_replica_cost_what_is_worked_out_by_hand) {
    /* One of 8 replicas is out from 4300 s until 6300 s. */
    EXPECT_NEAR(trial_value(SMALL, LOSS "jobs.j.recovery=wait", "cluster.useful_gpu_s"),
                64 * (10000 - 300 - 2000 - 300), 1e-6);
    /* It runs on 56 from 4660 until its checkpoint at 6660, and on 64 again from 6960. */
    EXPECT_NEAR(trial_value(SMALL, LOSS "jobs.j.recovery=shrink", "cluster.useful_gpu_s"),
                64 * (4000 + 3040) + 56 * 2000, 1e-6);
    /* It pauses until 4480, and has the replica back at 6600. */
    EXPECT_NEAR(trial_value(SMALL, LOSS "jobs.j.recovery=drop", "cluster.useful_gpu_s"), 64 * (4300 + 3400) + 56 * 2120,
                1e-6);
}

TEST(a_replica_that_is_cut_off_is_dropped_like_one_that_is_down) {
    EXPECT_NEAR(trial_value(SMALL, SITE EVENT("down", "rack0/tray1/gpu0/port0", "") "jobs.j.recovery=drop",
                            "cluster.useful_gpu_s"),
                64 * (4300 + 3400) + 56 * 2120, 1e-6);
}

TEST(a_job_that_drops_replicas_also_restarts_without_them) {
    /* The crash at 5000 s loses the 820 s run since the checkpoint at 4180 s, and it runs again from 5360 s. */
    EXPECT_NEAR(trial_value(SMALL,
                            SITE "jobs.j.recovery=drop; faults.events=[{'at': '3300 s', 'kind': 'down', 'target': "
                                 "'rack0/tray1', 'for': '1 d'},"
                                 "{'at': '5000 s', 'kind': 'crash', 'target': 'rack1/tray0'}]",
                            "cluster.useful_gpu_s"),
                64 * 3300 + 56 * (700 + 4640), 1e-6);
}

TEST(a_shrunk_job_says_so_and_needs_longer_for_its_length) {
    Trial trial = trial_create(SMALL, (WorldOptions){0},
                               "duration=10000 s; jobs.j.recovery=shrink; jobs.j.length=3000 s; faults.events=[{'at': "
                               "'0 s', 'kind': 'down', 'target': 'rack0'}]");
    EXPECT_NEAR(json_number(trial_run(&trial), "jobs.j.finished_s"), 6000, 1e-3);
    EXPECT_NEAR(json_number(trial.summary, "jobs.j.mean_gpus"), 32, 1e-9);
    EXPECT(text_equal(json_text(trial.summary, "jobs.j.bottleneck"), "shrunk"));
    trial_destroy(&trial);
}

TEST(a_restart_takes_longer_with_more_gpus) {
    EXPECT_NEAR(trial_value(MLPERF_512, SITE EVENT("crash", "rack0/tray0", "") "operations.restart_growth=100 s",
                            "jobs.j.lost_s.restart"),
                300 + 51.2, 1e-9);
}

#define PRICED                                                                                                    \
    "duration=10000 s; operations={'detect': '0 s', 'restart': '0 s'}; jobs.j.checkpoint={'interval': '1000 s', " \
    "'host_bandwidth': '10 GB/s'};"

TEST(an_asynchronous_checkpoint_stalls_only_for_the_copy_and_is_safe_only_once_written) {
    Trial trial = trial_create(SMALL, (WorldOptions){0}, PRICED "fabric.storage.bandwidth=1 GB/s");
    const double write_s = json_number(trial_run(&trial), "jobs.j.checkpoint_stall_s"), copy_s = write_s / 640;
    trial_destroy(&trial);
    EXPECT(write_s > 90 && write_s < 130); /* 8 B parameters of 12 to 16 bytes */
    for (int late = 0; late < 2; late++) {
        const double crash_s = 1000 + copy_s + write_s + (late ? 1 : -1);
        trial = trial_create(SMALL, (WorldOptions){0},
                             PRICED "fabric.storage.bandwidth=1 GB/s; jobs.j.checkpoint.async=true;"
                                    "faults.events=[{'at': '%.3f s', 'kind': 'crash', 'target': 'rack0/tray0'}]",
                             crash_s);
        EXPECT_NEAR(json_number(trial_run(&trial), "jobs.j.checkpoint_stall_s"), copy_s, 1e-3);
        EXPECT_NEAR(json_number(trial.summary, "jobs.j.lost_s.rework"), crash_s - copy_s - 1000 * late, 1e-3);
        trial_destroy(&trial);
    }
}

#define IN_MEMORY SITE "jobs.j.checkpoint.to=memory; jobs.j.checkpoint.persist=3000 s;"

TEST(a_checkpoint_in_memory_survives_one_host_but_not_its_twin_as_well) {

    EXPECT_NEAR(trial_value(SMALL, IN_MEMORY EVENT("down", "rack0/tray1", ""), "jobs.j.lost_s.rework"), 300, 1e-6);
    EXPECT_NEAR(trial_value(SMALL, IN_MEMORY EVENT("down", "rack*/tray1", ""), "jobs.j.lost_s.rework"), 1300, 1e-6);
}

TEST(the_automatic_interval_is_the_best_by_renewal_theory) {
    for (int stall_s = 5; stall_s < 2000; stall_s *= 15) {
        Trial trial = trial_create(
            SMALL, (WorldOptions){0},
            "jobs.j.checkpoint={'interval': 'auto', 'stall': '%d s'}; faults.random.gpu_mtbf=64 h", stall_s);
        double best_s = 1;
        for (int interval_s = 1; interval_s < 7200; interval_s++)
            if (interval_s / expm1((interval_s + stall_s) / 3600.0) > best_s / expm1((best_s + stall_s) / 3600.0))
                best_s = interval_s;
        EXPECT(fabs(json_number(trial_run(&trial), "jobs.j.checkpoint_interval_s") - best_s) < 1);
        trial_destroy(&trial);
    }
}

TEST(a_large_job_that_leaves_segments_vacant_agrees_with_one_that_is_laid_out_again) {
    double useful_s[2], tokens[2];
    for (int again = 0; again < 2; again++) {
        Trial trial = trial_create(
            "{'duration': '12 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 110}}", (WorldOptions){0},
            "jobs.j={'model': 'llama3-70b', 'gpus': 'all', 'segment': 64, 'tp': 4, 'pp': 4, 'batch_per_replica': 8, "
            "'sequence': 4096,"
            "'checkpoint': {'interval': '20 min', 'stall': '5 s'}}; faults.events=[{'at': '1 h', 'kind': 'down', "
            "'target': 'rack7', 'for': '5 h'},"
            "{'at': '2 h', 'kind': 'gpu_slow', 'target': 'rack7/tray0', 'speed': 0.5, 'for': '1 h'},"
            "{'at': '3 h', 'kind': 'down', 'target': 'rack50/tray[0-2]', 'for': '6 h'}, {'at': '10 h', 'kind': 'down', "
            "'target': 'rack9/tray*/gpu*/port*', 'for': '1 h'}]");
        Job *job = trial.world->operations->jobs.all.items[0];
        size_t most_vacant = 0;
        job->placement.request.leaves_vacancies = job->placement.request.leaves_vacancies && !again;
        while (world_step(trial.world))
            most_vacant = job->placement.vacant.count > most_vacant ? job->placement.vacant.count : most_vacant;
        EXPECT(most_vacant == (again ? 0 : 2) && job->pace.gpus == 110 * 64 && job->record.interruptions == 3);
        useful_s[again] = job->ledger.kept.credited_gpu_s;
        tokens[again] = job->ledger.kept.tokens;
        trial_destroy(&trial);
    }
    EXPECT_NEAR(useful_s[0], useful_s[1], 2e-3);
    EXPECT_NEAR(tokens[0], tokens[1], 2e-3);
}
