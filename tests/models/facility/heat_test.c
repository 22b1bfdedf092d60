/* Integrating the mean junction of a lump gives what integrating each of its cohorts would. */
#include "models/facility/heat.h"
#include "tests/support/expect.h"
#include "tests/support/site.h"

enum { COHORTS = 4 };

/* One loop, whose GPUs differ in load and in temperature. */
typedef struct {
    Cohort cohorts[COHORTS];
    LoopClass class, *only;
    Plant plant;
    PlantOutput output;
    Heat heat;
} Bench;

/* With `apart`, the cold plates differ in their last bit, so that no two cohorts share a lump. */
static void bench_start(Bench *bench, const Design *design, bool apart) {
    const Zone *zone = design->zones.items;
    const double plate_w_k = heat_plate_w_k(zone, 1);
    *bench = (Bench){.class = {.zone = zone,
                               .loops = 1,
                               .racks = 1,
                               .cdus = 1,
                               .hydraulics = cdu_operate_healthy(&zone->loop, 1, 1),
                               .supply_c = 30,
                               .return_c = 35,
                               .cohorts = {.items = bench->cohorts, .count = COHORTS}},
                     .only = &bench->class,
                     .plant = {.design = &design->halls[0].plant, .powered = true, .cooler_share = 1},
                     .heat = {.classes = {.items = &bench->only, .count = 1},
                              .plants = &bench->plant,
                              .outputs = &bench->output,
                              .halls = 1,
                              .outside_c = 20}};
    for (uint32_t i = 0; i < COHORTS; i++)
        bench->cohorts[i] = (Cohort){.count = 3 + 10 * i,
                                     .throttle = FULL_LEVEL,
                                     .junction_c = 80 - 15.0 * i,
                                     .gpu_w = 100 + 400.0 * i,
                                     .plate_w_k = apart && i % 2 ? nextafter(plate_w_k, 0) : plate_w_k};
    plant_rest(&bench->plant, bench->heat.outside_c, 0, 0);
    heat_arrange(&bench->heat);
}

static void expect_same_temperatures(const Bench *a, const Bench *b) {
    for (size_t i = 0; i < COHORTS; i++)
        EXPECT_NEAR(a->cohorts[i].junction_c, b->cohorts[i].junction_c, 1e-12);
    EXPECT_NEAR(a->class.return_c, b->class.return_c, 1e-12);
}

TEST(a_lump_of_cohorts_steps_as_its_cohorts_would_each_on_its_own) {
    Trial trial = trial_create(BURN_IN, (WorldOptions){0}, "%s", "");
    Bench lumped, apart;
    bench_start(&lumped, trial.world->design, false);
    bench_start(&apart, trial.world->design, true);
    EXPECT(lumped.heat.system.lumps.count == 1 && apart.heat.system.lumps.count == COHORTS);
    for (int step = 0; step < 30; step++) {
        const double seconds = fmin(heat_look(&lumped.heat), heat_look(&apart.heat));
        heat_step(&lumped.heat, seconds);
        heat_step(&apart.heat, seconds);
        expect_same_temperatures(&lumped, &apart);
        for (int third = 1; third <= 3; third++) {
            heat_show(&lumped.heat, seconds, third / 3.0);
            heat_show(&apart.heat, seconds, third / 3.0);
            expect_same_temperatures(&lumped, &apart);
        }
    }
    EXPECT(lumped.cohorts[COHORTS - 1].junction_c > lumped.cohorts[0].junction_c); /* the loads have won */
    heat_system_destroy(&lumped.heat.system);
    heat_system_destroy(&apart.heat.system);
    trial_destroy(&trial);
}
