#include "analysis/sweep/shards.h"

#include "analysis/variants/variants_folder.h"
#include "sim/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const TableField shard_fields[] = {
    FIELD("crc32", TEXT, NULL, "A checksum of the rest of the line, in hexadecimal"),
    FIELD("record", ANY, NULL, "An object with the variant's status and its whole summary"),
    {0},
};

const TableSchema shard_table = {.name = "shards/K-of-N.jsonl",
                                 .about = "From sweep or optimise, with --out. A line for each variant as it finishes. "
                                          "The first line's record names the study, and has the format's version.",
                                 .fields = shard_fields};

/* A line is {"crc32":"1a2b3c4d","record":{...}}, and the sum is of all that follows this lead. */
#define LINE_LEAD "{\"crc32\":\"%08lx\",\"record\":"
#define LEAD_BYTES (sizeof "{\"crc32\":\"12345678\",\"record\":" - 1)

enum { LONGEST_LINE_BYTES = 128000000 };

bool shard_holds(Shard shard, size_t variant) {
    return variant % shard.count == shard.number - 1;
}

static void take_row(void *owner, const cJSON *record) {
    Sweep *sweep = owner;
    const double variant = json_number(record, "variant");
    if (variant >= 0 && variant < (double)sweep->rows.count)
        sweep_keep(sweep, (size_t)variant, record);
}

ShardStudy shards_of_sweep(Sweep *sweep) {
    return (ShardStudy){.command = "sweep", .fingerprint = sweep->fingerprint.text, .owner = sweep, .take = take_row};
}

static Label lead_of(const char *rest) {
    return label_format(LINE_LEAD, crc32_z(0, (const Bytef *)rest, strlen(rest)));
}

bool shard_append(const ShardFile *file, const cJSON *record, Error *error) {
    Arena arena = {0};
    const char *text = arena_adopt(&arena, json_print(record, false));
    const char *rest = arena_format(&arena, "%.*s}\n", (int)strlen(text) - 1, text);
    const bool written = files_append(fileno(file->file), arena_format(&arena, "%s%s", lead_of(rest).text, rest));
    if (!written)
        error_set(error, "cannot write %s: %s\nmake room, and repeat the command to go on", file->path, files_cause());
    arena_clear(&arena);
    return written;
}

/* NULL if the line is torn or damaged. */
static cJSON *read_line(const char *line) {
    return strlen(line) > LEAD_BYTES && text_starts_with(line, lead_of(line + LEAD_BYTES).text)
               ? cJSON_Parse(line + LEAD_BYTES)
               : NULL;
}

static bool check_heading(const cJSON *heading, const char *path, ShardStudy study, Error *error) {
    if (json_number(heading, "format") > VARIANTS_FORMAT)
        return error_set(error, "%s is a shard from a newer rackcast\nupgrade, or move it away", path);
    return (text_equal(json_text(heading, "fingerprint"), study.fingerprint) && json_number(heading, "shards") >= 1 &&
            json_number(heading, "shards") <= MOST_SHARDS) ||
           error_set(error,
                     "%s is a foreign shard: it is damaged, or of another scenario, other values or another release\n"
                     "move it away, and run that shard again",
                     path);
}

typedef struct {
    off_t whole_bytes; /* up to the end of the last line that has one */
    uint32_t shards;
} Contents;

typedef LIST(char) LineBytes;

/* Reads a line with its end, and a NUL after that. False if it has no end, or passes LONGEST_LINE_BYTES. */
static bool next_line(FILE *file, LineBytes *line) {
    int byte = 0;
    line->count = 0;
    while (byte != '\n') {
        byte = getc_unlocked(file);
        if (byte == EOF || line->count == LONGEST_LINE_BYTES)
            return false;
        LIST_PUSH(*line, (char)byte);
    }
    LIST_PUSH(*line, '\0');
    return true;
}

static bool read_file(FILE *file, const char *path, ShardStudy study, Contents *contents, Error *error) {
    LineBytes line = {0};
    bool good = true;
    while (good && next_line(file, &line)) {
        cJSON *record = read_line(line.items);
        if (!contents->whole_bytes) {
            good = check_heading(record, path, study, error);
            if (good)
                contents->shards = (uint32_t)json_number(record, "shards");
        } else if (variant_status(record) != VARIANT_STATUSES) {
            study.take(study.owner, record);
        }
        contents->whole_bytes += (off_t)line.count - 1;
        cJSON_Delete(record);
    }
    free(line.items);
    if (good && ferror(file))
        return error_set(error, "cannot read %s: %s", path, files_cause());
    return good &&
           (feof(file) ||
            error_set(error, "%s is damaged: it has a line of over %d MB\nmove it away, and run that shard again", path,
                      LONGEST_LINE_BYTES / 1000000));
}

static bool write_heading(const ShardFile *file, Shard shard, ShardStudy study, Error *error) {
    cJSON *heading = variants_folder_manifest(study.command);
    cJSON_AddStringToObject(heading, "fingerprint", study.fingerprint);
    cJSON_AddNumberToObject(heading, "shard", shard.number);
    cJSON_AddNumberToObject(heading, "shards", shard.count);
    const bool written = shard_append(file, heading, error);
    cJSON_Delete(heading);
    return written;
}

bool shards_create_folder(const char *folder, Error *error) {
    Arena arena = {0};
    const char *path = arena_format(&arena, "%s/" SHARDS_FOLDER, folder);
    const bool made =
        mkdir(path, 0777) == 0 || errno == EEXIST || error_set(error, "cannot create %s: %s", path, files_cause());
    arena_clear(&arena);
    return made;
}

RunOutcome shard_open(ShardFile *file, const char *folder, Shard shard, ShardStudy study, Error *error) {
    *file = (ShardFile){0};
    const int length = asprintf(&file->path, "%s/" SHARDS_FOLDER "/%u-of-%u.jsonl", folder, shard.number, shard.count);
    memory_checked(length < 0 ? NULL : file->path);
    if (!shards_create_folder(folder, error))
        return RUN_FAILED;
    file->file = fopen(file->path, "a+be");
    if (!file->file) {
        error_set(error, "cannot write %s: %s", file->path, files_cause());
        return RUN_FAILED;
    }
    if (flock(fileno(file->file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_set(error, "another rackcast is writing to %s\nwait for it, or name another folder", file->path);
        return RUN_FAILED;
    }
    Contents contents = {0};
    if (!read_file(file->file, file->path, study, &contents, error))
        return RUN_REFUSED;
    if (ftruncate(fileno(file->file), contents.whole_bytes) != 0) {
        error_set(error, "cannot write %s: %s", file->path, files_cause());
        return RUN_FAILED;
    }
    return contents.whole_bytes || write_heading(file, shard, study, error) ? RUN_DONE : RUN_FAILED;
}

bool shard_close(ShardFile *file, Error *error) {
    const bool closed = !file->file || fsync(fileno(file->file)) == 0 ||
                        error_set(error, "cannot write %s: %s", file->path, files_cause());
    if (file->file)
        fclose(file->file);
    free(file->path);
    *file = (ShardFile){0};
    return closed;
}

static int is_shard(const struct dirent *entry) {
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".jsonl");
}

static bool gather_file(const char *path, ShardStudy study, uint32_t *count, Error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, files_cause());
    Contents contents = {0};
    const bool good = read_file(file, path, study, &contents, error);
    fclose(file);
    *count = contents.shards > *count ? contents.shards : *count;
    return good;
}

bool shards_gather(const char *folder, ShardStudy study, uint32_t *count, Error *error) {
    Arena arena = {0};
    struct dirent **entries = NULL;
    const char *path = arena_format(&arena, "%s/" SHARDS_FOLDER, folder);
    const int found = scandir(path, &entries, is_shard, versionsort);
    bool good = found >= 0 || errno == ENOENT || error_set(error, "cannot read %s: %s", path, files_cause());
    for (int i = 0; i < found; i++) {
        good = good && gather_file(arena_format(&arena, "%s/%s", path, entries[i]->d_name), study, count, error);
        free(entries[i]);
    }
    free(entries);
    arena_clear(&arena);
    return good;
}

bool shards_complete(const Sweep *sweep, uint32_t count, Error *error) {
    if (!count)
        return error_set(error, "every shard is missing\nrun them with \"rackcast sweep --shard\", or through Slurm");
    Label list = {.text = {0}};
    uint32_t first = 0;
    for (uint32_t number = 1; number <= count; number++) {
        size_t done = 0, held = 0;
        for (size_t variant = number - 1; variant < sweep->rows.count; variant += count, held++)
            done += sweep->rows.items[variant] != NULL;
        if (done == held)
            continue;
        first = first ? first : number;
        label_list(&list, done ? label_format("shard %u/%u is unfinished (%zu of %zu)", number, count, done, held).text
                               : label_format("shard %u/%u is missing", number, count).text);
    }
    return !first || error_set(error, "%s\nrepeat the sweep with --shard %u/%u, and so on; what is done is kept",
                               list.text, first, count);
}
