/* Large tables are walked at random, so most of their time is spent waiting for memory. Waits that are started together
 * end together. */
#pragma once

/* Starts to bring an address into the cache. The empty statement stops gcc from deleting a function that only fetches.
 */
static inline void fetch_soon(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}
