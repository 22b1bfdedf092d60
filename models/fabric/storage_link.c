#include "models/fabric/storage_link.h"

static LinkId storage_link(const Fabric *fabric) {
    return links_id(fabric->links, LINK_STORAGE, 0, LINK_UP);
}

void storage_link_set_share(Fabric *fabric, double share) {
    const LinkId link = storage_link(fabric);
    const double capacity_Bps = share * fabric->wiring.spec.storage.bandwidth_Bps;
    if (capacity_Bps == links_capacity_Bps(fabric->links, link))
        return;
    fabric->links->pooled_Bps[link.index / 2] = capacity_Bps;
    traffic_note_capacity(fabric->traffic, link);
}

double storage_link_share(const Fabric *fabric) {
    return links_capacity_Bps(fabric->links, storage_link(fabric)) / fabric->wiring.spec.storage.bandwidth_Bps;
}
