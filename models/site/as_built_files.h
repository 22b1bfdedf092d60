/* From the keys that name a site's files to the survey of them. */
#pragma once

#include "models/fabric/site/survey/survey.h"

/* Makes the paths in a section of `fabric` whole. The section may be NULL, and need not be valid. */
void as_built_files_resolve(Document *document, const cJSON *fabric);
/* With only a plan, the plan is taken for what was built. Returns NULL after rejecting the input. */
Survey *as_built_files_survey(Document *document, const AsBuiltSpec *spec, const Cluster *cluster, const Pool *pool,
                              const Wiring *design);
