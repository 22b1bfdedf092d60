#include "analysis/calibration/recipe.h"

static void add(Recipe *recipe, const char *path, Override override) {
    override.origin = "measurement";
    override.path = arena_format(recipe->arena, "%s", path);
    LIST_PUSH(recipe->overrides, override);
}

void recipe_set_written(Recipe *recipe, const char *path, const char *text) {
    add(recipe, path, (Override){.kind = OVERRIDE_WRITTEN, .text = text});
}

void recipe_set_text(Recipe *recipe, const char *path, const char *text) {
    add(recipe, path, (Override){.kind = OVERRIDE_TEXT, .text = text});
}

void recipe_set_number(Recipe *recipe, const char *path, double number) {
    add(recipe, path, (Override){.kind = OVERRIDE_NUMBER, .number = number});
}

void recipe_set_estimate(Recipe *recipe, const char *path, double number) {
    recipe_set_written(recipe, path, arena_format(recipe->arena, "%g", number));
}

void recipe_set_flag(Recipe *recipe, const char *path, bool flag) {
    add(recipe, path, (Override){.kind = OVERRIDE_FLAG, .flag = flag});
}

void recipe_empty(Recipe *recipe, const char *path) {
    add(recipe, path, (Override){.kind = OVERRIDE_EMPTY});
}

void recipe_remove(Recipe *recipe, const char *path) {
    add(recipe, path, (Override){.kind = OVERRIDE_REMOVAL});
}
