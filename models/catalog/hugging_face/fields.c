#include "models/catalog/hugging_face/config.h"

const cJSON *config_field(const Config *config, const char *path) {
    const cJSON *field = json_find(config->fields, path);
    return cJSON_IsNull(field) || (cJSON_IsNumber(field) && field->valuedouble == 0) ? NULL : field;
}

double config_number(const Config *config, const char *path) {
    const cJSON *field = config_field(config, path);
    if (cJSON_IsString(field))
        document_reject(config->document, field, "this is text, not a number\nwrite the number without quotes");
    return cJSON_IsNumber(field) ? field->valuedouble : 0;
}

bool config_flag(const Config *config, const char *path) {
    return cJSON_IsTrue(config_field(config, path));
}

void config_copy(const Config *config, const char *path, cJSON *object, const char *key) {
    const cJSON *field = config_field(config, path);
    if (!field)
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, memory_checked(cJSON_Duplicate(field, true)));
}

void config_set_number(const Config *config, cJSON *object, const char *key, double number) {
    document_choose(config->document, object, key, json_digits(number).text);
}
