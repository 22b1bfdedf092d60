#include "analysis/sweep/slurm.h"

#include "analysis/sweep/shards.h"
#include "analysis/variants/variants_folder.h"
#include "sim/base/files.h"
#include "sim/base/own_path.h"

#include <string.h>

#define OPENING "#!/bin/sh\n# Written by rackcast %s --slurm, format %d.\n"
#define COUNT_KEPT "$(cat " SHARDS_FOLDER "/*.jsonl 2>/dev/null | wc -l)"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

const char *slurm_quote(Arena *arena, const char *text) {
    if (*text && !text[strspn(text, PLAIN)])
        return text;
    const char *quoted = "'";
    for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1)
        quoted = arena_format(arena, "%s%.*s'\\''", quoted, (int)(quote - text), text);
    return arena_format(arena, "%s%s'", quoted, text);
}

/* Absolute and quoted, or NULL. */
static const char *locate(Arena *arena, const char *path, Error *error) {
    char *whole = realpath(path, NULL);
    if (!whole)
        error_set(error, "cannot find %s: %s", path, files_cause());
    return whole ? slurm_quote(arena, arena_adopt(arena, whole)) : NULL;
}

static const char *locate_program(Arena *arena, Error *error) {
    const char *program = own_path(arena);
    if (!program)
        error_set(error, "cannot find this program's own path: %s\ncheck that /proc is mounted", files_cause());
    return program ? slurm_quote(arena, program) : NULL;
}

/* The paths are absolute and quoted. */
typedef struct {
    const char *command, *program, *here, *out;
} Setting;

static const char *shard_script(Arena *arena, const SlurmArray *array, Setting setting) {
    return arena_format(arena,
                        OPENING "#SBATCH --job-name=rackcast-%s\n"
                                "#SBATCH --array=1-%u\n"
                                "#SBATCH --cpus-per-task=%u\n"
                                "#SBATCH --output=" SHARDS_FOLDER "/%%a.log\n"
                                "#SBATCH --requeue\n"
                                "cd %s || exit\n"
                                "exec %s %s --out %s \\\n"
                                "    --shard \"$SLURM_ARRAY_TASK_ID/%u\" --jobs \"${SLURM_CPUS_PER_TASK:-1}\"%s\n",
                        setting.command, VARIANTS_FORMAT, setting.command, array->shards, array->cpus, setting.here,
                        setting.program, setting.command, setting.out, array->shards, array->arguments);
}

/* The command answers if the shards have run all that it needs. Otherwise another round follows, unless this one kept
 * nothing, so that a fault cannot fill the queue for ever. */
static const char *next_round(Arena *arena, const SlurmArray *array, Setting setting) {
    return arena_format(arena,
                        "cd %s || exit\n"
                        "%s %s --out %s --slurm %u --jobs %u%s || exit\n"
                        "cd %s || exit\n"
                        "[ ! -e summary.json ] || exit 0\n"
                        "if [ \"" COUNT_KEPT "\" -le \"$1\" ]; then\n"
                        "    echo 'This round kept nothing. See " SHARDS_FOLDER "/*.log, and submit again.' >&2\n"
                        "    exit 1\n"
                        "fi\n"
                        "shift\n"
                        "exec sh " SLURM_SUBMIT " \"$@\"\n",
                        setting.here, setting.program, setting.command, setting.out, array->shards, array->cpus,
                        array->arguments, setting.out);
}

static const char *merge_script(Arena *arena, const SlurmArray *array, Setting setting) {
    return arena_format(arena,
                        OPENING "#SBATCH --job-name=rackcast-merge\n"
                                "#SBATCH --output=merge.log\n"
                                "%s",
                        setting.command, VARIANTS_FORMAT,
                        array->in_rounds ? next_round(arena, array, setting)
                                         : arena_format(arena, "exec %s merge %s\n", setting.program, setting.out));
}

static const char *submit_script(Arena *arena, const SlurmArray *array, Setting setting) {
    return arena_format(arena,
                        OPENING
                        "# Its arguments go to sbatch, as in: sh " SLURM_SUBMIT " --partition=cpu --time=4:00:00\n"
                        "# Submit it again to finish shards that were cut short.\n"
                        "set -eu\n"
                        "cd %s\n"
                        "%s"
                        "array=$(sbatch --parsable \"$@\" shard.sbatch)\n"
                        "# With afterok, one failed shard would leave the merge pending for ever.\n"
                        "merge=$(sbatch --parsable \"$@\" --dependency=\"afterany:${array%%%%;*}\" merge.sbatch%s)\n"
                        "echo \"Submitted the array as job $array, and its merge as job $merge\"\n",
                        setting.command, VARIANTS_FORMAT, setting.out, array->in_rounds ? "kept=" COUNT_KEPT "\n" : "",
                        array->in_rounds ? " \"$kept\" \"$@\"" : "");
}

bool slurm_write(const SlurmArray *array, const char *folder, Error *error) {
    Arena arena = {0};
    Setting setting = {.command = array->in_rounds ? "optimise" : "sweep"};
    const bool written = (setting.program = locate_program(&arena, error)) &&
                         (setting.here = locate(&arena, ".", error)) && (setting.out = locate(&arena, folder, error)) &&
                         shards_create_folder(folder, error) &&
                         variants_folder_write(folder, "shard.sbatch", shard_script(&arena, array, setting), error) &&
                         variants_folder_write(folder, "merge.sbatch", merge_script(&arena, array, setting), error) &&
                         variants_folder_write(folder, SLURM_SUBMIT, submit_script(&arena, array, setting), error);
    arena_clear(&arena);
    return written;
}
