/* What the build says when the system lacks something. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#include <string.h>

/* Builds into the scratch folder, with no variable of the make that runs the tests. */
static Outcome make_with(Shell *shell, const char *variables) {
    return shell_run(shell, "MAKEFLAGS= %s make -j2 -C \"$ROOT\" BUILD=\"$PWD/build\" \"$PWD/build/rackcast\"",
                     variables);
}

TEST(every_missing_library_is_named_before_anything_is_compiled) {
    Shell shell = shell_create();
    shell_run(&shell, "mkdir known");
    shell_write(&shell, "known/yaml-0.1.pc", "Name: yaml\nDescription: yaml\nVersion: 1\nLibs: -lyaml-removed\n");
    shell_write(&shell, "known/xlsxwriter.pc", "Name: xlsx\nDescription: xlsx\nVersion: 1\nRequires: minizip\n");
    const Outcome outcome = make_with(&shell, "PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=\"$PWD/known\" DYGRAPHS=elsewhere");
    EXPECT(outcome.status != 0);
    EXPECT_CONTAINS(outcome.err, "GSL: pkg-config does not find \"gsl\" (Debian: libgsl-dev)");
    EXPECT_CONTAINS(outcome.err, "(Debian: libhdf5-dev)");
    EXPECT_CONTAINS(outcome.err, "(Debian: libyaml-dev)");
    EXPECT_CONTAINS(outcome.err, "libxlsxwriter: pkg-config does not find \"minizip\"");
    EXPECT_CONTAINS(outcome.err, "elsewhere lacks dygraph.min.js");
    EXPECT_CONTAINS(outcome.err, "DYGRAPHS=FOLDER");
    EXPECT(shell_run(&shell, "test -e build").status != 0);
    shell_destroy(&shell);
}

TEST(libcsv_is_looked_for_in_the_folders_of_the_other_libraries) {
    Shell shell = shell_create();
    shell_write(&shell, "csv.h", "#error the private csv.h was read\n");
    shell_write(&shell, "zlib.pc", "Name: zlib\nDescription: zlib\nVersion: 1\nCflags: -I${pcfiledir}\n");
    const Outcome outcome = make_with(&shell, "PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=\"$PWD\"");
    EXPECT_CONTAINS(outcome.err, "the private csv.h was read (Debian: libcsv-dev)");
    shell_destroy(&shell);
}

TEST(a_missing_compiler_is_named_and_the_libraries_are_not_blamed) {
    Shell shell = shell_create();
    const Outcome outcome = make_with(&shell, "CC=no-such-cc");
    EXPECT(outcome.status != 0);
    EXPECT_CONTAINS(outcome.err, "there is no \"no-such-cc\" on the PATH (Debian: gcc)");
    EXPECT(!strstr(outcome.err, "libgsl-dev"));
    shell_destroy(&shell);
}

TEST(the_check_and_the_makefile_ask_pkg_config_for_the_same_libraries) {
    Shell shell = shell_create();
    const Outcome checked = shell_run(&shell, "awk -F'|' '$2 && $5 ~ /-dev/ { print $2 }' "
                                              "\"$ROOT\"/scripts/check-needs | sort");
    const Outcome linked = shell_run(&shell, "sed -n 's/^PACKAGES := //p' \"$ROOT\"/Makefile | tr ' ' '\\n' | sort");
    EXPECT_CONTAINS(linked.out, "gsl\n");
    EXPECT_THAT(text_equal(checked.out, linked.out), "%s\nagainst\n%s", checked.out, linked.out);
    shell_destroy(&shell);
}
