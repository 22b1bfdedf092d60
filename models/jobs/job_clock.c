#include "models/jobs/job_clock.h"

#include <math.h>

double job_clock_read(Document *document, const cJSON *section, const Param *param) {
    double value = 0;
    if (json_get(section, param->key))
        param_read_value(document, json_get(section, param->key), param, &value);
    return value;
}

void job_clock_write(Document *document, cJSON *section, const Param *param, double value) {
    const Label digits = json_digits(fmin(param->max, fmax(param->min, value)));
    document_choose(document, section, param->key,
                    label_format("%s%s", digits.text, param->unit == UNIT_TIME ? " s" : "").text);
}

void job_clock_add(Document *document, cJSON *section, const Param *param, double more_s) {
    job_clock_write(document, section, param, job_clock_read(document, section, param) + more_s);
}
