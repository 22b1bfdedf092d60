#include "models/fabric/site/survey/survey_notes.h"

static void add(SurveyNotes *notes, Label fact, const char *remedy) {
    REQUIRE(notes->count < MOST_SURVEY_NOTES);
    notes->items[notes->count++] = (SurveyNote){.fact = fact, .remedy = remedy};
}

static Label describe_shape(const Wiring *wiring) {
    const Label pods = wiring->spec.tiers == 3 ? label_format(" in %s under %s", label_plural(wiring->pods, "pod").text,
                                                              label_plural(wiring->cores, "core").text)
                                               : label_format("%s", "");
    return label_format(
        "the fabric does not have the design's shape, and is simulated as it is: %s%s %s with %s and %s each, and %s%s",
        wiring->spec.planes > 1 ? "in each plane, " : "", label_count(wiring->leaves).text,
        wiring->leaves == 1 ? "leaf" : "leaves", label_plural(wiring->spec.leaf_downlinks, "host cable").text,
        label_plural(wiring->leaf_uplinks, "uplink").text,
        label_plural(wiring->pods * wiring->pod_spines, "spine").text, pods.text);
}

/* Planes are numbered as they are found, so one that is wholly absent is the last. */
static bool lacks_a_plane(const Survey *survey) {
    const Wiring *wiring = &survey->wiring;
    uint32_t leaves = 0;
    LIST_EACH (flaw, survey->flaws)
        leaves += flaw->kind == FLAW_MISSING_SWITCH && flaw->part_kind == PART_LEAF &&
                  flaw->number / wiring->leaves == wiring->spec.planes - 1;
    return wiring->spec.planes > 1 && leaves == wiring->leaves;
}

SurveyNotes survey_notes(const Survey *survey) {
    SurveyNotes notes = {.count = 0};
    if (!survey->is_design)
        add(&notes, describe_shape(&survey->wiring),
            "if it should have that shape, check the platform and the keys of \"fabric\"");
    if (lacks_a_plane(survey))
        add(&notes,
            label_format("the files have fewer than the %u planes of fabric.planes, so the others count as missing",
                         survey->wiring.spec.planes),
            "list a file for each plane, or lower \"planes\"");
    if (survey->adapter_gpus > 1)
        add(&notes,
            label_format("most hosts have %s in a plane for their %u GPUs, so %u GPUs share each",
                         label_plural((double)survey->wiring.rails / survey->adapter_gpus, "adapter").text,
                         survey->wiring.rails, survey->adapter_gpus),
            "if each GPU has its own, list the files with the other cables too");
    if (survey->inferred)
        add(&notes,
            label_format("%s no host's name, and %s placed by inference from the leaf and port",
                         label_format("%s %s", label_plural(survey->inferred, "adapter").text,
                                      survey->inferred == 1 ? "has" : "have")
                             .text,
                         survey->inferred == 1 ? "was" : "were"),
            "to be sure of them, set their node descriptions and discover the fabric again");
    if (survey->lacks_uplinks)
        add(&notes, label_format("the files have no cable between switches, so those are taken to be whole"),
            "list the file with the switches' cables too");
    if (survey->left_out)
        add(&notes,
            label_format("%s between switches %s no tier of the pool's fabric, and %s left out",
                         label_plural(survey->left_out, "cable").text, survey->left_out == 1 ? "fits" : "fit",
                         survey->left_out == 1 ? "is" : "are"),
            "check the pool's racks and planes. Cables within a tier, and tiers above the cores, are not simulated");
    if (survey->aside)
        add(&notes,
            label_format("%s, such as the one from %s %s to %s, %s taken for another network's and left out",
                         label_plural(survey->aside, "cable").text, survey->first_aside[0].device,
                         survey->first_aside[0].port, survey->first_aside[1].device, survey->aside == 1 ? "is" : "are"),
            "if they carry the GPUs' traffic, check the platform, fabric.planes and fabric.gpu_bandwidth");
    if (survey->assumes_long_links)
        add(&notes,
            label_format("the files do not show the buildings apart, so the links between them are the design's"),
            "check the halls' buildings, or list each building's own cores");
    return notes;
}

Label survey_notes_count(FlawKind kind, double count) {
    return label_format("%s %s", label_count(count).text, flaw_traits[kind].nouns[count != 1]);
}

Label survey_notes_tally(const Survey *survey, const bool *mended) {
    double counts[FLAW_KINDS] = {0};
    Label tally = {.text = {0}};
    LIST_EACH (flaw, survey->flaws) {
        const bool is_mended = mended[flaw - survey->flaws.items] || (flaw->within != NO_INDEX && mended[flaw->within]);
        counts[flaw->kind] += !flaw->is_intended && !is_mended;
    }
    for (FlawKind kind = 0; kind < FLAW_KINDS; kind++)
        if (counts[kind] > 0 && !flaw_traits[kind].is_harmless)
            label_list(&tally, survey_notes_count(kind, counts[kind]).text);
    return tally;
}
