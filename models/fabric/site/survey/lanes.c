/* Which rail and plane each adapter of a host is for.
 *
 * A host that has all its adapters numbers them in the order of their names, so "mlx5_0,1,4,5" and "HCA-1,2,5,6" are
 * both rails 0 to 3. A host that lacks some follows what the same names mean on the other hosts. */
#include "models/fabric/site/survey/layout.h"

enum { RARE_ONE_IN = 10, COMMON_ONE_IN = 3 };

static uint32_t count_in_plane(const Layout *layout, uint32_t host, uint32_t plane) {
    uint32_t count = 0;
    EACH_CABLE (cable, layout, host) {
        const Place *leaf = layout_far_place(layout, *cable, host);
        count += leaf->tier == TIER_LEAF && leaf->plane == plane;
    }
    return count;
}

/* The most adapters that a fair share of the hosts have, up to `most`: in one plane, or in all if that is NO_INDEX. */
static uint32_t usual_adapters(Layout *layout, uint32_t plane, uint32_t most) {
    uint32_t *hosts = LAYOUT_NEW(layout, uint32_t, most + 1), all = 0;
    EACH_OF_TIER (host, layout, TIER_HOST) {
        const uint32_t count =
            plane == NO_INDEX ? layout_count_cables(layout, *host, TIER_LEAF) : count_in_plane(layout, *host, plane);
        if (count && !layout_is_unnamed(layout, *host)) {
            hosts[smaller(count, most)]++;
            all++;
        }
    }
    uint32_t usual = most;
    for (uint32_t reached = hosts[most]; usual > 1 && reached * RARE_ONE_IN < all;)
        reached += hosts[--usual];
    return usual;
}

/* A leaf that the cables between switches put in no plane goes by its adapters, which take the planes in turn. */
static void find_other_planes(Layout *layout) {
    const uint32_t planes = layout->design->spec.planes, rails = layout->design->rails;
    const uint32_t whole = usual_adapters(layout, NO_INDEX, planes * rails);
    Vote *votes = LAYOUT_NEW(layout, Vote, layout->devices);
    EACH_OF_TIER (host, layout, TIER_HOST) {
        uint32_t position = 0;
        if (whole == planes * rails && layout->starts[*host + 1] - layout->starts[*host] == whole)
            EACH_CABLE (cable, layout, *host)
                vote_for(&votes[layout_far_device(layout, *cable, *host)], position++ % planes);
    }
    for (Tier tier = TIER_LEAF; tier < TIER_NONE; tier++)
        EACH_OF_TIER (device, layout, tier) {
            Place *place = &layout->places[*device];
            if (place->plane == NO_INDEX)
                place->plane = votes[*device].is_cast ? votes[*device].value : 0;
            EACH_CABLE (cable, layout, *device)
                vote_for(&votes[layout_far_device(layout, *cable, *device)], place->plane);
        }
}

static void number_in_order(Layout *layout, uint32_t host) {
    uint32_t counts[MOST_PLANES] = {0};
    EACH_CABLE (cable, layout, host) {
        const Place *leaf = layout_far_place(layout, *cable, host);
        const bool fits = leaf->tier == TIER_LEAF && counts[leaf->plane] < layout->lanes;
        layout->runs[*cable].plane = fits ? leaf->plane : NO_INDEX;
        layout->runs[*cable].lane = fits ? counts[leaf->plane]++ : NO_INDEX;
    }
}

/* `takers` has the host that last took each lane of each plane. Returns how many adapters the votes leave without one.
 */
static uint32_t follow_votes(Layout *layout, uint32_t host, const Vote *votes, uint32_t *takers) {
    uint32_t left = 0;
    EACH_CABLE (cable, layout, host) {
        Run *run = &layout->runs[*cable];
        const uint32_t voted = vote_winner(votes[layout_adapter_key(layout, *cable)]);
        const bool on_leaf = layout_far_place(layout, *cable, host)->tier == TIER_LEAF;
        const bool fits = on_leaf && voted != NO_INDEX && takers[voted] != host;
        run->plane = fits ? voted / layout->lanes : NO_INDEX;
        run->lane = fits ? voted % layout->lanes : NO_INDEX;
        if (fits)
            takers[voted] = host;
        left += on_leaf && !fits;
    }
    return left;
}

/* Adapters with names of their own take the lane that most of their leaf's cables have, or else the first that is free.
 */
static void take_free_lanes(Layout *layout, uint32_t host, const Vote *leaf_votes, uint32_t *takers) {
    EACH_CABLE (cable, layout, host) {
        Run *run = &layout->runs[*cable];
        const Place *leaf = layout_far_place(layout, *cable, host);
        if (run->lane != NO_INDEX || leaf->tier != TIER_LEAF)
            continue;
        const uint32_t first = leaf_votes[layout_far_device(layout, *cable, host)].value;
        for (uint32_t step = 0; step < layout->lanes && run->lane == NO_INDEX; step++) {
            const uint32_t lane = (first + step) % layout->lanes;
            if (takers[leaf->plane * layout->lanes + lane] == host)
                continue;
            takers[leaf->plane * layout->lanes + lane] = host;
            run->plane = leaf->plane;
            run->lane = lane;
        }
    }
}

static void count_lanes(Layout *layout) {
    const uint32_t rails = layout->design->rails;
    layout->adapters = usual_adapters(layout, 0, rails);
    layout->lanes = rails % layout->adapters || layout->has_own_names ? rails : layout->adapters;
}

/* Marks the names that many of a plane's adapters have, or most of one leaf's. Returns how many there are. */
static uint32_t find_common_names(Layout *layout, uint32_t plane, bool *is_common) {
    uint32_t *uses = LAYOUT_NEW(layout, uint32_t, layout->port_count), most = 0, count = 0;
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        Vote name = {0};
        EACH_CABLE (cable, layout, *leaf) {
            const uint32_t host = layout_far_device(layout, *cable, *leaf), port = layout->runs[*cable].ports[0];
            if (layout->places[*leaf].plane != plane || layout->places[host].tier != TIER_HOST ||
                layout_is_unnamed(layout, host) || !*layout->port_names[port])
                continue;
            most = larger(most, ++uses[port]);
            vote_for(&name, port);
        }
        is_common[name.value] |= name.lead > 1;
    }
    for (uint32_t port = 0; port < layout->port_count; port++) {
        is_common[port] |= COMMON_ONE_IN * uses[port] > most;
        count += is_common[port];
    }
    return count;
}

/* The leaf, first by name, that has an adapter of this name in the plane. */
static const char *first_leaf_of(const Layout *layout, uint32_t plane, uint32_t port) {
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        Vote name = {0};
        EACH_CABLE (cable, layout, *leaf)
            if (layout_far_place(layout, *cable, *leaf)->tier == TIER_HOST)
                vote_for(&name, layout->runs[*cable].ports[0]);
        if (layout->places[*leaf].plane == plane && vote_winner(name) == port)
            return layout->map->devices.items[*leaf].name;
    }
    return "";
}

/* Takes the numbers that end the names for their lanes, if they rise and show that a lane before the last is absent.
 * "leaf1", "leaf2" and "leaf4" are the lanes 0, 1 and 3. So are "mlx5_0", "mlx5_1" and "mlx5_3". */
static bool read_lanes(const Layout *layout, const char *const *names, uint32_t count, uint32_t *lanes) {
    for (uint32_t at = 0; at < count; at++) {
        lanes[at] = uplinks_port_number(names[at]).number;
        if (lanes[at] == NO_INDEX || (at && lanes[at] <= lanes[at - 1]))
            return false;
    }
    const uint32_t highest = lanes[count - 1];
    uint32_t first = lanes[0];
    if (highest - first >= layout->lanes)
        return false;
    if (text_starts_with(names[0], "mlx5_")) /* the driver counts from 0 */
        first = highest < layout->lanes ? 0 : first;
    else if (highest % layout->lanes == 0 && highest) /* it ends a set that is counted from 1 */
        first = highest - layout->lanes + 1;
    for (uint32_t at = 0; at < count; at++)
        lanes[at] -= first;
    return lanes[count - 1] >= count;
}

/* Where no host has a lane, a gap in the numbers of the leaves or of the adapters may say which it is. NULL if not. */
static const uint32_t *lanes_around_gaps(Layout *layout, uint32_t plane, const uint32_t *ports, uint32_t count) {
    const char **leaves = LAYOUT_NEW(layout, const char *, count), **adapters = LAYOUT_NEW(layout, const char *, count);
    uint32_t *lanes = LAYOUT_NEW(layout, uint32_t, count);
    for (uint32_t at = 0; at < count; at++) {
        leaves[at] = first_leaf_of(layout, plane, ports[at]);
        adapters[at] = layout->port_names[ports[at]];
    }
    return read_lanes(layout, leaves, count, lanes) || read_lanes(layout, adapters, count, lanes) ? lanes : NULL;
}

/* Where most hosts lack a cable, few are whole. But if a plane has just as many common names as lanes, their order
 * settles it. It also serves where a lane is absent throughout, and no host is whole. */
static void vote_by_names(Layout *layout, uint32_t plane, Vote *votes) {
    bool *is_common = LAYOUT_NEW(layout, bool, layout->port_count);
    const uint32_t common = find_common_names(layout, plane, is_common);
    if (!common || common > layout->lanes)
        return;
    uint32_t *ports = LAYOUT_NEW(layout, uint32_t, common);
    for (uint32_t port = 0, at = 0; port < layout->port_count; port++)
        if (is_common[port])
            ports[at++] = port;
    const bool lacks_a_lane = common < layout->lanes && usual_adapters(layout, plane, layout->lanes) <= common;
    const uint32_t *lanes = lacks_a_lane ? lanes_around_gaps(layout, plane, ports, common) : NULL;
    for (uint32_t at = 0; at < common; at++)
        if (lanes || common == layout->lanes || !votes[ports[at]].is_cast)
            votes[ports[at]] =
                (Vote){.value = plane * layout->lanes + (lanes ? lanes[at] : at), .lead = 1, .is_cast = true};
}

static void vote_by_whole_hosts(const Layout *layout, uint32_t plane, Vote *votes, Vote *leaf_votes) {
    EACH_NAMED_HOST (host, layout) {
        uint32_t lane = 0;
        if (count_in_plane(layout, *host, plane) != layout->adapters)
            continue;
        EACH_CABLE (cable, layout, *host) {
            const uint32_t leaf = layout_far_device(layout, *cable, *host);
            if (layout->places[leaf].tier != TIER_LEAF || layout->places[leaf].plane != plane)
                continue;
            vote_for(&votes[layout_adapter_key(layout, *cable)], plane * layout->lanes + lane);
            vote_for(&leaf_votes[leaf], lane++);
        }
    }
}

void lanes_find(Layout *layout) {
    const uint32_t planes = layout->design->spec.planes;
    find_other_planes(layout);
    count_lanes(layout);
    Vote *votes = LAYOUT_NEW(layout, Vote, (size_t)layout->port_count + layout->devices);
    Vote *leaf_votes = LAYOUT_NEW(layout, Vote, layout->devices);
    for (uint32_t plane = 0; plane < planes; plane++)
        vote_by_whole_hosts(layout, plane, votes, leaf_votes);
    for (uint32_t plane = 0; plane < planes; plane++)
        vote_by_names(layout, plane, votes);
    uint32_t *takers = layout_blanks(layout, (size_t)planes * layout->lanes);
    EACH_OF_TIER (host, layout, TIER_HOST) {
        if (layout_is_unnamed(layout, *host) || !follow_votes(layout, *host, votes, takers))
            continue;
        if (layout_count_cables(layout, *host, TIER_LEAF) == planes * layout->lanes)
            number_in_order(layout, *host);
        else
            take_free_lanes(layout, *host, leaf_votes, takers);
    }
}
