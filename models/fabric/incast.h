/* Incast: a leaf whose buffer is too small for the bursts of many senders to one port.
 *
 * Method:  of k senders that start at full rate, all but one overrun the port. So the port loses (1 - 1/k) of what the
 *          fault takes from a port with very many senders. That curve is assumed.
 * Ignores: senders in different groups, and the sizes of their messages.
 * Checked: in tests/models/faults/roce_test.c. */
#pragma once

#include "models/fabric/communicator.h"

/* How many send to one GPU over the network at once, in a transfer that has `outside` GPUs beyond that GPU's island. */
uint32_t incast_senders(Pattern pattern, uint32_t islands, uint32_t outside);
/* Adds a limit for each member that is behind such a leaf. The transfer's flows begin at `first_flow`. */
void incast_limit(const Communicator *communicator, Pattern pattern, size_t first_flow);
