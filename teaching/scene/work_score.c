#include "teaching/scene/work_score.h"

/* To save less than this share of what a good response saves is to neglect a fault. */
#define LEAST_SAVED 0.25

enum { MOST_IF_NEGLECTED = 45 };

/* "" if every job runs. */
static Label describe_end(const Scene *scene) {
    const Cluster *cluster = scene->world->cluster;
    uint32_t idle = 0;
    for (uint32_t number = 0; number < cluster->trays; number++) {
        const Part tray = cluster_numbered_part(cluster, PART_TRAY, number);
        idle +=
            monitor_service(scene->monitor, tray) == SERVICE_DRAINED && !monitor_tray(scene->monitor, tray).complaint;
    }
    for (uint32_t index = 0; index < monitor_jobs(scene->monitor); index++) {
        const JobView *job = monitor_job(scene->monitor, index);
        if (job->phase == PHASE_PENDING)
            return label_format(
                ". At the end %s still waited for nodes%s", job->name,
                idle ? label_format(", with %s left drained", label_plural(idle, "working node").text).text : "");
        if (job->phase == PHASE_FAILED || job->phase == PHASE_STOPPED || job->phase == PHASE_BLOCKED)
            return label_format(". At the end %s %s", job->name,
                                job->phase == PHASE_BLOCKED ? "was stuck" : "awaited a restart");
    }
    return label_format("%s", scene->recovered == TIME_NEVER ? ". At the end a job was still slow" : "");
}

static Label gpu_hours(double gpu_s) {
    return label_count(round(fmax(0, gpu_s) / 3600));
}

/* Without injected faults the whole drill is one spell. */
static Spell spell_of(const Scene *scene, const Yardstick *yardstick, const DrillFault *fault) {
    if (scene_has_injected(scene))
        return score_par(yardstick, scene, fault).spell;
    const double best_gpu_s = fmax(yardstick->model_gpu_s, yardstick->nothing_gpu_s);
    return (Spell){.stake_gpu_s = best_gpu_s - yardstick->nothing_gpu_s,
                   .behind_gpu_s = best_gpu_s - scene_useful_gpu_s(scene)};
}

static bool matters(Spell spell, const Yardstick *yardstick) {
    return spell.stake_gpu_s >= LEAST_STAKE * yardstick->healthy_gpu_s;
}

/* 0 for doing nothing, and 1 for a good response. It may lie beyond either. */
static double share_saved(Spell spell, const Yardstick *yardstick) {
    const double stake_gpu_s = fmax(spell.stake_gpu_s, LEAST_STAKE * yardstick->healthy_gpu_s);
    return stake_gpu_s > 0 ? 1 - spell.behind_gpu_s / stake_gpu_s : 1;
}

static Label judge_whole_drill(double saved, bool has_stake, const char *model) {
    if (!has_stake)
        return label_format("No response saves much here, so these points go with finding the causes%s",
                            saved < 0.995 ? " and losing no more than that" : "");
    if (saved < -0.005)
        return label_format("That is more than by doing nothing");
    return saved < 0.995 ? label_format("So you saved %.0f%% of what %s saves", 100 * fabs(saved), model)
                         : label_format("So you saved all that %s saves", model);
}

static Label judge_work(const Score *score, const Scene *scene, const Yardstick *yardstick, double earned) {
    const Spell first = spell_of(scene, yardstick, scene->faults.items);
    bool apart = false;
    LIST_EACH (handling, score->handlings) {
        if (handling->excuse)
            return label_format("Of the work at stake in the faults that count, you earned %.0f%%", 100 * earned);
        apart = apart || spell_of(scene, yardstick, handling->fault).from_s > first.from_s;
    }
    const Label verdict =
        apart
            ? label_format("Each fault has an equal part of these points, and you earned %.0f%% of them", 100 * earned)
            : judge_whole_drill(share_saved(first, yardstick), matters(first, yardstick), score_model_name(scene));
    return label_format("%s%s", verdict.text, describe_end(scene).text);
}

/* Where a good response does no better than doing nothing, idling would earn all of a fault's points. They then go only
 * with its cause. */
void work_score_mark(Score *score, const Scene *scene, const Yardstick *yardstick) {
    double faults = 0, earned = 0, without_verdicts = 0;
    LIST_EACH (handling, score->handlings) {
        if (handling->excuse)
            continue;
        const Spell spell = spell_of(scene, yardstick, handling->fault);
        const double saved = fmin(1, fmax(0, share_saved(spell, yardstick)));
        const bool has_stake = matters(spell, yardstick);
        handling->saved = has_stake ? saved : NAN;
        faults++;
        earned += has_stake || handling->cause_right ? saved : 0;
        without_verdicts += has_stake ? saved : 0;
    }
    earned /= fmax(1, faults);
    score->without_verdicts += round(WORK_POINTS * without_verdicts / fmax(1, faults));
    score_mark(score, "Work saved", WORK_POINTS * earned, WORK_POINTS,
               label_format("you lost %s GPU-hours; %s loses %s, and doing nothing %s. %s",
                            gpu_hours(score->lost_gpu_s).text, score_model_name(scene),
                            gpu_hours(yardstick->healthy_gpu_s - yardstick->model_gpu_s).text,
                            gpu_hours(yardstick->healthy_gpu_s - yardstick->nothing_gpu_s).text,
                            judge_work(score, scene, yardstick, earned).text));
}

static bool leaves_a_job_dead(const Scene *scene) {
    for (uint32_t index = 0; index < monitor_jobs(scene->monitor); index++) {
        const JobView *job = monitor_job(scene->monitor, index);
        if (job->phase == PHASE_FAILED || job->phase == PHASE_STOPPED)
            return true;
    }
    return false;
}

/* "" if it was not neglected. Soon before the end a few minutes are most of a fault's own stake, so nothing is neglect
 * there. Where no response saves much, one can still lose much by stopping a job for good. */
static Label describe_neglect(const Handling *handling, const Scene *scene, const Yardstick *yardstick) {
    if (handling->excuse ||
        (scene_has_injected(scene) && handling->from_s + LATE_S > scene->world->scenario.duration_s))
        return (Label){.text = {0}};
    if (handling->saved < LEAST_SAVED)
        return label_format("you saved %.0f%% of the work that a good response saves", 100 * handling->saved);
    if (leaves_a_job_dead(scene) && share_saved(spell_of(scene, yardstick, handling->fault), yardstick) < 0)
        return label_format("you left a job dead, where a good response keeps it running");
    if (!scene_is_injected(scene, handling->fault))
        return (Label){.text = {0}};
    const bool left = handling->secured_share == 0 && !score_par(yardstick, scene, handling->fault).leaves_it;
    return label_format("%s", left && handling->part_share == 0 ? "you neither named it nor took it out of use" : "");
}

void work_score_mark_neglect(Score *score, const Scene *scene, const Yardstick *yardstick) {
    LIST_EACH (handling, score->handlings) {
        const Label neglect = describe_neglect(handling, scene, yardstick);
        if (*neglect.text && score->total > MOST_IF_NEGLECTED)
            score_mark(score, "Neglected", MOST_IF_NEGLECTED - score->total, 0,
                       label_format("%s %s: %s. A neglected fault holds the score to %d",
                                    monitor_timestamp(clock_after(0, handling->from_s)).text,
                                    cluster_part_name(scene->world->cluster, *handling->event.parts->items).text,
                                    neglect.text, MOST_IF_NEGLECTED));
    }
}
