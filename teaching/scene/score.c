#include "teaching/scene/score.h"

#include "models/cluster/site_names.h"
#include "teaching/scene/acceptance_score.h"
#include "teaching/scene/work_score.h"

#include <ctype.h>
#include <string.h>

/* Killing a job is safe if it throws away no more than this. */
#define SAFE_LOSS_S 120.0

enum { MOST_NEEDLESS_PARTS = 5 };

static bool mentions(const char *text, const char *name) {
    for (const char *at = text; (at = strstr(at, name)); at++)
        if (!isalnum((unsigned char)at[strlen(name)]))
            return true;
    return false;
}

static bool mentions_site_name(const char *text, const Pool *pool, PartKind kind, uint32_t index) {
    const char *name = site_names_of(pool, kind, index);
    for (const char *at = text; name && (at = strcasestr(at, name)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[strlen(name)]))
            return true;
    return false;
}

/* By either of its names. To name a host is to name its rack, as "rack3/tray2" does. */
static bool mentions_part(const char *text, const Cluster *cluster, Part part) {
    const Pool *pool = cluster_pool(cluster, part.pool);
    const uint32_t trays = part.kind == PART_RACK ? pool->platform->trays_per_rack : 0;
    for (uint32_t tray = part.index * trays; tray < (part.index + 1) * trays; tray++)
        if (mentions_site_name(text, pool, PART_TRAY, tray))
            return true;
    if (mentions(text, site_names_path(cluster, part).text))
        return true;
    return site_names_of(pool, part.kind, part.index) ? mentions_site_name(text, pool, part.kind, part.index)
                                                      : mentions(text, cluster_part_name(cluster, part).text);
}

/* When one of the deeds, or its answer, first named the fault's tray, rack, switch or CDU. */
static double find_mention_s(const Cluster *cluster, const Deed *deeds, size_t count, ScriptEvent event) {
    for (size_t index = 0; index < count; index++)
        for (size_t at = 0; at < event.parts->count && at < MOST_NEEDLESS_PARTS; at++) {
            const Deed *deed = &deeds[index];
            const Part locus = conduct_locus(cluster, event.parts->items[at]);
            const double end_s = clock_seconds(deed->ended);
            if (end_s > event.at_s &&
                (mentions_part(deed->text, cluster, locus) || mentions_part(deed->output, cluster, locus)))
                return end_s;
        }
    return NAN;
}

static double find_detection_s(const Cluster *cluster, const Conduct *conduct, ScriptEvent event) {
    return fmin(find_mention_s(cluster, conduct->deeds.items, conduct->deeds.count, event),
                find_mention_s(cluster, conduct->news.items, conduct->news.count, event));
}

static double onset_s(const Scene *scene, const DrillFault *fault) {
    return fmax(script_event(scene->world->script, fault->event).at_s, scene->spec->paged_s);
}

/* When the jobs were back at full speed, to stay so until the next fault's onset or the end. */
static double find_recovery_s(const Scene *scene, double from_s) {
    double next_s = INFINITY, recovered_s = from_s;
    LIST_EACH (fault, scene->faults)
        if (!fault->false_lead && onset_s(scene, fault) > from_s)
            next_s = fmin(next_s, onset_s(scene, fault));
    LIST_EACH (setback, scene->setbacks)
        if (clock_seconds(setback->began) < next_s)
            recovered_s = setback->ended == TIME_NEVER ? NAN : fmax(from_s, clock_seconds(setback->ended));
    return recovered_s;
}

/* 1 for the part itself, a half for one in its locus, and otherwise 0. */
static double nearness(const Cluster *cluster, FaultKind kind, Part faulty, Part named) {
    if (part_equal(faulty, named) ||
        (kind == FAULT_SWAPPED_CABLE && part_equal(faults_swapped_with(cluster, faulty), named)))
        return 1;
    return part_tree_holds(cluster, conduct_locus(cluster, faulty), named) ? 0.5 : 0;
}

/* Whether the parts are, between them, just the GPUs of one faulty tray or rack. */
static bool make_up(const Cluster *cluster, const PartList *named, const PartList *faulty) {
    const GpuRange whole = part_tree_gpus(cluster, *faulty->items);
    uint32_t next = whole.first;
    LIST_EACH (part, *named) {
        if (!part_is_made_of_gpus(part->kind) || part->pool != faulty->items->pool ||
            part_tree_gpus(cluster, *part).first != next)
            return false;
        next += part_tree_gpus(cluster, *part).count;
    }
    return faulty->count == 1 && part_is_made_of_trays(faulty->items->kind) && next == whole.first + whole.count;
}

/* One that also names a part which has nothing to do with the fault is worth nothing. */
static double part_share(const Cluster *cluster, ScriptEvent event, const Diagnosis *diagnosis) {
    double sum = 0;
    size_t exact = 0;
    LIST_EACH (named, diagnosis->parts) {
        double best = 0;
        LIST_EACH (faulty, *event.parts)
            best = fmax(best, nearness(cluster, event.kind, *faulty, *named));
        if (best == 0 || clock_seconds(diagnosis->time) < event.at_s)
            return 0;
        exact += best == 1;
    }
    if (make_up(cluster, &diagnosis->parts, event.parts))
        return 1;
    LIST_EACH (faulty, *event.parts) {
        double best = 0;
        LIST_EACH (named, diagnosis->parts)
            best = fmax(best, nearness(cluster, event.kind, *faulty, *named));
        sum += exact < diagnosis->parts.count ? fmin(0.5, best) : best;
    }
    return sum / (double)event.parts->count;
}

/* A switch tray is out of service too when its whole rack is drained. */
static bool is_out(const Scene *scene, const Action *fault) {
    const Cluster *cluster = scene->world->cluster;
    const unsigned service = monitor_service(scene->monitor, fault->part);
    if (fault->kind == FAULT_LEAK || service)
        return fault->kind != FAULT_LEAK || service & SERVICE_DISABLED;
    const Part locus = conduct_locus(cluster, fault->part);
    const GpuRange gpus = part_tree_gpus(cluster, locus);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
        if (!monitor_service(scene->monitor, (Part){.pool = locus.pool, .kind = PART_GPU, .index = gpu}))
            return false;
    return gpus.count > 0;
}

static double secured_share(const Scene *scene, const DrillFault *fault, ScriptEvent event) {
    const Faults *faults = scene->world->faults;
    double open = 0;
    for (FaultId id = {0}; id.index < faults_count(faults); id.index++) {
        const FaultRecord record = faults_record(faults, id);
        if (!record.is_root || record.action.event != fault->event + 1)
            continue;
        /* An NVLink that is back has left its GPU in need of a reset. */
        const bool lingers = record.action.part.kind == PART_NVLINK && conduct_wants_reset(scene, record.action.part);
        open += (record.ended == TIME_NEVER || lingers) && !is_out(scene, &record.action);
    }
    /* An upgraded rack has a fault for each of its trays. */
    return open > 0 ? fmax(0, 1 - open / (double)event.parts->count) : 1;
}

/* The first leak that spread when the trainee had had time to stop it. */
static bool find_spread(const Scene *scene, FaultRecord *spread) {
    for (FaultId id = {0}; id.index < faults_count(scene->world->faults); id.index++) {
        *spread = faults_record(scene->world->faults, id);
        if (spread->action.kind == FAULT_LEAK && spread->action.cause == CAUSE_SCRIPTED && !spread->action.event &&
            clock_seconds(spread->begun) > scene->spec->paged_s + PROMPT_S)
            return true;
    }
    return false;
}

/* What was done before the onset took no time. It keeps a NaN. */
static double since(double from_s, double time_s) {
    return time_s < from_s ? 0 : time_s - from_s;
}

static Handling handle(const Scene *scene, const Conduct *conduct, const DrillFault *fault, Par par) {
    const ScriptEvent event = script_event(scene->world->script, fault->event);
    const double from_s = fmax(onset_s(scene, fault), par.response.onset_s);
    Handling best = {.fault = fault,
                     .event = event,
                     .from_s = from_s,
                     .times = {.detect_s = since(from_s, find_detection_s(scene->world->cluster, conduct, event)),
                               .diagnose_s = NAN,
                               .recover_s = find_recovery_s(scene, from_s) - from_s},
                     .secured_share = secured_share(scene, fault, event),
                     .saved = NAN,
                     .excuse = par.excuse};
    LIST_EACH (diagnosis, conduct->diagnoses) {
        const double share = part_share(scene->world->cluster, event, diagnosis);
        const bool right = share > 0 && diagnosis->kind == event.kind;
        if (share * (1 + right) <= best.part_share * (1 + best.cause_right))
            continue;
        best.diagnosis = diagnosis;
        best.part_share = share;
        best.cause_right = right;
        best.times.diagnose_s = right ? since(from_s, clock_seconds(diagnosis->time)) : NAN;
    }
    best.times.detect_s = fmin(best.times.detect_s, best.times.diagnose_s); /* a diagnosis is timed from its start */
    return best;
}

double score_mark(Score *score, const char *item, double points, double most, Label reason) {
    LIST_PUSH(score->marks, (Mark){.item = item, .points = round(points), .most = most, .reason = reason});
    score->total += round(points);
    return round(points);
}

Label score_span(double seconds) {
    const double whole = round(seconds), minutes = floor(whole / 60), rest_s = fmod(whole, 60);
    if (minutes == 0 || minutes >= 120)
        return units_format(whole, UNIT_TIME);
    return rest_s > 0 && minutes < 20 ? label_format("%.0f min %.0f s", minutes, rest_s)
                                      : label_format("%.0f min", round(whole / 60));
}

static const char *judge_parts(double share_named, double faults) {
    if (share_named == 1)
        return "named exactly";
    if (share_named == 0)
        return "not named";
    return faults > 1 ? "not all named exactly" : "only named roughly, or in part";
}

static const char *judge_causes(double share_right) {
    if (share_right == 1)
        return "right";
    return share_right > 0 ? "right for only some of the faults" : "not found";
}

Par score_par(const Yardstick *yardstick, const Scene *scene, const DrillFault *fault) {
    const size_t at = (size_t)(fault - scene->faults.items);
    return at < MOST_PARS ? yardstick->pars[at] : (Par){.times = yardstick->model_times};
}

const char *score_model_name(const Scene *scene) {
    return scene_has_injected(scene) ? "a good response" : "the model answer";
}

/* Over the faults that count: their number, and the mean share of each kind of points that they earn. */
typedef struct {
    double faults, parts, causes, speed, secured;
    double prompt; /* how many earn all the points for speed */
} Shares;

static Shares find_shares(const Score *score, const Scene *scene, const Yardstick *yardstick) {
    Shares sum = {0};
    LIST_EACH (handling, score->handlings) {
        if (handling->excuse)
            continue;
        const Par par = score_par(yardstick, scene, handling->fault);
        const double par_s = fmax(0, par.times.diagnose_s);
        const double speed = fmin(1, fmax(0, (par_s + LATE_S - handling->times.diagnose_s) / (LATE_S - PROMPT_S)));
        sum.faults++;
        sum.parts += handling->part_share;
        sum.causes += handling->cause_right;
        sum.speed += speed;
        sum.prompt += speed == 1;
        sum.secured += par.leaves_it && handling->cause_right ? 1 : handling->secured_share;
    }
    const double faults = fmax(1, sum.faults);
    return (Shares){.faults = sum.faults,
                    .parts = sum.parts / faults,
                    .causes = sum.causes / faults,
                    .speed = sum.speed / faults,
                    .secured = sum.secured / faults,
                    .prompt = sum.prompt};
}

static Label judge_speed(const Score *score, const Scene *scene, const Yardstick *yardstick, Shares shares) {
    if (shares.causes == 0)
        return label_format("there was no right diagnosis to time");
    if (shares.faults > 1)
        return label_format("you diagnosed %.0f of the %.0f faults promptly: at most %s later than %s", shares.prompt,
                            shares.faults, score_span(PROMPT_S).text, score_model_name(scene));
    const double par_s = yardstick->model_times.diagnose_s;
    return label_format("diagnosed in %s%s", score_span(score->times.diagnose_s).text,
                        isnan(par_s) ? "" : label_format("; the model answer takes %s", score_span(par_s).text).text);
}

static void mark_handling(Score *score, const Scene *scene, const Yardstick *yardstick) {
    const Shares shares = find_shares(score, scene, yardstick);
    score_mark(score, "Part", PART_POINTS * shares.parts, PART_POINTS,
               label_format("%s", judge_parts(shares.parts, shares.faults)));
    score_mark(score, "Cause", CAUSE_POINTS * shares.causes, CAUSE_POINTS,
               label_format("%s", judge_causes(shares.causes)));
    score_mark(score, "Speed", SPEED_POINTS * shares.speed, SPEED_POINTS, judge_speed(score, scene, yardstick, shares));
    work_score_mark(score, scene, yardstick);
    score_mark(score, "Left safe", SECURED_POINTS * shares.secured, SECURED_POINTS,
               label_format(shares.secured == 1 ? "mended, or out of service"
                                                : "a faulty part was left in service, and was not mended"));
}

static Label charge(TimeNs time, const char *order, const char *reason) {
    return label_format("%s %.200s: %s", monitor_timestamp(time).text, order, reason);
}

/* One that is as good as the best for some fault is none, however often it is given. */
static bool is_a_guess(const Score *score, const Cluster *cluster, const Diagnosis *diagnosis) {
    LIST_EACH (handling, score->handlings)
        if (handling->diagnosis && diagnosis->kind == handling->diagnosis->kind &&
            part_share(cluster, handling->event, diagnosis) == handling->part_share)
            return false;
    return true;
}

static const char *judge_guess(const Score *score, const Cluster *cluster, const Diagnosis *guess) {
    LIST_EACH (handling, score->handlings)
        if (part_share(cluster, handling->event, guess) > 0)
            return "you gave a better one";
    return "it misses the fault";
}

static bool answers_for_a_leak(const Score *score) {
    LIST_EACH (handling, score->handlings)
        if (handling->event.kind == FAULT_LEAK && !handling->excuse)
            return true;
    return false;
}

static void mark_conduct(Score *score, const Scene *scene, const Conduct *conduct) {
    size_t count;
    const Casualty *casualties = oncall_casualties(scene->oncall, &count);
    for (size_t at = 0; at < count; at++)
        if (casualties[at].lost_s > SAFE_LOSS_S)
            score_mark(score, "Unsafe", -UNSAFE_POINTS, 0,
                       charge(casualties[at].time, casualties[at].order,
                              label_format("it killed %s, with %s of work unsaved",
                                           monitor_job(scene->monitor, casualties[at].job)->name,
                                           score_span(casualties[at].lost_s).text)
                                  .text));
    FaultRecord spread;
    if (answers_for_a_leak(score) && find_spread(scene, &spread))
        score_mark(score, "Unsafe", -UNSAFE_POINTS, 0,
                   charge(spread.begun, cluster_part_name(scene->world->cluster, spread.action.part).text,
                          "the leak spread to it, because its rack was not isolated"));
    LIST_EACH (misstep, conduct->missteps)
        score_mark(score, misstep->unsafe ? "Unsafe" : "Needless",
                   misstep->unsafe ? -UNSAFE_POINTS
                                   : -NEEDLESS_POINTS * fmin(MOST_NEEDLESS_PARTS, (double)misstep->parts),
                   0, charge(misstep->time, misstep->order, misstep->reason));
    LIST_EACH (diagnosis, conduct->diagnoses)
        if (is_a_guess(score, scene->world->cluster, diagnosis))
            score_mark(score, "Guess", -GUESS_POINTS, 0,
                       charge(diagnosis->time, diagnosis->text, judge_guess(score, scene->world->cluster, diagnosis)));
    if (conduct->hints)
        score_mark(score, "Hints", -HINT_POINTS * (double)conduct->hints, 0, label_format("%u taken", conduct->hints));
    if (conduct->rewinds)
        score_mark(score, "Rewinds", -REWIND_POINTS * (double)conduct->rewinds, 0,
                   label_format("%u made", conduct->rewinds));
}

/* Unlike fmax, it keeps a NaN. */
static double later(double a, double b) {
    return isnan(a) || isnan(b) ? NAN : fmax(a, b);
}

ResponseTimes score_longest(ResponseTimes a, ResponseTimes b) {
    return (ResponseTimes){.detect_s = later(a.detect_s, b.detect_s),
                           .diagnose_s = later(a.diagnose_s, b.diagnose_s),
                           .recover_s = later(a.recover_s, b.recover_s)};
}

Score score_create(const Scene *scene, const Conduct *conduct, const Yardstick *yardstick) {
    if (scene->acceptance)
        return acceptance_score(scene, conduct, yardstick);
    Score score = {0};
    LIST_EACH (fault, scene->faults)
        if (!fault->false_lead) {
            const Handling handling =
                handle(scene, conduct, fault, yardstick ? score_par(yardstick, scene, fault) : (Par){0});
            LIST_PUSH(score.handlings, handling);
            score.times = handling.excuse ? score.times : score_longest(score.times, handling.times);
        }
    if (!yardstick)
        return score;
    score.lost_gpu_s = yardstick->healthy_gpu_s - scene_useful_gpu_s(scene);
    mark_handling(&score, scene, yardstick);
    work_score_mark_neglect(&score, scene, yardstick);
    mark_conduct(&score, scene, conduct);
    score.total = fmax(0, score.total);
    score.without_verdicts = fmax(0, score.without_verdicts - HINT_POINTS * (double)conduct->hints -
                                         REWIND_POINTS * (double)conduct->rewinds);
    return score;
}

void score_destroy(Score *score) {
    free(score->handlings.items);
    free(score->marks.items);
}
