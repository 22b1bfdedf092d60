/* The release's version. Stored files have format versions of their own. */
#pragma once

#define RACKCAST_VERSION "0.2.0"
