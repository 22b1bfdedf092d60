/* Runs the tests that TEST() has registered: all, or those in files whose path holds the argument. */
#include "sim/base/libraries.h"
#include "tests/support/expect.h"

#include <CUnit/Basic.h>

typedef struct {
    const char *file, *name;
    void (*run)(void);
} Registration;

static LIST(Registration) registrations;

void test_register(const char *file, const char *name, void (*run)(void)) {
    LIST_PUSH(registrations, (Registration){.file = file, .name = name, .run = run});
}

int main(int argc, char **argv) {
    libraries_prepare();
    REQUIRE(CU_initialize_registry() == CUE_SUCCESS);
    LIST_EACH (test, registrations) {
        if (argc > 1 && !strstr(test->file, argv[1]))
            continue;
        CU_pSuite suite = CU_get_suite(test->file);
        CU_add_test(suite ? suite : CU_add_suite(test->file, NULL, NULL), test->name, test->run);
    }
    CU_basic_set_mode(CU_BRM_NORMAL);
    CU_basic_run_tests();
    const bool passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failure_records() == 0;
    CU_cleanup_registry();
    free(registrations.items);
    return passed ? 0 : 1;
}
