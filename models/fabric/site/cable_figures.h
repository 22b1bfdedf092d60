/* Rates and lengths as site files spell them. Each function gives NaN for a text that it cannot read. */
#pragma once

/* InfiniBand's width and speed, such as "4xNDR" or "4x NDR", which may have more words after it. "NDR" alone is 4x. */
double cable_figures_infiniband_Bps(const char *text);
/* That, or "400G" or "400 Gb/s". A bare number is in the unit that `heading` names; failing that, in Gb/s, or in Mb/s
 * if it is too large for Gb/s. 0 for an empty text, or one such as "n/a". */
double cable_figures_rate_Bps(const char *text, const char *heading);
/* "30 m" or "10ft". A bare number is in `unit`, which may be a heading such as "Length (ft)", or else in metres. 0 for
 * an empty text, or one such as "n/a". */
double cable_figures_length_m(const char *text, const char *unit);
