#include "models/workload/synthetic.h"

#define MOST_SPIKES 1e7

const Param load_step_params[] = {
    {.key = "at", QUANTITY(LoadStep, at_s, UNIT_TIME, 0, LONGEST_TIME_S), .help = "Time from the start of the run"},
    {.key = "load", QUANTITY(LoadStep, load, UNIT_SHARE, 0, 1), .help = "The load from then on"},
    {0},
};

const Param spike_params[] = {
    {.key = "every",
     QUANTITY(Synthetic, spike_every_s, UNIT_TIME, 0.02, LONGEST_TIME_S),
     .help = "From one spike's end to the next's"},
    {.key = "for", QUANTITY(Synthetic, spike_s, UNIT_TIME, 0.01, LONGEST_TIME_S), .help = "How long one lasts"},
    {.key = "load",
     QUANTITY(Synthetic, spike_load, UNIT_SHARE, 0, 1),
     .fallback = "100%",
     .help = "The load meanwhile"},
    {.key = "skip",
     QUANTITY(Synthetic, spike_skip_s, UNIT_TIME, 0, LONGEST_TIME_S),
     .absent = "0 s",
     .help = "How much of their cycle has passed when the run begins"},
    {0},
};

const Param synthetic_params[] = {
    {.key = "load",
     QUANTITY(Synthetic, load, UNIT_SHARE, 0, 1),
     .fallback = "100%",
     .help = "Of a synthetic job: its GPUs' power, from idle at 0 to their cap at 100%, which is a burn-in"},
    {.key = "steps",
     NESTED(PARAM_LIST, Synthetic, step_list, load_step_params),
     .absent = "none",
     .help = "Of a synthetic job: changes of its load"},
    {.key = "spikes",
     NESTED(PARAM_SECTION, Synthetic, spike_section, spike_params),
     .absent = "none",
     .help = "Of a synthetic job: another load that all its GPUs take at regular times"},
    {0},
};

static bool read_spikes(Document *document, double duration_s, Synthetic *synthetic) {
    cJSON *section = synthetic->spike_section;
    if (!param_read(document, section, spike_params, synthetic))
        return false;
    if (synthetic->spike_s >= synthetic->spike_every_s)
        return document_reject(document, json_get(section, "for"),
                               "a spike would last until the next\nmake it shorter than \"every\"");
    if (synthetic->spike_load == synthetic->load && !synthetic->step_count)
        document_warn(document, section, "the spikes are at the job's own load\ngive the job a lower \"load\"");
    return duration_s / synthetic->spike_every_s <= MOST_SPIKES ||
           document_reject(document, json_get(section, "every"),
                           "the run would have more than %s spikes\nraise \"every\", or shorten the run",
                           label_count(MOST_SPIKES).text);
}

bool synthetic_resolve(Document *document, double duration_s, Synthetic *synthetic) {
    LoadStep *steps =
        arena_adopt(document_arena(document), NEW(LoadStep, (size_t)cJSON_GetArraySize(synthetic->step_list)));
    synthetic->steps = steps;
    cJSON *node;
    cJSON_ArrayForEach (node, synthetic->step_list) {
        LoadStep *step = &steps[synthetic->step_count++];
        if (!param_read(document, node, load_step_params, step))
            return false;
        if (step > steps && step->at_s <= step[-1].at_s)
            return document_reject(document, json_get(node, "at"),
                                   "this step is not after the one before\nlist them in order");
    }
    return !synthetic->spike_section || read_spikes(document, duration_s, synthetic);
}

double synthetic_load(const Synthetic *synthetic, TimeNs now, TimeNs *next) {
    size_t passed = 0;
    for (size_t ahead = synthetic->step_count; passed < ahead;) {
        const size_t middle = (passed + ahead) / 2;
        if (clock_after(0, synthetic->steps[middle].at_s) <= now)
            passed = middle + 1;
        else
            ahead = middle;
    }
    const double load = passed ? synthetic->steps[passed - 1].load : synthetic->load;
    *next = passed < synthetic->step_count ? clock_after(0, synthetic->steps[passed].at_s) : TIME_NEVER;
    if (!synthetic->spike_section)
        return load;
    const TimeNs period = clock_after(0, synthetic->spike_every_s),
                 end = now - clock_after(now, synthetic->spike_skip_s) % period + period,
                 start = end - clock_after(0, synthetic->spike_s), edge = now < start ? start : end;
    *next = edge < *next ? edge : *next;
    return now < start ? load : synthetic->spike_load;
}

Profile synthetic_profile(const Synthetic *synthetic) {
    const double period_s = synthetic->spike_section ? synthetic->spike_every_s : 1;
    double lowest = synthetic->load;
    for (size_t i = 0; i < synthetic->step_count; i++)
        lowest = fmin(lowest, synthetic->steps[i].load);
    Profile profile = profile_create(DOING_BURN, 1, period_s);
    profile_add(&profile, 0, 0, period_s - synthetic->spike_s, lowest, 0);
    profile_add(&profile, 0, period_s - synthetic->spike_s, period_s, synthetic->spike_load, 0);
    return profile;
}
