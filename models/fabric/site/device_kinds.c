#include "models/fabric/site/device_kinds.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MOST_HOST_PORTS = 16 }; /* among hosts whose ports have only numbers */

static const char *const switch_words[] = {"switch", "leaf", "spine", "core", "router", NULL};
static const char *const host_words[] = {"host", "server", "compute", "node", "gpu", "dgx", "hgx", NULL};
static const char *const switch_ports[] = {"sw", "ethernet", "blade", "et-", "xe-", "uplink", NULL};
static const char *const host_ports[] = {"mlx", "hca", "ibp",  "ibs", "ib port", "enp", "ens",
                                         "eno", "nic", "rail", "gpu", "bnxt",    NULL};

static bool holds_any(const char *text, const char *const *words) {
    while (*text && *words && !strcasestr(text, *words))
        words++;
    return *text && *words;
}

static bool starts_with_any(const char *text, const char *const *words) {
    while (*words && (tolower((unsigned char)*text) != **words || strncasecmp(text, *words, strlen(*words)) != 0))
        words++;
    return *words != NULL;
}

/* "eth0" or "ib1", but not a switch's "Eth1/1". */
static bool is_linux_interface(const char *port) {
    const size_t stem = text_starts_with(port, "eth") ? strlen("eth") : text_starts_with(port, "ib") ? strlen("ib") : 0;
    return stem && port[stem] && !port[stem + strspn(port + stem, "0123456789")];
}

KindClue device_kinds_clue(const char *type, const char *port) {
    if (holds_any(type, switch_words) || strcasecmp(type, "tor") == 0)
        return (KindClue){.kind = DEVICE_SWITCH, .evidence = KIND_STATED};
    if (holds_any(type, host_words))
        return (KindClue){.kind = DEVICE_HOST, .evidence = KIND_STATED};
    if (starts_with_any(port, switch_ports) || strtol(port, NULL, 10) > MOST_HOST_PORTS)
        return (KindClue){.kind = DEVICE_SWITCH, .evidence = KIND_BY_SWITCH_PORT};
    if (starts_with_any(port, host_ports) || is_linux_interface(port))
        return (KindClue){.kind = DEVICE_HOST, .evidence = KIND_BY_HOST_PORT};
    return (KindClue){.evidence = KIND_UNKNOWN};
}

static void guess(Device *device, DeviceKind kind) {
    if (device->evidence == KIND_UNKNOWN) {
        device->kind = kind;
        device->evidence = KIND_GUESSED;
    }
}

static void guess_by_name_and_size(CableMap *map) {
    uint32_t *cables = NEW(uint32_t, map->devices.count);
    LIST_EACH (cable, map->cables) {
        cables[cable->ends[0].device]++;
        cables[cable->ends[1].device]++;
    }
    for (size_t at = 0; at < map->devices.count; at++) {
        Device *device = &map->devices.items[at];
        if (holds_any(device->name, switch_words) || cables[at] > MOST_HOST_PORTS)
            guess(device, DEVICE_SWITCH);
        else if (holds_any(device->name, host_words))
            guess(device, DEVICE_HOST);
    }
    free(cables);
}

void device_kinds_settle(CableMap *map) {
    guess_by_name_and_size(map);
    Device *devices = map->devices.items;
    /* A host's neighbour is a switch. */
    LIST_EACH (cable, map->cables)
        for (size_t end = 0; end < COUNT_OF(cable->ends); end++) {
            const Device *near = &devices[cable->ends[end].device];
            if (near->evidence != KIND_UNKNOWN && near->kind == DEVICE_HOST)
                guess(&devices[cable->ends[1 - end].device], DEVICE_SWITCH);
        }
    /* Sheets list the lower end first, as a rule. */
    LIST_EACH (cable, map->cables)
        guess(&devices[cable->ends[1].device], DEVICE_SWITCH);
    LIST_EACH (device, map->devices)
        guess(device, DEVICE_HOST);
}
