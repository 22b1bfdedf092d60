/* The curve from cap to clock against Zeus's measurements, and the fit that gives its constants. */
#include "tests/support/site.h"
#include "tests/validate/validate.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

#define BOUND_SHARE 0.85 /* a job that draws less of the top cap is not held back by the first caps below it */

enum { GPUS = 2, CAP_STEP_W = 25, LOWEST_CAP_W = 100 };

typedef struct {
    size_t gpu;
    double cap_share, speed;
} CapPoint;

typedef LIST(CapPoint) CapPoints;

static bool is_same_job(const cJSON *a, const cJSON *b) {
    static const char *const columns[] = {"dataset", "network", "batch_size", "optimizer"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!text_equal(json_text(a, columns[i]), json_text(b, columns[i])))
            return false;
    return true;
}

/* The median over the jobs. */
static double speed_at(const cJSON *rows, double cap_w, double top_w) {
    LIST(double) speeds = {0};
    const cJSON *full, *capped;
    cJSON_ArrayForEach (full, rows)
        if (validate_number(full, "power_limit") == top_w &&
            validate_number(full, "average_power") > BOUND_SHARE * top_w)
            cJSON_ArrayForEach (capped, rows)
                if (validate_number(capped, "power_limit") == cap_w && is_same_job(full, capped))
                    LIST_PUSH(speeds,
                              validate_number(full, "time_per_epoch") / validate_number(capped, "time_per_epoch"));
    const double median = gsl_stats_median(speeds.items, 1, speeds.count);
    free(speeds.items);
    return median;
}

/* Least squares on a grid, over the points of every GPU but `left_out`. */
static Envelope fit_curve(const CapPoints *points, size_t left_out) {
    Envelope best = {0};
    double least = INFINITY;
    for (int fixed = 10; fixed <= 30; fixed++)
        for (int linear = 20; linear <= 70; linear++)
            for (int exponent = 4; exponent <= 30; exponent++) {
                const Envelope curve = {
                    .static_share = fixed / 100.0, .linear_share = linear / 100.0, .voltage_exponent = exponent};
                double sum = 0;
                LIST_EACH (point, *points)
                    sum += point->gpu == left_out ? 0
                                                  : pow(gpu_power_clock_at(&curve, point->cap_share) - point->speed, 2);
                best = sum < least ? curve : best;
                least = fmin(least, sum);
            }
    return best;
}

static void report(const CapPoints *points, size_t gpu, const Envelope *curve, const char *name) {
    Errors errors = {0};
    LIST_EACH (point, *points)
        if (point->gpu == gpu)
            errors_add(&errors, gpu_power_clock_at(curve, point->cap_share), point->speed);
    errors_report(&errors, name, 0, 0);
}

bool validate_cap_curve(const char *folder) {
    static const char *const names[GPUS] = {"v100", "a40"};
    static const int tops_w[GPUS] = {250, 300};
    CapPoints points = {0};
    for (size_t gpu = 0; gpu < GPUS; gpu++) {
        cJSON *rows = validate_read(folder, label_format("facility/zeus_power_cap_%s.csv", names[gpu]).text);
        for (int cap_w = LOWEST_CAP_W; cap_w < tops_w[gpu]; cap_w += CAP_STEP_W)
            LIST_PUSH(points, (CapPoint){.gpu = gpu,
                                         .cap_share = (double)cap_w / tops_w[gpu],
                                         .speed = speed_at(rows, cap_w, tops_w[gpu])});
        cJSON_Delete(rows);
    }
    Trial trial = trial_create(BURN_IN, (WorldOptions){0}, "%s", "");
    const Envelope *shipped = trial.world->design->zones.items[0].gpu.envelope, fresh = fit_curve(&points, GPUS);
    for (size_t gpu = 0; gpu < GPUS; gpu++) {
        const Envelope others = fit_curve(&points, gpu);
        report(&points, gpu, shipped, label_format("Speed under a cap, %s (fitted)", names[gpu]).text);
        report(&points, gpu, &others, "  left out of the fit");
    }
    const bool current = fresh.static_share == shipped->static_share && fresh.linear_share == shipped->linear_share &&
                         fresh.voltage_exponent == shipped->voltage_exponent;
    printf("  A fresh fit gives %g + %g s + the rest x s^%g, %s\n", fresh.static_share, fresh.linear_share,
           fresh.voltage_exponent, current ? "as shipped" : "NOT AS SHIPPED");
    printf("  GB200 at 1,000 W keeps %.1f%% of its speed; Meta reports 95%% (arXiv:2605.24461)\n",
           100 * trial_value(MLPERF_512, "power.gpu_cap=1000 W", "jobs.j.tokens") /
               trial_value(MLPERF_512, "", "jobs.j.tokens"));
    trial_destroy(&trial);
    free(points.items);
    return current;
}
