/* What the files behind hugging_face.h share: a config.json's language model, and its family. */
#pragma once

#include "sim/input/document.h"

/* Which layers have the window, in a file that does not list them. */
typedef enum {
    WINDOWS_NOWHERE,
    WINDOWS_EVERYWHERE,
    WINDOWS_PERIODIC, /* all but the last of every sliding_window_pattern */
    WINDOWS_LATE,     /* those from max_window_layers on */
    WINDOWS_EARLY,    /* every other one before max_window_layers */
    WINDOWS_CHUNKED,  /* those with rotary position attend within chunks */
} WindowRule;

typedef struct {
    const char *types;      /* values of model_type, with spaces between */
    const char *defaults;   /* of fields that a file may leave out, as "name=value" with spaces between */
    const char *activation; /* NULL for a gated MLP, whatever its function */
    WindowRule windows;
    bool experts;     /* a file must say how many it has */
    bool half_layers; /* each layer is a mixer or an MLP, never both */
} ModelFamily;

typedef struct {
    Document *document;
    cJSON *fields; /* of the language model, under their usual names and with the family's defaults */
    const ModelFamily *family;
} Config;

/* families.c. Finds the family of `type`, and completes `fields`. Returns NULL after rejecting the input. */
const ModelFamily *config_identify(Document *document, const cJSON *type, cJSON *fields);

/* fields.c. A field is named by its path. */
/* NULL if the field is missing, null, or the number 0. */
const cJSON *config_field(const Config *config, const char *path);
/* 0 if it is not a number. Text is rejected as well, so the caller must look for an error when it has done. */
double config_number(const Config *config, const char *path);
bool config_flag(const Config *config, const char *path);
/* Sets `key` of `object` to the field, if `config_field` finds it. The copy keeps its place, so that a later message
 * points into the config.json. */
void config_copy(const Config *config, const char *path, cJSON *object, const char *key);
void config_set_number(const Config *config, cJSON *object, const char *key, double number);

/* layer_list.c. Adds the kinds of layer and their pattern to `model`, which has the sizes that layers share. */
bool config_read_layers(const Config *config, cJSON *model);

/* quantization.c. The number format that a quantization_config describes, as a value of "stored_precision"; NULL if it
 * names none that is known. */
const char *config_stored_precision(const cJSON *quantization);
/* Whether it lists attention among the modules that were left as they were. */
bool config_spares_attention(const cJSON *quantization);
