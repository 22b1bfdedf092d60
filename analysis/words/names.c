#include "analysis/words/names.h"

#include "analysis/words/phrases.h"
#include "models/world/summary.h"

#include <ctype.h>
#include <string.h>

#define SECTIONS                                                                                                    \
    "all_jobs bringup catalog causes cluster cooling cost costs demand expansion fabric faults finance halls jobs " \
    "operations phases plan pools power queue repairs revenue sla spread storage stragglers telemetry tenants"
#define ACRONYMS "cdu cop cp cpo cpu ecmp ep tp gpu hbm irr mfu mtbf nccl nic pue sla ups"
#define UNIT_SUFFIXES "s w j c bytes Bps"

/* In `key` a star stands for one part of a path, which takes the place of the star in `name`. */
typedef struct {
    const char *key, *name; /* no name: the help of its metric is a label */
    Goal better;
} Name;

static const Name listed[] = {
    {"tokens_per_s", "throughput", GOAL_MAXIMISE},
    {"copy_steps_per_s", "throughput in steps", GOAL_MAXIMISE},
    {"tokens_per_gpu_s", "throughput for each GPU", GOAL_MAXIMISE},
    {"tokens_per_j", "tokens for each joule", GOAL_MAXIMISE},
    {"tokens", "token count", GOAL_MAXIMISE},
    {"goodput", "goodput", GOAL_MAXIMISE},
    {"mfu", "model FLOP utilisation", GOAL_MAXIMISE},
    {"step_time_s", "step time", GOAL_MINIMISE},
    {"finished_s", "time to finish", GOAL_MINIMISE},
    {"within_target", "share of requests within target", GOAL_MAXIMISE},
    {"ttft_s.*", "* time to the first token", GOAL_MINIMISE},
    {"itl_s.*", "* time between tokens", GOAL_MINIMISE},
    {"cost_per_million_tokens", "cost of a million tokens", GOAL_MINIMISE},
    {"lost_s.*", NULL, GOAL_MINIMISE},
    {"step_s.*", NULL, GOAL_MINIMISE},
    {"all_jobs.work_gpu_s", "work of all the jobs", GOAL_MAXIMISE},
    {"cluster.goodput", "useful share of GPU time", GOAL_MAXIMISE},
    {"cluster.gpu_s.useful", NULL, GOAL_MAXIMISE},
    {"cluster.gpu_s.*", NULL, GOAL_MINIMISE},
    {"cluster.racks", "number of racks", GOAL_NONE},
    {"cluster.platform", "platform", GOAL_NONE},
    {"cluster.stranded_gpus", "number of stranded GPUs", GOAL_MINIMISE},
    {"interruptions", "number of interruptions", GOAL_MINIMISE},
    {"gpus", "number of GPUs", GOAL_NONE},
    {"mean_w", "mean power", GOAL_MINIMISE},
    {"plan.racks_within_limits", "number of racks within the limits", GOAL_MAXIMISE},
    {"replicas", "number of replicas", GOAL_NONE},
    {"tp", "tensor-parallel size", GOAL_NONE},
    {"pp", "pipeline-parallel size", GOAL_NONE},
    {"cp", "context-parallel size", GOAL_NONE},
    {"ep", "expert-parallel size", GOAL_NONE},
    {"*_step_factor", "error of the * step model", GOAL_NONE},
    {"power.mean_w", "mean power", GOAL_MINIMISE},
    {"power.peak_w", "peak power", GOAL_MINIMISE},
    {"power.pue", "PUE", GOAL_MINIMISE},
    {"power.gpu_cap", "GPU power cap", GOAL_NONE},
    {"power.curtail_by", "response to a curtailment", GOAL_NONE},
    {"power.generators", "number of generators", GOAL_NONE},
    {"power.generator_start", "time to start the generators", GOAL_NONE},
    {"power.ups_runtime", "UPS runtime", GOAL_NONE},
    {"power.battery.*", "battery's *", GOAL_NONE},
    {"power.grid.delivered_j", "energy from the battery", GOAL_NONE},
    {"power.grid.lowest_charge", "battery's lowest charge", GOAL_NONE},
    {"power.used_j.*", "energy for *", GOAL_MINIMISE},
    {"cooling.gpu_max_c", "peak GPU temperature", GOAL_MINIMISE},
    {"cooling.supply", "coolant temperature", GOAL_NONE},
    {"cooling.cdu_redundancy", "CDU redundancy", GOAL_NONE},
    {"cooling.supply_max_c", "peak coolant temperature", GOAL_NONE},
    {"cooling.first_throttle_s", "time of the first throttling", GOAL_NONE},
    {"cooling.cdus", "number of CDUs", GOAL_NONE},
    {"cooling.weather", "weather", GOAL_NONE},
    {"fabric.queue_pairs", "number of queue pairs", GOAL_NONE},
    {"fabric.between_buildings.*", "* between buildings", GOAL_NONE},
    {"fabric.spines", "number of spines", GOAL_NONE},
    {"fabric.long_links", "number of long links", GOAL_NONE},
    {"fabric.optics.*", "optics' *", GOAL_NONE},
    {"fabric.built_for_racks", "number of racks that the fabric is built for", GOAL_NONE},
    {"faults.count", "number of faults", GOAL_MINIMISE},
    {"faults.trays_down_mean", "share of trays down", GOAL_MINIMISE},
    {"faults.*.watchdog", "PFC watchdog", GOAL_NONE},
    {"faults.random.*", "*", GOAL_NONE},
    {"faults.events*.at", "time of fault *", GOAL_NONE},
    {"faults.events*.for", "length of fault *", GOAL_NONE},
    {"causes.*.lost_gpu_s", "GPU time lost to * faults", GOAL_MINIMISE},
    {"operations.detect", "time to detect a fault", GOAL_NONE},
    {"operations.restart", "time to restart", GOAL_NONE},
    {"operations.repair", "time to repair", GOAL_NONE},
    {"operations.crews", "number of repair crews", GOAL_NONE},
    {"operations.queue", "queue policy", GOAL_NONE},
    {"operations.work.*.stock", "stock of * spares", GOAL_NONE},
    {"operations.*", "*", GOAL_NONE},
    {"repairs.crew_busy", "crews' busy share", GOAL_NONE},
    {"repairs.crew_wait_s", "wait for a crew", GOAL_NONE},
    {"repairs.stock_wait_s", "wait for a part", GOAL_NONE},
    {"queue.wait_s.mean", "mean wait", GOAL_MINIMISE},
    {"queue.wait_s.p50", "median wait", GOAL_MINIMISE},
    {"queue.wait_s.p90", "wait of nine jobs in ten", GOAL_MINIMISE},
    {"queue.wait_s.max", "longest wait", GOAL_MINIMISE},
    {"queue.sizes.*.wait_s.mean", "mean wait for * GPUs", GOAL_MINIMISE},
    {"queue.sizes.*.wait_s.p90", "P90 wait for * GPUs", GOAL_MINIMISE},
    {"wait_s.*", "* wait", GOAL_MINIMISE},
    {"queue.use", "share of GPU time that the queue uses", GOAL_MAXIMISE},
    {"queue.too_large", "number of jobs too large to run", GOAL_MINIMISE},
    {"queue.waiting", "number of jobs left waiting", GOAL_MINIMISE},
    {"periods_met", "share of periods met", GOAL_MAXIMISE},
    {"availability", "availability", GOAL_MAXIMISE},
    {"sellable", "availability that can be sold", GOAL_MAXIMISE},
    {"revenue", "revenue", GOAL_MAXIMISE},
    {"bringup.ready_s", "time until ready", GOAL_MINIMISE},
    {"bringup.ready_by.*", "* ready date", GOAL_MINIMISE},
    {"bringup.cost.total", "cost of bring-up", GOAL_MINIMISE},
    {"bringup.cost.idle", "cost of idle GPUs", GOAL_MINIMISE},
    {"bringup.cost.*", "cost of *", GOAL_MINIMISE},
    {"bringup.escaped_defects", "number of escaped defects", GOAL_MINIMISE},
    {"bringup.first_month.stragglers_gpu_s", "first month's loss to stragglers", GOAL_MINIMISE},
    {"bringup.first_month.stops_gpu_s", "first month's loss to stops", GOAL_MINIMISE},
    {"bringup.defects.*.share", "share of parts with *", GOAL_NONE},
    {"cluster.useful_gpu_s", "useful GPU time", GOAL_MAXIMISE},
    {"bringup.critical_s.*", NULL, GOAL_MINIMISE},
    {"bringup.crews.*", "number of * crews", GOAL_NONE},
    {"bringup.equipment.*", "number of *s", GOAL_NONE},
    {"bringup.crews.*.count", "number of * crews", GOAL_NONE},
    {"bringup.equipment.*.count", "number of *s", GOAL_NONE},
    {"bringup.prices.*", "price of *", GOAL_NONE},
    {"bringup.stages.*.duration", "duration of the stage *", GOAL_NONE},
    {"plan.short_phases", "number of phases that do not fit", GOAL_MINIMISE},
    {"plan.fits", "fit of the plan", GOAL_MAXIMISE},
    {"plan.first_short", "first phase that does not fit", GOAL_NONE},
    {"plan.on_time", "punctuality of the plan", GOAL_MAXIMISE},
    {"plan.late_s", "lateness", GOAL_MINIMISE},
    {"racks_that_fit", "number of racks that would fit", GOAL_MAXIMISE},
    {"add_racks_that_fit", "number of added racks that fit", GOAL_MAXIMISE},
    {"add_racks", "number of racks added", GOAL_NONE},
    {"disturbs.recabled_links", "number of links to move", GOAL_MINIMISE},
    {"cost.capital", "total capital", GOAL_MINIMISE},
    {"cost.added", "capital spent", GOAL_MINIMISE},
    {"cost.running_per_year", "yearly running cost", GOAL_MINIMISE},
    {"cost.per_useful_gpu_hour", "cost of a useful GPU-hour", GOAL_MINIMISE},
    {"cost.per_million_tokens", "cost of a million tokens", GOAL_MINIMISE},
    {"materials.*.cost", "spending on *", GOAL_MINIMISE},
    {"materials.*.capital", "capital for *", GOAL_MINIMISE},
    {"costs.*.lead_time", "lead time of *", GOAL_NONE},
    {"costs.*.price", "price of *", GOAL_NONE},
    {"revenue.gpu_hour", "price of a GPU-hour", GOAL_NONE},
    {"finance.npv", "net present value", GOAL_MAXIMISE},
    {"finance.irr", "rate of return", GOAL_MAXIMISE},
    {"finance.payback_s", "time to pay back", GOAL_MINIMISE},
    {"finance.peak_funding", "peak funding", GOAL_MINIMISE},
};

/* Names that are too long for the heading of a column, or that lack their unit there. */
static const struct {
    const char *key, *name;
} headings[] = {
    {"tokens_per_s", "tokens a second"},
    {"within_target", "within target"},
    {"cluster.racks", "racks"},
    {"gpus", "GPUs"},
    {"replicas", "replicas"},
    {"plan.fits", "fits"},
    {"plan.first_short", "first short"},
    {"plan.on_time", "on time"},
    {"racks_that_fit", "racks that fit"},
    {"add_racks_that_fit", "added racks that fit"},
    {"queue.wait_s.p90", "P90 wait"},
    {"queue.use", "use"},
    {"queue.too_large", "jobs too large"},
    {"queue.waiting", "jobs left waiting"},
};

/* The sections whose members the user names. */
static const struct {
    const char *section, *words;
} owners[] = {
    {"phases.", "in phase"}, {"expansion.", "in phase"}, {"halls.", "in hall"}, {"cluster.pools.", "in pool"},
    {"pools.", "in pool"},   {"sla.", "of the SLA"},     {"tenants.", "of"},    {"jobs.", "of"},
    {"trained.", "of"},      {"served.", "of"},          {"catalog.", "of"},
};

/* The dot in "llama3.1" ends no part. */
static size_t part_length(const char *path) {
    size_t length = strcspn(path, ".");
    while (length && path[length] && isdigit((unsigned char)path[length - 1]) &&
           isdigit((unsigned char)path[length + 1]))
        length += 1 + strcspn(path + length + 1, ".");
    return length;
}

/* Returns the rest of the path. `*owner` gets " of pretrain in phase summer". */
static const char *split_owner(const char *path, Label *owner) {
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (!text_starts_with(path, owners[i].section))
            continue;
        const char *name = path + strlen(owners[i].section);
        const size_t length = part_length(name);
        if (!name[length])
            break;
        *owner = label_format(" %s %.*s%s", owners[i].words, (int)length, name, owner->text);
        return split_owner(name + length + 1, owner);
    }
    return path;
}

/* `*star` gets what the star stood for. */
static const Name *look_up(const char *key, Label *star) {
    for (const Name *name = listed; name < listed + COUNT_OF(listed); name++) {
        const size_t before = strcspn(name->key, "*"), fixed = strlen(name->key) - 1;
        if (text_equal(name->key, key))
            return name;
        if (!name->key[before] || strlen(key) <= fixed || strncmp(key, name->key, before) != 0 ||
            !text_ends_with(key, name->key + before + 1))
            continue;
        *star = label_format("%.*s", (int)(strlen(key) - fixed), key + before);
        if (!strchr(star->text, '.'))
            return name;
    }
    return NULL;
}

static Label spell(Label word) {
    const size_t length = strlen(word.text);
    const Label single = label_format("%.*s", (int)(length - (length > 3 && word.text[length - 1] == 's')), word.text);
    const bool is_percentile = length == 3 && word.text[0] == 'p' && isdigit((unsigned char)word.text[1]);
    if (text_equal(word.text, "bringup"))
        return label_format("bring-up");
    if (text_equal(word.text, "nvlink"))
        return label_format("NVLink");
    for (size_t at = 0; (is_percentile || text_has_word(ACRONYMS, single.text)) && single.text[at]; at++)
        word.text[at] = (char)toupper((unsigned char)word.text[at]);
    return word;
}

Label names_words(const char *key) {
    Label words = {.text = {0}};
    for (const char *at = key; *at;) {
        const size_t length = strcspn(at, "._");
        const Label word = label_format("%.*s", (int)length, at);
        const bool is_unit = at > key && at[-1] == '_' && at[length] != '_' && text_has_word(UNIT_SUFFIXES, word.text);
        if (is_unit && text_ends_with(words.text, "per"))
            words = label_format("%s %s", words.text, *at == 's' ? "second" : *at == 'j' ? "joule" : word.text);
        else if (is_unit && *at == 's')
            words = label_format("%s time", words.text);
        else if (!is_unit && length)
            words = label_format("%s%s%s", words.text, *words.text ? " " : "", spell(word).text);
        at += length + (at[length] != '\0');
    }
    return words;
}

Label names_capitalised(const char *text) {
    return label_format("%c%s", toupper((unsigned char)*text), text + (*text != '\0'));
}

Label names_in_lower_case(const char *label) {
    return *label && !isupper((unsigned char)label[1]) ? label_format("%c%s", tolower((unsigned char)*label), label + 1)
                                                       : label_format("%s", label);
}

static Label name_path(const char *path) {
    const Label subject = column_spread_subject(path);
    if (*subject.text)
        return label_format("%s of the %s", names_words(strrchr(path, '.') + 1).text, name_path(subject.text).text);
    Label owner = {.text = {0}}, star = {.text = {0}};
    const char *key = split_owner(path, &owner);
    const Name *name = look_up(key, &star);
    const Metric *metric = name && !name->name ? summary_metric(path) : NULL;
    if (metric)
        return label_format("time on \"%s\"%s", names_in_lower_case(metric->help).text, owner.text);
    if (!name || !name->name)
        return label_format("%s%s", names_words(key).text, owner.text);
    const size_t before = strcspn(name->name, "*");
    return label_format("%.*s%s%s%s", (int)before, name->name, name->name[before] ? names_words(star.text).text : "",
                        name->name + before + (name->name[before] != '\0'), owner.text);
}

/* The length of the dotted key at `text`, less a full stop after it; 0 if none starts there. */
static size_t key_length(const char *text) {
    size_t length = strcspn(text, " ,;:()=<>\"'*/+");
    while (length && text[length - 1] == '.')
        length--;
    const size_t first = strcspn(text, ".");
    return first < length && text_has_word(SECTIONS, label_format("%.*s", (int)first, text).text) ? length : 0;
}

static const char *name_each_key(Arena *arena, const char *text, const char *article) {
    char *named;
    size_t size;
    FILE *out = memory_stream(&named, &size);
    for (const char *at = text; *at;) {
        const size_t length = at == text || strchr(" (*/+", at[-1]) ? key_length(at) : 0;
        const bool is_owned = at - text > 2 && strncmp(at - 3, "'s ", 3) == 0;
        if (length)
            fprintf(out, "%s%s", is_owned ? "" : article, name_path(label_format("%.*s", (int)length, at).text).text);
        else
            fputc(*at, out);
        at += length ? length : 1;
    }
    fclose(out);
    return arena_adopt(arena, named);
}

bool names_is_formula(const char *path) {
    return strpbrk(path, "*/+(") || strstr(path, " - ");
}

Label names_plain(const char *path) {
    if (!names_is_formula(path))
        return name_path(path);
    Arena arena = {0};
    const Label formula = label_format("%s", name_each_key(&arena, path, ""));
    arena_clear(&arena);
    return formula;
}

Label names_short(const char *path) {
    const Label subject = column_spread_subject(path), name = names_plain(path);
    Label owner = {.text = {0}};
    const char *key = split_owner(*subject.text ? subject.text : path, &owner);
    for (size_t i = 0; i < COUNT_OF(headings) && !*subject.text; i++)
        if (text_equal(headings[i].key, key))
            return label_format("%s", headings[i].name);
    if (names_is_formula(path) || !text_ends_with(name.text, owner.text))
        return name;
    return label_format("%.*s", (int)(strlen(name.text) - strlen(owner.text)), name.text);
}

const char *names_in_text(Arena *arena, const char *text) {
    return name_each_key(arena, text, "the ");
}

Goal names_better(const char *path) {
    Label owner = {.text = {0}}, star;
    const Name *name = look_up(split_owner(path, &owner), &star);
    return name ? name->better : GOAL_NONE;
}

/* A path may be added twice, which costs less than to search for it. */
static void add_name(cJSON *names, const char *path) {
    cJSON_AddStringToObject(names, path, names_plain(path).text);
}

void names_collect(const cJSON *summary, cJSON *names) {
    for (const cJSON *node = summary->child; node; node = node->next) {
        const char *key = key_of(node);
        if (cJSON_IsString(node) && text_has_word("path key figure answer", key))
            add_name(names, node->valuestring);
        else if (text_equal(key, "differences"))
            for (const cJSON *item = node->child; item; item = item->next)
                add_name(names, key_of(item));
        else if (!text_has_word("scenario spread rows", key))
            names_collect(node, names);
    }
}
