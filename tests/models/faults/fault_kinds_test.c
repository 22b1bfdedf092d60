/* A row that is left out of a table of traits would silently be all zeroes. */
#include "models/catalog/causes.h"
#include "models/faults/fault_kinds.h"
#include "tests/support/expect.h"

TEST(every_kind_of_fault_has_a_name_and_a_meaning) {
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++)
        EXPECT(fault_kind_names[kind] && fault_traits[kind].meaning);
}

TEST(every_cause_has_a_name) {
    for (Cause cause = 0; cause < CAUSES; cause++)
        EXPECT(cause_names[cause] != NULL);
}
