/* The keys of a campaign of maintenance, in a scenario and in its summary. */
#include "models/cluster/target.h"
#include "models/operations/campaign.h"

const char *const campaign_outcome_names[] = {"unfinished", "done", "stopped", "rolled_back", NULL};

#define SECONDS(field, lowest) QUANTITY(Campaign, field, UNIT_TIME, lowest, LONGEST_TIME_S)

#define DISTURBS(field, text)                                                                           \
    {                                                                                                   \
#field, QUANTITY(Disturbances, field, UNIT_SHARE, 0, 1), .fallback = "0%",                      \
                                                                 .help = "The share of the trays " text \
    }

const Param campaign_disturbs_params[] = {
    DISTURBS(swapped_cable, "that get a cable back in the wrong port"),
    DISTURBS(marginal_link, "that get a damaged cable, which leaves 75% of its port's bandwidth (assumed)"),
    DISTURBS(firmware, "that end up with the wrong firmware"),
    DISTURBS(node_config, "that the scheduler can no longer use"),
    {0},
};

const Param campaign_params[] = {
    {.key = "at", SECONDS(at_s, 0), .help = "Time from the start at which it begins"},
    {.key = "every",
     SECONDS(every_s, 60),
     .absent = "once",
     .help = "It begins again at each such time after that, unless it is still under way or has been stopped"},
    {.key = "target", TARGET(Campaign, target), .fallback = "rack*", .help = "The parts that are worked on, in order"},
    {.key = "for",
     RANDOM_QUANTITY(Campaign, time, UNIT_TIME, 1e-3, LONGEST_TIME_S),
     .help = "How long a wave is out of service; a rollback takes as long"},
    {.key = "window",
     NESTED(PARAM_SECTION, Campaign, window_section, calendar_params),
     .absent = "any time",
     .help = "When a wave may begin"},
    {.key = "canary",
     COUNT(Campaign, canary, 0, 1e9),
     .fallback = "0",
     .help = "Parts in the first wave; 0 for as many as in the others"},
    {.key = "wave",
     COUNT(Campaign, wave, 1, 1e9),
     .word = "all",
     .fallback = "all",
     .help = "Parts in each further wave"},
    {.key = "soak", SECONDS(soak_s, 0), .fallback = "0 s", .help = "How long a wave is watched before the next"},
    {.key = "stop_above",
     QUANTITY(Campaign, stop_above, UNIT_SHARE, 0, 1),
     .fallback = "10%",
     .help = "It stops if more than this share of a wave's trays has gone down by the end of the soak"},
    {.key = "rollback",
     FLAG(Campaign, rolls_back),
     .fallback = "true",
     .help = "Whether what was upgraded is then rolled back"},
    {.key = "breaks",
     QUANTITY(Campaign, breaks, UNIT_SHARE, 0, 1),
     .fallback = "0",
     .help = "The chance that it takes a tray down, until a repair or the rollback"},
    {.key = "shows_after",
     SECONDS(shows_after_s, 0),
     .fallback = "0 s",
     .help = "The time from a tray's return until it does"},
    {.key = "disturbs",
     NESTED(PARAM_SECTION, Campaign, disturbs_section, campaign_disturbs_params),
     .absent = "nothing",
     .help = "The defects that the work leaves behind, for the retests of a bring-up's plan to find"},
    {0},
};

const Metric campaign_metrics[] = {
    {.key = "outcome",
     STATEMENT(CampaignResult, outcome),
     .words = campaign_outcome_names,
     .help = "Unfinished, done, stopped or rolled_back"},
    {.key = "parts", MEASURE(CampaignResult, parts, UNIT_NONE), .help = "Parts that were worked on"},
    {.key = "waves",
     MEASURE(CampaignResult, waves, UNIT_NONE),
     .help = "Waves, the canary included and a rollback not"},
    {.key = "broken_trays", MEASURE(CampaignResult, broken_trays, UNIT_NONE), .help = "Trays that it took down"},
    {.key = "finished_s",
     MEASURE(CampaignResult, finished_s, UNIT_TIME),
     .help = "When it last ended, in any way; null if it never did"},
    {0},
};
