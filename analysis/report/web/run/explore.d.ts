// The parts of the page's JSON that the incidents, the picture of the site and a rack's story draw on.

/** As in incidents.json, which docs/run-report.md describes. */
interface Incident extends Record<'run'|'seed'|'began_s'|'gpus_out'|'stops'|'lost_gpu_s', number> {
  subject: string;
  kind: string;
  cause: string;
  cleared_s: number|null;
  last_loss_s: number|null;
  lost_by: Record<string, number>;
  racks: [first: number, count: number][];
  steps: IncidentStep[];
}

interface IncidentStep extends Record<'time_s'|'last_s'|'count', number>, Record<'event'|'subject'|'detail', string> {
  first_subject?: string;
  first_detail?: string;
}

interface IncidentBook extends Record<'runs'|'count'|'costly'|'lost_gpu_s', number> {
  gpu_hour_price: number|null;
  worst: Incident[];
  worst_of_other_runs: Incident[];
}

/**
 * For each rack, a text with two digits of base 64 for each frame, which count `unit`s; or the number of an earlier
 * rack with the same text. A frame is `bins` bins of series.h5.
 */
interface RackReadings extends Record<'means'|'lows'|'highs', (string | number)[]> {
  unit: number;
  most: number|null;
  bins: number;
}

/** The lists of changes are as in site.json. A folder without that file has only coarse health. */
interface SiteData {
  heat: RackReadings;
  power: RackReadings;
  exact_health: boolean;
  rack_health: number[][][];
  rack_jobs?: number[][][];
  other_links?: [time_s: number, subject: string, ...places: string[]][];
  pools?: Record<string, {plane_capacity: number[][][], leaf_load: number[][]}>;
}

/** Texts are places in `words`. `count` includes the rows that were left out. */
interface SpanData {
  count: number;
  words: string[];
  rows: [from_s: number, to_s: number|null, subject: number, event: number, detail: number][];
  own_names: [sites: string, rackcasts: string][];
}

/** A row of bringup.csv. Texts are places in the records' `words`. */
type StoryRow = [
  stage: number, result: number, note: number, from_s: number|null, to_s: number|null, attempts: number|null,
  rework_s: number|null, reading?: number|null, threshold?: number|null
];
