/* The part of the answer about power and cooling. */
#include "cli/answer_parts.h"

#include <math.h>

void answer_print_findings(const cJSON *summary) {
    const cJSON *findings = json_get(summary, "findings"), *finding;
    if (findings->child)
        putchar('\n');
    cJSON_ArrayForEach (finding, findings) {
        const bool worsens =
            json_number(finding, "worst_s") > json_number(finding, "first_s") &&
            !text_equal(figure(finding, "worst_s", UNIT_TIME).text, figure(finding, "first_s", UNIT_TIME).text);
        terminal_paragraph(
            label_format("  At %s", figure(finding, "first_s", UNIT_TIME).text).text, INDENT,
            label_format("%s%s: %s",
                         worsens ? label_format("and at worst at %s, ", figure(finding, "worst_s", UNIT_TIME).text).text
                                 : "",
                         json_text(finding, "subject"), json_text(finding, "detail"))
                .text);
    }
}

static void print_smoothing(const cJSON *power) {
    const double cost_j = json_number(power, "smoothing_j.floor") + json_number(power, "smoothing_j.ramp");
    if (cost_j > 0)
        terminal_paragraph(
            "  Smoothing", INDENT,
            label_format(
                "cuts the swing from %s, for %s of the IT energy", figure(power, "swing.raw_range_w", UNIT_POWER).text,
                percent((cost_j + json_number(power, "smoothing_j.storage")) / json_number(power, "it_energy_j")).text)
                .text);
    if (*json_text(power, "swing.verdict"))
        terminal_paragraph("  Swings", INDENT, json_text(power, "swing.verdict"));
}

void answer_print_facility(const cJSON *summary) {
    const cJSON *power = json_get(summary, "power"), *cooling = json_get(summary, "cooling");
    /* It is that of the first load, which in a bring-up is none. */
    const bool rides = !json_get(summary, "bringup") && json_number(cooling, "ride_through.water_loss_s") > 0 &&
                       cJSON_IsNull(json_get(cooling, "first_throttle_s"));
    terminal_paragraph(
        "  Power", INDENT,
        label_format("%s mean, %s peak%s%s%s", figure(power, "mean_w", UNIT_POWER).text,
                     figure(power, "peak_w", UNIT_POWER).text,
                     json_number(power, "swing.range_w") > 0
                         ? label_format(", %s swing", figure(power, "swing.range_w", UNIT_POWER).text).text
                         : "",
                     isnan(json_number(power, "pue")) ? "" : label_format("; PUE %.2f", json_number(power, "pue")).text,
                     json_number(power, "generator_j") > 0
                         ? label_format("; %s from generators", figure(power, "generator_j", UNIT_ENERGY).text).text
                         : "")
            .text);
    if (json_number(power, "peak_w") > 1.001 * json_number(power, "capacity_w"))
        terminal_paragraph(
            "", INDENT,
            label_format("The peak is above the site's capacity of %s.", figure(power, "capacity_w", UNIT_POWER).text)
                .text);
    print_smoothing(power);
    terminal_paragraph("  Cooling", INDENT,
                       label_format("GPUs reach %s%s", figure(cooling, "gpu_max_c", UNIT_TEMPERATURE).text,
                                    rides ? label_format("; without water they throttle in %s",
                                                         figure(cooling, "ride_through.water_loss_s", UNIT_TIME).text)
                                                .text
                                          : "")
                           .text);
}
