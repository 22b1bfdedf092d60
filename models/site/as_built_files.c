#include "models/site/as_built_files.h"

#include "models/fabric/site/site_file.h"
#include "models/fabric/site/survey/outline.h"
#include "sim/input/named_files.h"

static void resolve(Document *document, cJSON *node) {
    if (cJSON_IsObject(node))
        node = json_get(node, "file");
    if (cJSON_IsString(node))
        named_files_resolve(document, node);
}

void as_built_files_resolve(Document *document, const cJSON *fabric) {
    cJSON *const keys[] = {json_get(fabric, "as_built"), json_get(fabric, "as_planned")};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        for (cJSON *item = cJSON_IsArray(keys[i]) ? keys[i]->child : NULL; item; item = item->next)
            resolve(document, item);
        resolve(document, keys[i]);
    }
}

static bool read_options(Document *document, cJSON *node, SiteFileOptions *options) {
    SiteFileSpec spec = {0};
    SheetHeadings headings = {.rate = NULL};
    if (!param_read(document, node, site_file_params, &spec) ||
        (spec.columns && !param_read(document, spec.columns, sheet_heading_params, &headings)))
        return false;
    const EndHeadings ends[] = {headings.from, headings.to};
    for (size_t end = 0; end < COUNT_OF(ends); end++) {
        options->end_headings[end][END_DEVICE] = ends[end].device;
        options->end_headings[end][END_PORT] = ends[end].port;
        options->end_headings[end][END_TYPE] = ends[end].type;
        options->end_headings[end][END_RACK] = ends[end].rack;
    }
    options->cable_headings[CABLE_RATE] = headings.rate;
    options->cable_headings[CABLE_LENGTH] = headings.length;
    options->topology = spec.topology;
    return true;
}

static bool read_file(Document *document, cJSON *node, SiteFileOptions options, CableMap *map) {
    Error error;
    if (cJSON_IsObject(node) && !read_options(document, node, &options))
        return false;
    const cJSON *path = cJSON_IsObject(node) ? json_get(node, "file") : node;
    if (!cJSON_IsString(path))
        return document_reject(document, node, "this cannot be %s\nwrite the path of a file, or a list of them",
                               json_kind(node));
    return site_file_read(document_file_named(document, path), &options, map, &error) ||
           document_reject(document, path, "%s", error.text);
}

static bool read_files(Document *document, cJSON *node, SiteFileOptions options, CableMap *map) {
    if (!cJSON_IsArray(node))
        return read_file(document, node, options, map);
    for (cJSON *item = node->child; item; item = item->next)
        if (!read_file(document, item, options, map))
            return false;
    return node->child || document_reject(document, node, "the list is empty\nname a file, or remove the key");
}

static bool has_hosts(const CableMap *map) {
    LIST_EACH (device, map->devices)
        if (device->kind == DEVICE_HOST)
            return true;
    return false;
}

static bool check_maps(Document *document, const AsBuiltSpec *spec, const CableMap *built, const CableMap *plan) {
    if (plan && (outline_lacks_cables(built) || outline_lacks_cables(plan)))
        return document_reject(document, outline_lacks_cables(built) ? spec->built : spec->planned,
                               "Slurm's files list no cables, so they cannot be compared with others\n"
                               "give a cable sheet or the output of ibnetdiscover, or remove \"as_planned\"");
    return has_hosts(built) || (plan && has_hosts(plan)) ||
           document_reject(document, spec->built ? spec->built : spec->planned,
                           "the files name no host, so nothing says which switches are leaves\nlist the file with the "
                           "hosts' cables too");
}

Survey *as_built_files_survey(Document *document, const AsBuiltSpec *spec, const Cluster *cluster, const Pool *pool,
                              const Wiring *design) {
    /* One file may hold the cables of every pool. */
    const SiteFileOptions options = {.pool = cluster->pools.count > 1 ? pool->name : NULL,
                                     .site_ports = (size_t)cluster->gpus * design->spec.planes};
    CableMap built = {.is_outline = false}, planned = {.is_outline = false};
    const CableMap *plan = spec->built && spec->planned ? &planned : NULL;
    const bool good = read_files(document, spec->built ? spec->built : spec->planned, options, &built) &&
                      (!plan || read_files(document, spec->planned, options, &planned)) &&
                      check_maps(document, spec, &built, plan);
    Survey *survey = good ? survey_create(&built, plan, pool, design) : NULL;
    cable_map_destroy(&built);
    cable_map_destroy(&planned);
    return survey;
}
