#include "models/site/as_built.h"

#include "models/cluster/target.h"
#include "models/fabric/site/survey/survey_notes.h"
#include "models/site/as_built_files.h"
#include "models/site/as_built_names.h"

#include <ctype.h>
#include <string.h>

void as_built_resolve_paths(Document *document, cJSON *root) {
    const cJSON *pools = json_find(root, "cluster.pools"), *pool;
    as_built_files_resolve(document, json_get(root, "fabric"));
    cJSON_ArrayForEach (pool, pools)
        as_built_files_resolve(document, json_get(pool, "fabric"));
}

Part as_built_part(const Survey *survey, const Pool *pool, const Flaw *flaw) {
    return (Part){.pool = pool->index,
                  .kind = flaw->part_kind,
                  .index = parts_index_of(pool, &survey->wiring, flaw->part_kind, flaw->number)};
}

/* Whether the part is the flaw's, or holds it. */
static bool covers(const Pool *pool, Part part, Part flawed) {
    while (flawed.kind != part.kind && pool->parts[flawed.kind].parent != PART_SITE) {
        flawed.index /= pool->parts[flawed.kind].per_parent;
        flawed.kind = pool->parts[flawed.kind].parent;
    }
    return part.pool == pool->index && flawed.kind == part.kind && flawed.index == part.index;
}

static bool read_mended(Document *document, const Cluster *cluster, const Fabric *fabric, AsBuilt *as_built) {
    const Survey *survey = as_built->survey;
    const Pool *pool = fabric->links->pool;
    cJSON *node = fabric->wiring.spec.as_built.mended;
    const bool is_all = cJSON_IsString(node) && text_equal(node->valuestring, "all");
    PartList parts = {0};
    const bool good = !node || is_all || target_read(document, cluster, node, fabric->links->seed, "mended", &parts);
    for (size_t index = 0; good && index < survey->flaws.count; index++) {
        const Flaw *flaw = &survey->flaws.items[index];
        bool is_named = is_all;
        LIST_EACH (part, parts)
            is_named |= flaw->number != NO_INDEX && covers(pool, *part, as_built_part(survey, pool, flaw));
        as_built->mended[index] = is_named && !flaw->is_intended;
    }
    free(parts.items);
    return good;
}

/* What is being made of one survey's flaws. */
typedef struct {
    AsBuilt *as_built;
    const Pool *pool;
    Wiring wiring;
    const bool *mended;
    bool is_final;       /* nothing will be mended during the run, so the wiring may follow the crossed cables */
    uint32_t *crossings; /* for each port: the leaf that it is crossed to, plus 1; or 0 */
    bool moves_gpus;
    LIST(CrossedCable) miswired;
    float *shares[2]; /* the wiring's own copies for uplinks and spine uplinks, or NULL */
} Laying;

static bool is_outstanding(const Laying *laying, const Flaw *flaw) {
    const Survey *survey = laying->as_built->survey;
    return survey_impairs(survey, flaw) && !laying->mended[flaw - survey->flaws.items] &&
           (flaw->within == NO_INDEX || !laying->mended[flaw->within]);
}

/* The planes share one table of leaves, so a GPU can move only if all its cables are crossed alike. */
static bool moves_gpu(Laying *laying, const Flaw *flaw) {
    Topology *topology = &laying->wiring.topology;
    const uint32_t planes = laying->wiring.spec.planes, position = flaw->number / planes;
    for (uint32_t plane = 0; plane < planes; plane++)
        if (laying->crossings[position * planes + plane] != flaw->lands_on + 1)
            return false;
    if (!laying->moves_gpus)
        topology->leaf_of_gpu = arena_adopt(&laying->as_built->arena,
                                            memory_copy(topology->leaf_of_gpu, topology->positions, sizeof(uint32_t)));
    laying->moves_gpus = true;
    for (uint32_t gpu = 0; gpu < laying->as_built->survey->adapter_gpus; gpu++)
        topology->leaf_of_gpu[position + gpu] = flaw->lands_on;
    return true;
}

/* A crossed uplink adds to the one that it runs beside. */
static void widen_uplink(Laying *laying, const Flaw *flaw) {
    Wiring *wiring = &laying->wiring;
    const bool of_spine = flaw->part_kind == PART_SPINE_UPLINK;
    float **shares = of_spine ? &wiring->topology.spine_uplink_shares : &wiring->topology.uplink_shares;
    if (!laying->shares[of_spine]) {
        const uint32_t count =
            wiring->spec.planes * (of_spine ? wiring->pods * wiring->pod_spines * wiring->spine_uplinks
                                            : wiring->leaves * wiring->leaf_uplinks);
        laying->shares[of_spine] = arena_adopt(&laying->as_built->arena, NEW(float, count));
        for (uint32_t number = 0; number < count; number++)
            laying->shares[of_spine][number] = (float)topology_share(*shares, number);
        *shares = laying->shares[of_spine];
    }
    (*shares)[flaw->lands_on] += 1;
}

/* Keeps where a crossed host cable should go and where it does, for whoever asks the switches. */
static void note_crossing(Laying *laying, const Flaw *flaw, bool is_rewired) {
    const Survey *survey = laying->as_built->survey;
    const uint32_t planes = survey->wiring.spec.planes, position = flaw->number / planes;
    const char *port = flaw->found[1].port, *digits = port + strlen(port);
    while (digits > port && isdigit((unsigned char)digits[-1]))
        digits--;
    for (uint32_t gpu = 0; !flaw->is_intended && gpu < survey->adapter_gpus; gpu++)
        LIST_PUSH(laying->miswired,
                  (CrossedCable){.port = flaw->number + gpu * planes,
                                 .planned_leaf = survey->wiring.topology.leaf_of_gpu[position],
                                 .found_leaf = flaw->lands_on,
                                 .found_port = *digits ? (uint32_t)strtoul(digits, NULL, 10) - survey->first_port
                                                       : survey->wiring.topology.port_of_gpu[position],
                                 .is_rewired = is_rewired});
}

static void lay_flaw(Laying *laying, const Flaw *flaw) {
    const Survey *survey = laying->as_built->survey;
    const bool lands = flaw->kind == FLAW_CROSSED && flaw->lands_on != NO_INDEX, is_port = flaw->part_kind == PART_PORT;
    const bool is_rewired = lands && is_port && moves_gpu(laying, flaw);
    if (lands && is_port)
        note_crossing(laying, flaw, is_rewired);
    if (is_rewired)
        return;
    if (lands && !is_port && laying->is_final)
        widen_uplink(laying, flaw);
    Impairment impairment = {.part = as_built_part(survey, laying->pool, flaw),
                             .share = lands && is_port ? CROSSED_SHARE : flaw->share,
                             .is_crossed = lands && is_port,
                             .is_intended = flaw->is_intended};
    for (uint32_t gpu = 0; gpu < (is_port ? survey->adapter_gpus : 1); gpu++) {
        LIST_PUSH(laying->as_built->impairments, impairment);
        impairment.part.index += laying->pool->parts[PART_PORT].per_parent;
    }
}

/* Returns the wiring as it runs. */
static Wiring lay_flaws(Laying laying, bool may_rewire) {
    const Survey *survey = laying.as_built->survey;
    laying.crossings = NEW(uint32_t, (size_t)laying.wiring.topology.positions * laying.wiring.spec.planes);
    LIST_EACH (flaw, survey->flaws)
        if (flaw->kind == FLAW_CROSSED && flaw->part_kind == PART_PORT && is_outstanding(&laying, flaw) &&
            (laying.is_final || (flaw->is_intended && may_rewire)))
            laying.crossings[flaw->number] = flaw->lands_on + 1;
    LIST_EACH (flaw, survey->flaws)
        if (is_outstanding(&laying, flaw))
            lay_flaw(&laying, flaw);
    if (laying.moves_gpus)
        topology_list_gpus(&laying.as_built->arena, &laying.wiring.topology, laying.wiring.leaves);
    free(laying.crossings);
    if (laying.miswired.count)
        topology_keep_crossings(&laying.wiring.topology, arena_adopt(&laying.as_built->arena, laying.miswired.items),
                                laying.miswired.count);
    return laying.wiring;
}

static void rewire(Fabric *fabric, const Wiring *wiring) {
    Fabric design = fabric_design(fabric);
    design.wiring = *wiring;
    design.wiring.spec.as_built = fabric->wiring.spec.as_built;
    if (!topology_is_regular(&wiring->topology) ||
        wiring->topology.leaf_of_gpu != fabric->wiring.topology.leaf_of_gpu ||
        wiring->topology.fibres != fabric->wiring.topology.fibres || wiring->topology.crossings)
        fabric_rewire(fabric, &design);
}

static void warn(Document *document, const Survey *survey, const bool *mended, const cJSON *place) {
    const SurveyNotes notes = survey_notes(survey);
    const Label flaws = survey_notes_tally(survey, mended);
    for (size_t index = 0; index < notes.count; index++)
        document_warn(document, place, "%s\n%s", notes.items[index].fact.text, notes.items[index].remedy);
    if (*flaws.text)
        document_warn(document, place,
                      "the fabric is simulated with %s\n\"rackcast audit\" lists them, and says which to mend first",
                      flaws.text);
}

bool as_built_read(Document *document, const Cluster *cluster, Fabric *fabric, const Wiring *first_phase,
                   AsBuiltOptions options, AsBuilt *as_built) {
    const Wiring *design = first_phase ? first_phase : &fabric->wiring;
    const AsBuiltSpec spec = fabric->wiring.spec.as_built;
    Pool *pool = cluster_pool(cluster, fabric->links->pool->index);
    const cJSON *place = spec.built ? spec.built : spec.planned;
    if (!place)
        return !spec.mended ||
               document_reject(
                   document, spec.mended,
                   "there is nothing to mend without the site's own files\nadd \"as_built\", or remove this key");
    if (!design->racks)
        return true;
    if (!options.mending)
        as_built->own_survey = as_built_files_survey(document, &spec, cluster, pool, design);
    const Survey *survey = as_built->survey =
        options.mending ? options.mending->surveys[pool->index] : as_built->own_survey;
    if (!survey)
        return false;
    if (first_phase && !(survey->is_design && topology_is_regular(&survey->wiring.topology)))
        return document_reject(
            document, place,
            "this fabric does not have the design's shape, so the phases of \"expansion\" cannot build on it\n"
            "give \"fabric\" the shape that was built, or remove \"expansion\"");
    parts_declare(pool, &survey->wiring);
    as_built->mend_after_s = options.mending ? 0 : spec.mend_after_s;
    as_built->mended = arena_adopt(&as_built->arena, NEW(bool, survey->flaws.count));
    if (!as_built_names_adopt(document, cluster, pool, survey, place, &as_built->arena) ||
        !read_mended(document, cluster, fabric, as_built))
        return false;
    const Wiring wiring =
        lay_flaws((Laying){.as_built = as_built,
                           .pool = pool,
                           .wiring = survey->wiring,
                           .mended = options.mending ? options.mending->mended[pool->index] : as_built->mended,
                           .is_final = !first_phase && !options.has_crew && as_built->mend_after_s == 0},
                  !first_phase);
    if (!first_phase)
        rewire(fabric, &wiring);
    if (!options.is_quiet)
        warn(document, survey, as_built->mended, place);
    return true;
}

void as_built_destroy(AsBuilt *as_built) {
    survey_destroy(as_built->own_survey);
    free(as_built->impairments.items);
    arena_clear(&as_built->arena);
}
