#include "models/workload/serving/ladder.h"

#include <string.h>

/* Rung 0 is at capacity, and each further one is lower by this much in the logarithm of the load. */
#define LOAD_STEP 0.002
enum { WIDEST_GAP = 256, NARROWEST_GAP = 8, LOWEST_RUNG = 18 * WIDEST_GAP };
/* Rungs with full batches have indexes below 0: one at the best number of users, and then ever deeper overloads. */
enum { AT_CAPACITY = -1, FIRST_OVERLOAD = -2, DEEPEST = 8 };
/* Two rungs may be blended if they differ by no more than this. */
#define LATENCY_GAP 0.15 /* in the logarithm of a mean */
#define WITHIN_GAP 0.03
enum { MOST_EXACT_RUNGS = 12 };
#define WEIGHTY_SHARE 0.1 /* of the time so far */
/* A rough sample will do if the share that it has on the other side of the target is below this. */
#define SURE_IF_STEADY 0.003
#define SURE_IF_MOVING 0.03

/* Conditions that are closer than a grain, in the logarithm, share their samples. */
#define GRAIN 0.01
#define GROUP_GRAIN 0.04
#define COUNT_GRAIN 0.12 /* small enough to tell any two counts up to 8 apart */
#define SIMILAR_GRAINS 8
#define HIGHEST_BORROWED_LOAD 0.7
enum { MOST_SAMPLES = 1000, MOST_LADDERS = 2000 };

static void flush_rung(const Ladders *ladders, Rung *rung) {
    for (Latency latency = 0; latency < LATENCIES; latency++) {
        tally_add_bins(ladders->tally, &rung->sample->tally, latency, rung->weights[latency]);
        rung->weights[latency] = 0;
    }
}

void ladders_flush(Ladders *ladders) {
    LIST_EACH (ladder, ladders->all)
        LIST_EACH (rung, (*ladder)->rungs)
            flush_rung(ladders, *rung);
}

static void forget(Ladders *ladders) {
    LIST_EACH (ladder, ladders->all) {
        LIST_EACH (rung, (*ladder)->rungs) {
            free((*rung)->sample);
            free(*rung);
        }
        free((*ladder)->rungs.items);
        free(*ladder);
    }
    ladders->all.count = ladders->samples = 0;
}

void ladders_destroy(Ladders *ladders) {
    forget(ladders);
    free(ladders->all.items);
}

static int32_t grain_of(double value, double grain) {
    return value > 0 ? (int32_t)lround(log(value) / grain) : INT32_MIN;
}

/* Links are a small part of a pass. */
static int32_t link_grain_of(double seconds, double grain) {
    return grain_of(seconds, 4 * grain);
}

static void find_key(const Serving *serving, const LiveReplicas *live_replicas, int32_t *key) {
    const double decoding = live_replicas->replicas[DUTY_DECODE];
    *key++ = grain_of(live_replicas->replicas[DUTY_PREFILL] / decoding, GRAIN);
    *key++ = grain_of(decoding, serving->demand.concurrency ? GRAIN : COUNT_GRAIN);
    for (Duty duty = 0; duty < DUTIES; duty++) {
        const Speed *mean = &live_replicas->speeds[duty];
        *key++ = grain_of(mean->health, GRAIN);
        *key++ = grain_of(mean->clock, GRAIN);
        *key++ = link_grain_of(mean->link_token_s, GRAIN);
        *key++ = link_grain_of(mean->link_latency_s, GRAIN);
        *key++ = link_grain_of(mean->send_byte_s, GRAIN);
        for (size_t i = 0; i < MOST_GROUPS; i++) {
            const ReplicaGroup *group = &live_replicas->groups[duty][i];
            *key++ = grain_of(group->replicas / fmax(1, live_replicas->replicas[duty]), GROUP_GRAIN);
            *key++ = grain_of(group->speed.health * group->speed.clock, GROUP_GRAIN);
            *key++ = link_grain_of(group->speed.link_token_s, GROUP_GRAIN);
            *key++ = link_grain_of(group->speed.send_byte_s, GROUP_GRAIN);
        }
    }
}

Ladder *ladders_known(const Ladders *ladders, const LiveReplicas *live_replicas) {
    int32_t key[LADDER_KEY_PARTS];
    find_key(ladders->serving, live_replicas, key);
    LIST_EACH (ladder, ladders->all)
        if (memcmp((*ladder)->key, key, sizeof key) == 0)
            return *ladder;
    return NULL;
}

Ladder *ladders_find(Ladders *ladders, const LiveReplicas *live_replicas) {
    Ladder *ladder = ladders_known(ladders, live_replicas);
    if (ladder)
        return ladder;
    if (ladders->samples > MOST_SAMPLES || ladders->all.count > MOST_LADDERS) {
        ladders_flush(ladders);
        forget(ladders);
    }
    ladder = NEW(Ladder, 1);
    ladder->live_replicas = *live_replicas;
    find_key(ladders->serving, live_replicas, ladder->key);
    LIST_PUSH(ladders->all, ladder);
    return ladder;
}

static bool is_similar(const Ladder *ladder, const Ladder *other) {
    for (size_t part = 0; part < LADDER_KEY_PARTS; part++)
        if (llabs((long long)ladder->key[part] - other->key[part]) > SIMILAR_GRAINS)
            return false;
    return true;
}

Ladder *ladders_similar(const Ladders *ladders, const Ladder *own, double users_per_s) {
    LIST_EACH (other, ladders->all)
        if ((*other)->at_capacity && is_similar(own, *other) &&
            users_per_s <= HIGHEST_BORROWED_LOAD * (*other)->most_users_per_s)
            return *other;
    return NULL;
}

/* The rungs lie closest where few are refused, because a few refusals already cut long chains short. */
static double refused_share_at(int32_t depth) {
    return (double)(depth * depth) / (DEEPEST * DEEPEST);
}

static Sample *take_sample(const Serving *serving, const Ladder *ladder, const Rung *rung) {
    const LiveReplicas *live_replicas = &ladder->live_replicas;
    const RandomStream stream = {.state = hash_mix(sample_stream().state, (uint64_t)rung->index)};
    if (serving->demand.concurrency)
        return sample_with_users(serving, live_replicas,
                                 serving->demand.concurrency / live_replicas->replicas[DUTY_DECODE], stream);
    if (rung->index == AT_CAPACITY)
        return sample_at_capacity(serving, live_replicas, sample_stream());
    if (rung->index <= FIRST_OVERLOAD)
        return sample_in_overload(serving, live_replicas, refused_share_at(FIRST_OVERLOAD - rung->index), stream);
    const double requests_per_s = rung->load * ladder->most_users_per_s * serving->demand.mean_calls;
    return rung->is_precise ? sample_precisely(serving, live_replicas, requests_per_s, stream)
                            : sample_at_rate(serving, live_replicas, requests_per_s, stream);
}

static Rung *known_rung(const Ladder *ladder, int32_t index) {
    LIST_EACH (rung, ladder->rungs)
        if ((*rung)->index == index)
            return *rung;
    return NULL;
}

static Rung *rung_at(Ladders *ladders, Ladder *ladder, int32_t index) {
    Rung *rung = known_rung(ladder, index);
    if (rung)
        return rung;
    rung = memory_copy(&(Rung){.index = index, .load = fmin(1, exp(-LOAD_STEP * index))}, 1, sizeof *rung);
    rung->sample = take_sample(ladders->serving, ladder, rung);
    ladders->samples++;
    LIST_PUSH(ladder->rungs, rung);
    return rung;
}

void ladder_measure_capacity(Ladders *ladders, Ladder *ladder) {
    ladder->at_capacity = rung_at(ladders, ladder, AT_CAPACITY);
    const Sample *sample = ladder->at_capacity->sample;
    ladder->capacity_per_s = sample_per_s(sample);
    ladder->most_users_per_s = ladder->capacity_per_s / sample_calls_of_a_user(sample, &ladders->serving->demand);
}

Rung *ladder_with_users(Ladders *ladders, Ladder *ladder) {
    return rung_at(ladders, ladder, 0);
}

static bool mean_differs(const Sample *one, const Sample *other, Sum total, Sum count) {
    const double ratio =
        one->tally.sums[total] * other->tally.sums[count] / (one->tally.sums[count] * other->tally.sums[total]);
    return ratio > exp(LATENCY_GAP) || ratio < exp(-LATENCY_GAP);
}

static bool differ(const Sample *one, const Sample *other) {
    return fabs(sample_within_share(one) - sample_within_share(other)) > WITHIN_GAP ||
           mean_differs(one, other, SUM_DECODED_S, SUM_DECODED) || mean_differs(one, other, SUM_STARTED_S, SUM_STARTED);
}

/* `place` is an index that need not be whole. */
static Blend blend_around(Ladders *ladders, Ladder *ladder, double place, double load) {
    for (int32_t gap = WIDEST_GAP;; gap /= 2) {
        const int32_t index = (int32_t)place / gap * gap;
        if (index == 0 && gap > 4 * NARROWEST_GAP) /* a sample at capacity is slow, and unlike any other */
            continue;
        Rung *higher = rung_at(ladders, ladder, index), *lower = rung_at(ladders, ladder, index + gap);
        if (gap > NARROWEST_GAP && differ(higher->sample, lower->sample))
            continue;
        const double share = fmin(1, fmax(0, (higher->load - load) / (higher->load - lower->load)));
        return (Blend){.rungs = {higher, lower}, .shares = {1 - share, share}};
    }
}

static void note_use(const Ladders *ladders, const Ladder *ladder, Rung *rung, double seconds, double elapsed_s) {
    const double within = sample_within_share(rung->sample);
    const double sure = ladders->serving->demand.swing > 0 ? SURE_IF_MOVING : SURE_IF_STEADY;
    rung->used_s += seconds;
    if (rung->is_precise || rung->used_s < WEIGHTY_SHARE * elapsed_s || fmin(within, 1 - within) < sure)
        return;
    flush_rung(ladders, rung);
    free(rung->sample);
    rung->is_precise = true;
    rung->sample = take_sample(ladders->serving, ladder, rung);
}

Blend ladder_below_capacity(Ladders *ladders, Ladder *ladder, double load, double seconds, double elapsed_s) {
    const double place = fmin(LOWEST_RUNG, -log(load) / LOAD_STEP);
    const int32_t nearest = (int32_t)lround(place);
    const bool stays =
        ladders->serving->demand.swing == 0 && (ladder->rungs.count < MOST_EXACT_RUNGS || known_rung(ladder, nearest));
    const Blend blend = stays ? (Blend){.rungs = {rung_at(ladders, ladder, nearest)}, .shares = {1}}
                              : blend_around(ladders, ladder, place, load);
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++)
        note_use(ladders, ladder, blend.rungs[i], blend.shares[i] * seconds, elapsed_s);
    return blend;
}

/* The time between new users at one replica that brings about the refusals of an overload's rung. What comes is those
 * users' first calls, and the calls that follow the served ones. */
static double user_gap_s(Ladders *ladders, Ladder *ladder, int32_t depth) {
    if (depth == DEEPEST)
        return 0;
    const Sample *sample = rung_at(ladders, ladder, FIRST_OVERLOAD - depth)->sample;
    return 1 / (sample_per_s(sample) * (1 / (1 - refused_share_at(depth)) - sample_followed_share(sample)));
}

Blend ladder_in_overload(Ladders *ladders, Ladder *ladder, double users_per_s) {
    const double gap_s = 1 / users_per_s;
    while (ladders->depth > 0 && gap_s >= user_gap_s(ladders, ladder, ladders->depth))
        ladders->depth--;
    while (gap_s < user_gap_s(ladders, ladder, ladders->depth + 1))
        ladders->depth++;
    const int32_t depth = ladders->depth;
    const double lighter_s = user_gap_s(ladders, ladder, depth);
    const double deeper =
        gap_s < lighter_s ? (lighter_s - gap_s) / (lighter_s - user_gap_s(ladders, ladder, depth + 1)) : 0;
    return (Blend){.rungs = {rung_at(ladders, ladder, FIRST_OVERLOAD - depth),
                             deeper > 0 ? rung_at(ladders, ladder, FIRST_OVERLOAD - depth - 1) : NULL},
                   .shares = {1 - deeper, deeper}};
}
