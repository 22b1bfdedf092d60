#include "analysis/plan/job_clock.h"

#include "models/workload/serving/demand.h"
#include "models/workload/synthetic.h"
#include "sim/input/json.h"

#define DAY_S 86400.0

double job_clock_read(Document *document, const cJSON *section, const Param *param) {
    double value = 0;
    if (json_get(section, param->key))
        param_read_value(document, json_get(section, param->key), param, &value);
    return value;
}

void job_clock_write(Document *document, cJSON *section, const Param *param, double value) {
    const Label digits = json_digits(fmin(param->max, fmax(param->min, value)));
    document_choose(document, section, param->key,
                    label_format("%s%s", digits.text, param->unit == UNIT_TIME ? " s" : "").text);
}

bool job_clock_has_events(const cJSON *job) {
    return json_find(job, "steps.0") || json_find(job, "traffic.spikes.0") || json_find(job, "traffic.trace");
}

static void add_time(Document *document, cJSON *section, const Param *param, double more_s) {
    job_clock_write(document, section, param, job_clock_read(document, section, param) + more_s);
}

/* The last step that has passed stays, at time 0. */
static void advance_steps(Document *document, cJSON *steps, double from_s) {
    const Param *at = param_find(load_step_params, "at");
    while (steps && steps->child && steps->child->next && job_clock_read(document, steps->child->next, at) <= from_s)
        cJSON_DeleteItemFromArray(steps, 0);
    cJSON *step;
    cJSON_ArrayForEach (step, steps)
        add_time(document, step, at, -from_s);
}

static void advance_surges(Document *document, cJSON *surges, double from_s) {
    const Param *params = param_find(demand_params, "spikes")->children;
    const Param *at = param_find(params, "at");
    const Param *length = param_find(params, "for");
    for (cJSON *surge = surges ? surges->child : NULL, *next; surge; surge = next) {
        const double passed_s = fmax(0, from_s - job_clock_read(document, surge, at));
        next = surge->next;
        if (passed_s >= job_clock_read(document, surge, length)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(surges, surge));
        } else {
            add_time(document, surge, at, -from_s);
            add_time(document, surge, length, -passed_s);
        }
    }
}

static void advance_daily_peak(Document *document, cJSON *traffic, double from_s) {
    const Param *peak = param_find(demand_params, "daily_peak");
    const double peak_s = json_get(traffic, peak->key) ? job_clock_read(document, traffic, peak) : USUAL_PEAK_S;
    job_clock_write(document, traffic, peak, fmod(peak_s + DAY_S - fmod(from_s, DAY_S), DAY_S));
}

void job_clock_advance(Document *document, cJSON *job, double from_s, double open_s) {
    cJSON *traffic = json_get(job, "traffic");
    advance_steps(document, json_get(job, "steps"), from_s);
    if (json_get(job, "spikes"))
        add_time(document, json_get(job, "spikes"), param_find(spike_params, "skip"), from_s);
    advance_surges(document, json_get(traffic, "spikes"), from_s);
    if (json_get(traffic, "daily_swing"))
        advance_daily_peak(document, traffic, from_s);
    if (json_get(traffic, "trace"))
        add_time(document, traffic, param_find(demand_params, "skip"), open_s);
}
