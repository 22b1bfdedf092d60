/* Joins the ranks: the n-th collective of each member of a group is one meeting, and the n-th send from one rank to
 * another under one tag meets the n-th such receive. Batches of sends are paired by their times. */
#include "models/workload/graphs/builder.h"
#include "sim/base/hash.h"
#include "sim/base/integers.h"

#include <string.h>

/* A rank's clock against that of another rank, which it has met. The first rank of each such set stands for itself. */
typedef struct {
    uint32_t other;
    double ahead_s;
} RankClock;

typedef struct {
    GraphBuilder *builder;
    Graph *graph;
    uint32_t *index_of;      /* for each rank's number: its index, or NO_INDEX if it was not recorded */
    LIST(uint32_t) channels; /* for each group and operation: one more than its channel, or 0 */
    Lookup calls;
    RankClock *clocks;
    LIST(const TransferPart *) met; /* the members of the meeting that is being made */
} Pairing;

static uint32_t rank_of(const Pairing *pairing, const TransferPart *part) {
    return pairing->graph->nodes.items[part->node].rank;
}

static Label name_of(const Pairing *pairing, const TransferPart *part) {
    return graph_name_node(pairing->graph, part->node);
}

static uint32_t channel_of(Pairing *pairing, uint32_t group, CollectiveOp op) {
    while (pairing->channels.count < ((size_t)group + 1) * OPS)
        LIST_PUSH(pairing->channels, 0);
    uint32_t *known = &pairing->channels.items[(size_t)group * OPS + op];
    if (!*known) {
        LIST_PUSH(pairing->graph->channels, (Channel){.group = group, .op = op});
        *known = (uint32_t)pairing->graph->channels.count;
    }
    return *known - 1;
}

static uint32_t call_of(Pairing *pairing, uint32_t channel, double bytes) {
    Graph *graph = pairing->graph;
    const uint64_t hash = hash_mix(channel, (uint64_t)bytes);
    for (Probe probe = lookup_probe(&pairing->calls, hash); lookup_next(&probe);)
        if (graph->calls.items[probe.index].channel == channel && graph->calls.items[probe.index].bytes == bytes)
            return probe.index;
    lookup_add(&pairing->calls, hash, graph->calls.count);
    LIST_PUSH(graph->calls, (ChannelCall){.channel = channel, .bytes = bytes});
    return (uint32_t)graph->calls.count - 1;
}

/* The rank that stands for the set, and how far this rank's clock is ahead of that one's. */
static RankClock settle_clock(RankClock *clocks, uint32_t rank) {
    RankClock found = {.other = rank, .ahead_s = 0};
    for (; clocks[found.other].other != found.other; found.other = clocks[found.other].other)
        found.ahead_s += clocks[found.other].ahead_s;
    return clocks[rank] = found;
}

/* Hosts' clocks differ, but a collective in which all give and all take ends at the same time on every rank. */
static void align_clocks(Pairing *pairing) {
    const TransferPart *first = pairing->met.items[0];
    if (pairing->graph->form != FORM_PROFILE || op_traits[first->op].has_root || first->role != PART_COLLECTIVE)
        return;
    LIST_EACH (part, pairing->met) {
        const RankClock a = settle_clock(pairing->clocks, rank_of(pairing, first)),
                        b = settle_clock(pairing->clocks, rank_of(pairing, *part));
        if (a.other != b.other)
            pairing->clocks[b.other] =
                (RankClock){.other = a.other, .ahead_s = (*part)->end_s - b.ahead_s - (first->end_s - a.ahead_s)};
    }
}

/* Makes a meeting of `met`. A member's recorded time includes its wait for the others, so the shortest is kept. */
static void meet(Pairing *pairing, const TransferPart *receive) {
    Graph *graph = pairing->graph;
    const TransferPart *first = pairing->met.items[0];
    const uint32_t shards = first->group == NO_INDEX ? 1 : graph->groups.items[first->group].size;
    double bytes = NAN, shortest_s = receive ? receive->end_s - receive->start_s : INFINITY, start_s = 0, ready_s = NAN;
    LIST_EACH (part, pairing->met) {
        bytes = fmax(bytes, (*part)->bytes * ((*part)->is_shard ? shards : 1));
        shortest_s = fmin(shortest_s, (*part)->end_s - (*part)->start_s);
        start_s = fmax(start_s, (*part)->start_s);
        ready_s = fmax(ready_s, (*part)->ready_s);
    }
    Meeting meeting = {.first_member = (uint32_t)graph->meeting_nodes.count,
                       .members = (uint32_t)pairing->met.count,
                       .receiver = receive ? receive->node : NO_INDEX,
                       .channel = first->group == NO_INDEX ? NO_INDEX : channel_of(pairing, first->group, first->op),
                       .call = NO_INDEX,
                       .recorded_s = (float)fmin(shortest_s, LONGEST_NODE_S)};
    LIST_EACH (part, pairing->met) {
        GraphNode *node = &graph->nodes.items[(*part)->node];
        node->kind = NODE_TRANSFER;
        node->meeting = (uint32_t)graph->meetings.count;
        if (start_s > ready_s)
            node->delay_s = (float)fmin(start_s - ready_s, LONGEST_NODE_S);
        LIST_PUSH(graph->meeting_nodes, (*part)->node);
    }
    if (receive)
        graph->nodes.items[receive->node].parents++;
    if (meeting.channel == NO_INDEX) {
        graph->counts.unpaired++;
    } else if (isnan(bytes)) {
        graph->channels.items[meeting.channel].recorded_s += meeting.recorded_s;
        graph->counts.unsized += meeting.recorded_s > 0;
    } else {
        meeting.call = call_of(pairing, meeting.channel, round(fmin(bytes, MOST_TRANSFER_BYTES)));
        graph->channels.items[meeting.channel].bytes += graph->calls.items[meeting.call].bytes;
    }
    LIST_PUSH(graph->meetings, meeting);
    align_clocks(pairing);
    pairing->met.count = 0;
}

static void meet_alone(Pairing *pairing, const TransferPart *part, const TransferPart *receive) {
    LIST_PUSH(pairing->met, part);
    meet(pairing, receive);
}

/* Most of its recorded time is the work of a partner that the replay lacks, so that time is kept, as a wait. */
static void keep_wait(Pairing *pairing, TransferPart *part) {
    part->group = NO_INDEX;
    meet_alone(pairing, part, NULL);
}

static bool check_present(const Pairing *pairing, const TransferPart *part) {
    const GraphGroup *group = &pairing->graph->groups.items[part->group];
    for (uint32_t i = 0; i < group->size; i++) {
        const uint32_t number = graph_group_ranks(pairing->graph, group)[i];
        if (pairing->index_of[number] == NO_INDEX && !pairing->builder->options.fill_ranks)
            return error_set(pairing->builder->error,
                             "rank %u is missing, and %s needs it\nadd its file, or set \"fill_ranks\" to true so that "
                             "recorded ranks stand in",
                             number, name_of(pairing, part).text);
    }
    return true;
}

/* `parts` has one pair's sends under one tag, and then its receives. */
static bool pair_sends(Pairing *pairing, TransferPart *parts, size_t count) {
    const uint32_t *ends = graph_group_ranks(pairing->graph, &pairing->graph->groups.items[parts->group]);
    size_t sends = 0;
    while (sends < count && parts[sends].role == PART_SEND)
        sends++;
    const size_t receives = count - sends;
    const bool has_both = pairing->index_of[ends[0]] != NO_INDEX && pairing->index_of[ends[1]] != NO_INDEX;
    if (has_both && sends != receives)
        return error_set(
            pairing->builder->error,
            "%s %s rank %u with tag %llu, and has no partner there\ncheck that the files are whole, and of "
            "one run",
            name_of(pairing, &parts[sends > receives ? receives : 2 * sends]).text,
            sends > receives ? "sends to" : "receives from", ends[sends > receives], (unsigned long long)parts->tag);
    for (size_t i = 0; i < (has_both ? sends : count); i++)
        if (!has_both && pairing->graph->form == FORM_PROFILE)
            keep_wait(pairing, &parts[i]);
        else
            meet_alone(pairing, &parts[i], has_both ? &parts[sends + i] : NULL);
    return true;
}

static bool reject_lone(const Pairing *pairing, const TransferPart *part, uint32_t number, size_t its_count) {
    return error_set(pairing->builder->error,
                     "%s, a collective of group \"%s\", has no partner on rank %u, which has %s in that group\ncheck "
                     "that the files are whole and of one run, and that \"groups\" is theirs",
                     name_of(pairing, part).text, text_tidy(pairing->graph->groups.items[part->group].name).text,
                     number, label_plural((double)its_count, "collective").text);
}

/* Finds how many collectives each recorded member has. `parts` has the group's, rank by rank. */
static bool count_each(const Pairing *pairing, const TransferPart *parts, size_t count, size_t *each) {
    const Graph *graph = pairing->graph;
    const GraphGroup *group = &graph->groups.items[parts->group];
    size_t at = 0;
    for (*each = 0; *each < count && rank_of(pairing, &parts[*each]) == rank_of(pairing, parts);)
        ++*each;
    for (uint32_t i = 0; i < group->size; i++) {
        const uint32_t number = graph_group_ranks(graph, group)[i], index = pairing->index_of[number];
        const size_t from = at;
        if (index == NO_INDEX)
            continue;
        if (at < count && rank_of(pairing, &parts[at]) < index)
            break;
        while (at < count && rank_of(pairing, &parts[at]) == index)
            at++;
        if (at - from < *each)
            return reject_lone(pairing, &parts[at - from], number, at - from);
        if (at - from > *each)
            return reject_lone(pairing, &parts[from + *each], graph->ranks.items[rank_of(pairing, parts)].number,
                               *each);
    }
    return at == count || error_set(pairing->builder->error,
                                    "%s is a collective of group \"%s\", which that rank is not in\ncheck that "
                                    "\"groups\" belongs to this trace",
                                    name_of(pairing, &parts[at]).text, text_tidy(group->name).text);
}

static bool pair_collectives(Pairing *pairing, const TransferPart *parts, size_t count) {
    size_t each;
    if (!count_each(pairing, parts, count, &each))
        return false;
    for (size_t turn = 0; turn < each; turn++) {
        for (const TransferPart *part = parts + turn; part < parts + count; part += each) {
            if (part->op != parts[turn].op)
                return error_set(pairing->builder->error,
                                 "%s is %s, but its partner, %s, is %s\ncheck that the files are of one run, and that "
                                 "\"groups\" is theirs",
                                 name_of(pairing, &parts[turn]).text, collective_op_names[parts[turn].op],
                                 name_of(pairing, part).text, collective_op_names[part->op]);
            LIST_PUSH(pairing->met, part);
        }
        meet(pairing, NULL);
    }
    return true;
}

/* After the collectives, which have aligned the clocks. */
static void pair_batches(Pairing *pairing, TransferPart *parts, size_t count) {
    for (TransferPart *part = parts; part < parts + count; part++) {
        const double ahead_s = settle_clock(pairing->clocks, rank_of(pairing, part)).ahead_s;
        part->start_s -= ahead_s;
        part->end_s -= ahead_s;
    }
    uint32_t *partners = graph_match_batches(pairing->graph, parts, count);
    for (size_t i = 0; i < count; i++)
        if (partners[i] == NO_INDEX) {
            keep_wait(pairing, &parts[i]);
        } else if (i < partners[i]) {
            const uint32_t a = graph_rank_number(pairing->graph, parts[i].node),
                           b = graph_rank_number(pairing->graph, parts[partners[i]].node);
            parts[i].group = builder_pair(pairing->builder, smaller(a, b), larger(a, b));
            LIST_PUSH(pairing->met, &parts[i]);
            LIST_PUSH(pairing->met, &parts[partners[i]]);
            meet(pairing, NULL);
        }
    free(partners);
}

static int compare_parts(const void *first, const void *second) {
    const TransferPart *a = first, *b = second;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->tag != b->tag)
        return a->tag < b->tag ? -1 : 1;
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static bool pair_all(Pairing *pairing) {
    TransferPart *parts = pairing->builder->parts.items;
    const size_t count = pairing->builder->parts.count;
    if (count)
        qsort(parts, count, sizeof *parts, compare_parts);
    for (size_t from = 0, to = 0; from < count; from = to) {
        TransferPart *first = &parts[from];
        if (first->role == PART_BATCH) { /* they are sorted last */
            pair_batches(pairing, first, count - from);
            break;
        }
        while (to < count && parts[to].group == first->group && parts[to].tag == first->tag)
            to++;
        if (!check_present(pairing, first) ||
            !(first->role == PART_COLLECTIVE ? pair_collectives(pairing, first, to - from)
                                             : pair_sends(pairing, first, to - from)))
            return false;
    }
    return true;
}

static void start_from_zero(Pairing *pairing) {
    double first_s = INFINITY;
    LIST_EACH (rank, pairing->graph->ranks) {
        rank->start_s -= settle_clock(pairing->clocks, (uint32_t)(rank - pairing->graph->ranks.items)).ahead_s;
        first_s = fmin(first_s, rank->start_s);
    }
    LIST_EACH (rank, pairing->graph->ranks)
        rank->start_s = fmin(rank->start_s - first_s, LONGEST_NODE_S);
}

static void list_world(GraphBuilder *builder) {
    Graph *graph = builder->graph;
    const uint32_t index = builder_world(builder);
    graph->groups.items[index].first = (uint32_t)graph->group_ranks.count;
    graph->groups.items[index].size = graph->world;
    for (uint32_t rank = 0; rank < graph->world; rank++)
        LIST_PUSH(graph->group_ranks, rank);
}

bool builder_pair_transfers(GraphBuilder *builder) {
    Graph *graph = builder->graph;
    list_world(builder);
    Pairing pairing = {.builder = builder,
                       .graph = graph,
                       .index_of = memset(NEW(uint32_t, graph->world), 0xff, graph->world * sizeof(uint32_t)),
                       .clocks = NEW(RankClock, graph->ranks.count)};
    for (uint32_t index = 0; index < graph->ranks.count; index++) {
        pairing.index_of[graph->ranks.items[index].number] = index;
        pairing.clocks[index].other = index;
    }
    const bool good = pair_all(&pairing);
    start_from_zero(&pairing);
    free(pairing.index_of);
    free(pairing.channels.items);
    free(pairing.calls.slots);
    free(pairing.clocks);
    free(pairing.met.items);
    return good;
}
