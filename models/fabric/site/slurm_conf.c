/* Slurm's topology.conf(5), and the output of `scontrol show topology`: lines of Key=value.
 *
 *     SwitchName=s0 Nodes=tux[0-3,12]
 *     SwitchName=s3 Level=1 Switches=s[0-2]
 *     BlockName=b1 Nodes=node[01-18] */
#include "models/fabric/site/slurm_entries.h"

#include <string.h>
#include <strings.h>

typedef enum { KEY_SWITCH, KEY_BLOCK, KEY_RING, KEY_NODES, KEY_SWITCHES, KEYS } Key;

static const char *const key_names[KEYS] = {[KEY_SWITCH] = "SwitchName",
                                            [KEY_BLOCK] = "BlockName",
                                            [KEY_RING] = "RingName",
                                            [KEY_NODES] = "Nodes",
                                            [KEY_SWITCHES] = "Switches"};
static const char unused_keys[] = "linkspeed level blocksizes blocksize blocklevels blockindex ringindex ringsize";

typedef struct {
    SlurmEntries entries;
    LIST(char) text; /* of a line and of those that continue it */
    bool has_begun;
} Conf;

static bool starts_with_key(const char *line, const char *key) {
    const size_t length = strlen(key);
    return strncasecmp(line, key, length) == 0 && line[length + strspn(line + length, " \t")] == '=';
}

static bool starts_entry(const char *line) {
    return starts_with_key(line, key_names[KEY_SWITCH]) || starts_with_key(line, key_names[KEY_BLOCK]) ||
           starts_with_key(line, key_names[KEY_RING]);
}

/* Cuts out the value after the "=" at `*at`, and moves on to the next key. */
static const char *take_value(char **at) {
    char *value = *at + 1 + strspn(*at + 1, " \t");
    const bool is_quoted = *value == '"';
    value += is_quoted;
    char *end = value + strcspn(value, is_quoted ? "\"" : " \t");
    *at = *end ? end + 1 + text_space_length(end + 1) : end;
    *end = '\0';
    return value;
}

static bool split_pairs(char *at, const char *values[KEYS], Error *error) {
    while (*at) {
        char *equals = at + strcspn(at, "= \t");
        const Label name = label_format("%.*s", (int)(equals - at), at);
        equals += strspn(equals, " \t");
        Key key = 0;
        while (key < KEYS && strcasecmp(key_names[key], name.text) != 0)
            key++;
        if (*equals != '=' || (key == KEYS && !text_has_word(unused_keys, text_letters(name.text).text)))
            return error_set(error,
                             "\"%s\" is not a setting of topology.conf\nwrite a line such as \"SwitchName=s0 "
                             "Nodes=n[1-18]\" or \"SwitchName=s2 Switches=s[0-1]\", with no space in a list",
                             text_tidy(at).text);
        at = equals;
        const char *value = take_value(&at);
        if (key < KEYS)
            values[key] = value;
    }
    return true;
}

static bool read_entry(Conf *conf, char *line) {
    Error *error = conf->entries.reader->error;
    if (strncasecmp(line, "Include ", strlen("Include ")) == 0)
        return error_set(error, "Include is not followed\nput that file's lines in its place");
    conf->has_begun = conf->has_begun || strchr(line, '=');
    if (!conf->has_begun || starts_with_key(line, "AggregatedBlock"))
        return true; /* a shell's prompt, or scontrol's sum of several blocks */
    const char *values[KEYS] = {0};
    if (!split_pairs(line, values, error))
        return false;
    if (values[KEY_SWITCH])
        return slurm_entries_add_switch(&conf->entries, values[KEY_SWITCH], values[KEY_SWITCHES], values[KEY_NODES]);
    const char *block = values[KEY_BLOCK] ? values[KEY_BLOCK] : values[KEY_RING];
    if (block)
        return slurm_entries_add_block(&conf->entries, block, values[KEY_NODES]);
    return (!values[KEY_NODES] && !values[KEY_SWITCHES]) ||
           error_set(error, "this list has no SwitchName or BlockName\nif it continues a line, end that one with \\");
}

static bool read_line(void *state, char *line) {
    Conf *conf = state;
    size_t length = strcspn(line, "#");
    while (length && strchr(" \t", line[length - 1]))
        length--;
    const bool goes_on = length && line[length - 1] == '\\';
    for (size_t at = 0; at < length - goes_on; at++)
        LIST_PUSH(conf->text, line[at]);
    if (goes_on)
        return true;
    LIST_PUSH(conf->text, '\0');
    conf->text.count = 0;
    return read_entry(conf, conf->text.items);
}

static bool recognises(const SiteReader *reader) {
    LIST_EACH (line, *reader->preview)
        if (starts_entry(*line + text_space_length(*line)))
            return true;
    return false;
}

static bool read_conf(SiteReader *reader) {
    Conf conf = {.entries.reader = reader};
    const bool good = site_reader_lines(reader, read_line, &conf) && read_line(&conf, (char[]){""});
    free(conf.text.items);
    return slurm_entries_finish(&conf.entries, good);
}

const SiteFormat slurm_conf_format = {.recognises = recognises, .read = read_conf};
