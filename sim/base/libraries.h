/* What the libraries must be told before their first use. */
#pragma once

/* Call it first in main. It makes cJSON and GSL end the program when they run out of memory, as sim/base/memory.h does.
 * So NULL from cJSON's parser always means bad input, and nothing that is added to a tree is dropped. GSL returns its
 * other errors to the caller. */
void libraries_prepare(void);
