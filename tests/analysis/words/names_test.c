#include "analysis/reference/reference.h"
#include "analysis/words/names.h"
#include "tests/support/expect.h"

TEST(a_key_reads_as_its_figure_and_its_owner) {
    static const char *const cases[][2] = {
        {"jobs.pretrain.tokens_per_s", "throughput of pretrain"},
        {"jobs.my_job.ttft_s.p99", "P99 time to the first token of my_job"},
        {"phases.summer.jobs.chat.within_target", "share of requests within target of chat in phase summer"},
        {"catalog.llama3.1-405b.vocab", "vocab of llama3.1-405b"},
        {"bringup.crews.cabling", "number of cabling crews"},
        {"bringup.crews.cabling.busy_s", "bring-up crews cabling busy time"},
        {"spread.bringup.ready_s.p90", "P90 of the time until ready"},
        {"fabric.between_buildings.distance", "distance between buildings"},
        {"cooling.racks_per_cdu", "cooling racks per CDU"},
        {"faults.events[2].for", "length of fault [2]"},
        {"jobs.j.tokens_per_s / power.mean_w", "throughput of j / mean power"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_THAT(text_equal(names_plain(cases[i][0]).text, cases[i][1]), "%s", names_plain(cases[i][0]).text);
}

TEST(a_short_name_leaves_out_the_owner) {
    EXPECT(text_equal(names_short("phases.summer.jobs.chat.tokens_per_s").text, "tokens a second"));
    EXPECT(text_equal(names_short("spread.jobs.j.goodput.p05").text, "P05 of the goodput"));
    EXPECT(text_equal(names_short("power.mean_w").text, "mean power"));
}

TEST(no_key_of_a_scenario_or_a_summary_keeps_a_dot_or_an_underscore) {
    Reference reference = reference_create();
    EXPECT(reference.topics.count > 500);
    LIST_EACH (topic, reference.topics) {
        const Label name = names_plain(topic->path);
        const bool has_placeholder = strchr(topic->path, '<'); /* which stands for a name, and is kept */
        EXPECT_THAT(*name.text && (has_placeholder || !strpbrk(name.text, "._")), "%s: %s", topic->path, name.text);
    }
    reference_destroy(&reference);
}

TEST(a_sentence_has_its_keys_named_and_keeps_its_other_words) {
    Arena arena = {0};
    EXPECT(text_equal(names_in_text(&arena, "Set power.gpu_cap to 1.2 kW for my_job.v2, or B's cluster.racks."),
                      "Set the GPU power cap to 1.2 kW for my_job.v2, or B's number of racks."));
    arena_clear(&arena);
}
