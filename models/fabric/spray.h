/* How adaptive routing spreads traffic between leaves over cables of which many are lost.
 *
 * Two leaves that have lost different uplinks have fewer paths between them than either has uplinks, but a leaf with
 * several partners can give each the paths that suit it. The best that routing can do is a maximum concurrent flow.
 *
 * Method:  every cable has a weight, and a flow is split over its paths in proportion to the product of their cables'
 *          weights. Each round lowers the weights of the fullest cables (iterative proportional fitting). The products
 *          let a round sum over paths without listing them. The best round is kept.
 * Ignores: which of a spine's cables goes to which core, among cores that reach the same spines; and which long link
 *          joins which cores.
 * Checked: against a maximum flow on single cables, in tests/models/fabric/lost_cables_test.c. */
#pragma once

#include "models/fabric/links.h"

/* Traffic from one leaf to another. */
typedef struct {
    uint32_t from, to;
    uint32_t flows; /* so it uses at most this many GPUs' ports at each end */
    double bytes;
} Crossing;

typedef LIST(Crossing) Crossings;

/* What the fullest cable of a leaf's or a pod's pooled link takes. */
typedef struct {
    LinkId link;
    double seconds;
} CableTime;

typedef LIST(CableTime) CableTimes;

/* Whether a pod has so many uplinks that visiting each of them is slow, and a few lost ones hardly matter. */
bool spray_pods_are_large(const Wiring *wiring);
/* Sorts them, and joins those between the same two leaves. */
void crossings_merge(Crossings *crossings);
/* Appends a time for each pooled link that the crossings use. A crossing with no path is left out. */
void spray_balance(const Links *links, const Crossings *crossings, CableTimes *times);
void cable_times_sort(CableTimes *times);
/* NaN if the link is not among them. They must be sorted. */
double cable_times_find_s(const CableTimes *times, LinkId link);
