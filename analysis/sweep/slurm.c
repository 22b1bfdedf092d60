#include "analysis/sweep/slurm.h"

#include "analysis/sweep/shards.h"
#include "analysis/variants/variants_folder.h"
#include "sim/base/files.h"

#include <string.h>

#define OPENING "#!/bin/sh\n# Written by rackcast sweep --slurm, format %d.\n"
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

static const char *shard_script(Arena *arena, const SlurmArray *array, const char *program, const char *here,
                                const char *out) {
    const char *words = "";
    for (size_t i = 0; i < array->word_count; i++)
        words = arena_format(arena, "%s \\\n    %s", words, slurm_quote(arena, array->words[i]));
    return arena_format(arena,
                        OPENING "#SBATCH --job-name=rackcast-sweep\n"
                                "#SBATCH --array=1-%u\n"
                                "#SBATCH --cpus-per-task=%u\n"
                                "#SBATCH --output=" SHARDS_FOLDER "/%%a.log\n"
                                "#SBATCH --requeue\n"
                                "cd %s || exit\n"
                                "exec %s sweep --out %s \\\n"
                                "    --shard \"$SLURM_ARRAY_TASK_ID/%u\" --jobs \"${SLURM_CPUS_PER_TASK:-1}\"%s\n",
                        VARIANTS_FORMAT, array->shards, array->cpus, here, program, out, array->shards, words);
}

static const char *merge_script(Arena *arena, const char *program, const char *out) {
    return arena_format(arena,
                        OPENING "#SBATCH --job-name=rackcast-merge\n"
                                "#SBATCH --output=merge.log\n"
                                "exec %s merge %s\n",
                        VARIANTS_FORMAT, program, out);
}

static const char *submit_script(Arena *arena, const char *out) {
    return arena_format(arena,
                        OPENING
                        "# Its arguments go to sbatch, as in: sh " SLURM_SUBMIT " --partition=cpu --time=4:00:00\n"
                        "# Submit it again to finish shards that were cut short.\n"
                        "set -eu\n"
                        "cd %s\n"
                        "array=$(sbatch --parsable \"$@\" shard.sbatch)\n"
                        "# With afterok, one failed shard would leave the merge pending for ever.\n"
                        "merge=$(sbatch --parsable \"$@\" --dependency=\"afterany:${array%%%%;*}\" merge.sbatch)\n"
                        "echo \"Submitted the array as job $array, and its merge as job $merge\"\n",
                        VARIANTS_FORMAT, out);
}

bool slurm_write(const SlurmArray *array, const char *folder, Error *error) {
    Arena arena = {0};
    const char *program = locate(&arena, "/proc/self/exe", error);
    const char *here = locate(&arena, ".", error);
    const char *out = locate(&arena, folder, error);
    const bool written =
        program && here && out && shards_create_folder(folder, error) &&
        variants_folder_write(folder, "shard.sbatch", shard_script(&arena, array, program, here, out), error) &&
        variants_folder_write(folder, "merge.sbatch", merge_script(&arena, program, out), error) &&
        variants_folder_write(folder, SLURM_SUBMIT, submit_script(&arena, out), error);
    arena_clear(&arena);
    return written;
}
