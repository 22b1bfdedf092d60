/* Where the racks stand after each phase, and the sections of a scenario that describe that site. */
#include "models/expansion/expansion_state.h"

#include "models/cluster/cluster.h"
#include "sim/base/integers.h"

#include <math.h>

typedef struct {
    size_t pool, hall;
    uint32_t racks, retired; /* `racks` counts only those that still stand */
} Lot;

/* The racks of each pool in each hall. */
typedef struct {
    const Expansion *expansion;
    const cJSON *halls;
    uint32_t *racks;
    LIST(Lot) lots; /* in the order in which they came */
    bool by_hall;   /* the last that came were given a hall */
} Floor;

static uint32_t *racks_at(const Floor *floor, size_t pool, size_t hall) {
    return &floor->racks[pool * floor->expansion->halls + hall];
}

/* What no hall has room for goes in the last. */
static void install(Floor *floor, size_t pool, uint32_t hall, uint32_t count) {
    const size_t halls = floor->expansion->halls;
    for (size_t at = hall == NO_INDEX ? 0 : hall; count; at++) {
        double room = json_number(cJSON_GetArrayItem(floor->halls, (int)at), "positions");
        for (size_t each = 0; each < floor->expansion->pools; each++)
            room -= *racks_at(floor, each, at);
        const uint32_t taken =
            hall != NO_INDEX || at + 1 == halls || isnan(room) ? count : (uint32_t)fmin(count, fmax(0, room));
        *racks_at(floor, pool, at) += taken;
        count -= taken;
        if (taken)
            LIST_PUSH(floor->lots, (Lot){.pool = pool, .hall = at, .racks = taken});
    }
}

/* The newest go first. */
static void take_out(const Floor *floor, int64_t count) {
    for (size_t index = floor->lots.count; index-- > 0;) {
        const Lot *lot = &floor->lots.items[index];
        const uint32_t taken = count < lot->racks ? (uint32_t)count : lot->racks;
        *racks_at(floor, lot->pool, lot->hall) -= taken;
        count -= taken;
    }
}

/* The oldest go first. Returns how many there were to retire. */
static uint32_t retire(const Floor *floor, const Growth *growth) {
    uint32_t left = growth->retire_racks;
    LIST_EACH (lot, floor->lots) {
        if (lot->pool != growth->retire_pool || (growth->retire_hall != NO_INDEX && lot->hall != growth->retire_hall))
            continue;
        const uint32_t taken = smaller(left, lot->racks);
        lot->racks -= taken;
        lot->retired += taken;
        *racks_at(floor, lot->pool, lot->hall) -= taken;
        left -= taken;
    }
    return growth->retire_racks - left;
}

static bool install_first(Document *document, Floor *floor, const cJSON *sections) {
    static const Param whole = {.type = PARAM_COUNT, .max = MOST_RACKS};
    for (size_t pool = 0; pool < floor->expansion->pools; pool++) {
        cJSON *node = json_get(expansion_pool_at(sections, pool), "racks");
        const bool split = cJSON_IsObject(node);
        for (cJSON *part = split ? node->child : node; part; part = split ? part->next : NULL) {
            uint32_t count, hall = NO_INDEX;

            if (!param_read_value(document, part, &whole, &count) ||
                (split && !expansion_find_named(document, floor->halls, "hall", part->string, part, &hall)))
                return false;
            install(floor, pool, hall, count);
            floor->by_hall = count ? split : floor->by_hall;
        }
    }
    return true;
}

static bool lay_over(Document *document, cJSON *sections, const Growth *growth) {
    cJSON *pool = expansion_pool_at(sections, growth->pool);
    const cJSON *const changes[] = {growth->power, growth->cooling, growth->halls, growth->fabric};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (!changes[i] || !changes[i]->child)
            continue;
        cJSON *target =
            json_section(changes[i] == growth->fabric && pool != json_get(sections, "cluster") ? pool : sections,
                         changes[i]->string);
        if (!cJSON_IsObject(target))
            return document_reject(document, target, "this cannot be %s\nwrite an object", json_kind(target));
        document_merge(target, changes[i]);
    }
    return true;
}

/* Messages about a pool's racks point at the last phase that added to it. */
static void write_racks(const Floor *floor, cJSON *sections, size_t phase) {
    for (size_t pool = 0; pool < floor->expansion->pools; pool++) {
        cJSON *node = json_get(expansion_pool_at(sections, pool), "racks");
        if (!node)
            continue;
        for (const Growth *growth = floor->expansion->phases.items; growth <= floor->expansion->phases.items + phase;
             growth++)
            if (growth->pool == pool && growth->add_racks)
                node->valueint = json_get(growth->section, "add_racks")->valueint;
        json_reset(node, cJSON_Object);
        for (size_t hall = 0; hall < floor->expansion->halls; hall++) {
            const cJSON *section = cJSON_GetArrayItem(floor->halls, (int)hall);
            cJSON_AddNumberToObject(node, section ? section->string : DEFAULT_PLACE, *racks_at(floor, pool, hall))
                ->valueint = node->valueint;
        }
    }
}

static bool check_retired(Document *document, const Floor *floor, const Growth *growth, uint32_t retired) {
    const cJSON *node = json_get(growth->section, "retire_racks");
    const cJSON *pool = expansion_pool_at(floor->expansion->first, growth->retire_pool);
    uint32_t standing = 0;
    LIST_EACH (lot, floor->lots)
        standing += lot->racks;
    if (retired == growth->retire_racks)
        return standing || !retired ||
               document_reject(document, node, "this leaves the site with no racks\nretire fewer, or add some");
    const Label owner =
        floor->expansion->pools > 1 ? label_format("pool \"%s\"", pool->string) : label_format("the site");
    const cJSON *hall =
        growth->retire_hall == NO_INDEX ? NULL : cJSON_GetArrayItem(floor->halls, (int)growth->retire_hall);
    return document_reject(document, node, "%s has %s%s before this phase, so %u cannot retire\n%s", owner.text,
                           label_plural(retired, "rack").text,
                           hall ? label_format(" in hall \"%s\"", hall->string).text : "", growth->retire_racks,
                           hall || floor->expansion->pools > 1
                               ? "retire fewer, or say which with \"retire_pool\" and \"retire_hall\""
                               : "retire fewer");
}

/* What to do about a phase that retires more racks than there are. A plan that cuts earlier phases meets such ones. */
typedef enum { EXCESS_IGNORED, EXCESS_REFUSED } Excess;

/* Lays the phases over `sections`, and fills the floor. Destroy that even if this fails. */
static bool live_through(Document *document, const Expansion *expansion, size_t phase, Excess excess, cJSON *sections,
                         Floor *floor) {
    *floor = (Floor){.expansion = expansion,
                     .halls = json_get(sections, "halls"),
                     .racks = NEW(uint32_t, expansion->pools * expansion->halls)};
    if (!install_first(document, floor, sections))
        return false;
    for (const Growth *growth = expansion->phases.items + 1; growth <= expansion->phases.items + phase; growth++) {
        if (!lay_over(document, sections, growth))
            return false;
        const uint32_t retired = retire(floor, growth);
        install(floor, growth->pool, growth->hall, growth->add_racks);
        floor->by_hall = growth->add_racks ? growth->hall != NO_INDEX : floor->by_hall;
        if (excess == EXCESS_REFUSED && !check_retired(document, floor, growth, retired))
            return false;
    }
    return true;
}

static void floor_destroy(const Floor *floor) {
    free(floor->racks);
    free(floor->lots.items);
}

bool expansion_check_retirements(Document *document, const Expansion *expansion) {
    size_t last = expansion->phases.count - 1;
    while (last && !expansion->phases.items[last].retire_racks)
        last--;
    cJSON *sections = memory_checked(cJSON_Duplicate(expansion->first, true));
    Floor floor;
    const bool good = live_through(document, expansion, last, EXCESS_REFUSED, sections, &floor);
    floor_destroy(&floor);
    cJSON_Delete(sections);
    return good;
}

/* Writes the floor's racks into `sections`, and destroys it. Unless all is `good`, it deletes them too. */
static cJSON *finish(const Floor *floor, cJSON *sections, size_t phase, uint32_t *racks, bool good) {
    write_racks(floor, sections, phase);
    for (size_t i = 0; racks && i < floor->expansion->pools * floor->expansion->halls; i++)
        racks[i] = floor->racks[i];
    floor_destroy(floor);
    if (good)
        return sections;
    cJSON_Delete(sections);
    return NULL;
}

cJSON *expansion_sections(Document *document, const Expansion *expansion, size_t phase, int64_t more, uint32_t *racks) {
    cJSON *sections = memory_checked(cJSON_Duplicate(expansion->first, true));
    Floor floor;
    const bool good = live_through(document, expansion, phase, EXCESS_IGNORED, sections, &floor);
    const Lot last = floor.lots.count ? floor.lots.items[floor.lots.count - 1] : (Lot){0};
    if (more < 0)
        take_out(&floor, -more);
    else
        install(&floor, last.pool, floor.by_hall ? (uint32_t)last.hall : NO_INDEX, (uint32_t)more);
    return finish(&floor, sections, phase, racks, good);
}

cJSON *expansion_sections_with_retired(Document *document, const Expansion *expansion, size_t phase, uint32_t *racks) {
    cJSON *sections = memory_checked(cJSON_Duplicate(expansion->first, true));
    Floor floor;
    const bool good = live_through(document, expansion, phase, EXCESS_IGNORED, sections, &floor);
    LIST_EACH (lot, floor.lots)
        *racks_at(&floor, lot->pool, lot->hall) += lot->retired;
    return finish(&floor, sections, phase, racks, good);
}
