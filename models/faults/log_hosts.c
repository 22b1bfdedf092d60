#include "models/faults/log_hosts.h"

#include "models/cluster/names.h"
#include "models/cluster/site_names.h"
#include "models/faults/host_table.h"

#include <string.h>
#include <strings.h>

bool log_hosts_find_tray(const Cluster *cluster, const char *name, Part *tray, Error *error) {
    PartList parts = {0};
    const bool good = names_expand(cluster, name, &parts, error) &&
                      ((parts.count == 1 && parts.items[0].kind == PART_TRAY) ||
                       error_set(error, "\"%.80s\" is not one tray\nwrite a name such as rack3/tray2", name));
    if (good)
        *tray = parts.items[0];
    free(parts.items);
    return good;
}

static bool is_own_name(const char *name) {
    return strncasecmp(name, "rack", strlen("rack")) == 0 && strcasestr(name, "/tray");
}

/* By the site's name for the host, which a log may follow with a domain; or by that for its rack, as in "b03/tray6". */
static bool find_named(const Cluster *cluster, const char *name, Part *tray) {
    const Label first = label_format("%.*s", (int)strcspn(name, "./"), name);
    Part part;
    if (!site_names_find(cluster, name, &part) && !site_names_find(cluster, first.text, &part))
        return false;
    if (part.kind != PART_TRAY)
        return strchr(name, '/') && log_hosts_find_tray(cluster, name, tray, &(Error){.text = {0}});
    *tray = part;
    return true;
}

typedef struct {
    const Cluster *cluster;
    const FaultLog *log;
    HostTable table;
    bool by_name; /* the log's names are this site's, and not those of some other */
} Placer;

static bool names_this_site(const Cluster *cluster, const FaultLog *log) {
    bool all_own = true;
    LIST_EACH (host, log->hosts) {
        if (find_named(cluster, host->name, &(Part){0}))
            return true;
        all_own = all_own && is_own_name(host->name);
    }
    return all_own;
}

static bool place_host(const Placer *placer, uint32_t index, Part *tray, Error *error) {
    const Cluster *cluster = placer->cluster;
    const char *name = placer->log->hosts.items[index].name;
    const char *mapped = placer->table.count ? host_table_tray(&placer->table, name) : NULL;
    if (mapped)
        return log_hosts_find_tray(cluster, mapped, tray, error);
    if (find_named(cluster, name, tray))
        return true;
    if (placer->by_name && is_own_name(name))
        return log_hosts_find_tray(cluster, name, tray, error);
    if (placer->table.count)
        return error_set(error, "\"hosts\" has no tray for %.80s\nadd it", name);
    if (placer->by_name)
        return error_set(error,
                         "no tray is called %s, though other hosts of the log are this site's\ngive its tray in the "
                         "replay's \"hosts\", or remove its rows",
                         text_tidy(name).text);
    if (index >= cluster->trays)
        return error_set(error,
                         "%.80s is host number %u of the log's %zu, and the cluster has only %s\ninstall more racks, "
                         "or shorten the log",
                         name, index + 1, placer->log->hosts.count, label_plural(cluster->trays, "tray").text);
    *tray = cluster_numbered_part(cluster, PART_TRAY, index);
    return true;
}

bool log_hosts_place(Document *document, const cJSON *file, const Cluster *cluster, const cJSON *table,
                     const FaultLog *log, Part *trays) {
    Error error;
    Placer placer = {.cluster = cluster, .log = log, .by_name = names_this_site(cluster, log)};
    bool good = !table || host_table_read(document, table, &placer.table);
    for (uint32_t host = 0; good && host < log->hosts.count; host++)
        good =
            place_host(&placer, host, &trays[host], &error) ||
            document_reject(document, file, "%s: %s",
                            fault_log_place(log, document_file_named(document, file), log->hosts.items[host].line).text,
                            error.text);
    if (good && !table && !placer.by_name && site_names_cover(cluster, PART_TRAY))
        document_warn(document, file,
                      "no host of this log has the name of one of the site's, so they take the trays in order of first "
                      "appearance\nif it is this site's log, give each host its tray in \"hosts\"");
    free(placer.table.items);
    return good;
}
