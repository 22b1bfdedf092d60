#include "models/operations/job_order.h"

#include <limits.h>

WrittenJobs job_order_note(cJSON *jobs) {
    WrittenJobs written = {0};
    cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        LIST_PUSH(written, ((WrittenJob){.section = job, .keys = cJSON_GetArraySize(job)}));
    return written;
}

static int halls_open_to(const cJSON *job) {
    const cJSON *halls = json_get(job, "halls");
    if (!halls || cJSON_IsNull(halls))
        return INT_MAX;
    return cJSON_IsArray(halls) ? cJSON_GetArraySize(halls) : 1;
}

/* In its new place the job may get another size, which the defaults from an earlier reading would not suit. */
static void move_to_end(cJSON *jobs, WrittenJob job) {
    while (cJSON_GetArraySize(job.section) > job.keys)
        cJSON_DeleteItemFromArray(job.section, job.keys);
    cJSON_AddItemToArray(jobs, cJSON_DetachItemViaPointer(jobs, job.section));
}

bool job_order_put_held_first(cJSON *jobs, const WrittenJobs *written) {
    bool differs = false;
    for (size_t at = 1; at < written->count; at++)
        differs = differs || halls_open_to(written->items[at].section) < halls_open_to(written->items[at - 1].section);
    for (int moved = -1; differs && moved < INT_MAX;) {
        int next = INT_MAX;
        LIST_EACH (job, *written)
            if (halls_open_to(job->section) > moved && halls_open_to(job->section) < next)
                next = halls_open_to(job->section);
        LIST_EACH (job, *written)
            if (halls_open_to(job->section) == next)
                move_to_end(jobs, *job);
        moved = next;
    }
    return differs;
}

void job_order_restore(cJSON *jobs, const WrittenJobs *written) {
    LIST_EACH (job, *written)
        move_to_end(jobs, *job);
}
