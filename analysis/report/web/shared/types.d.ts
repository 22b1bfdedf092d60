// The JSON that report_data.c puts in the page, and the part of dygraphs that the page uses.

interface RlSide {
  gpus: number;
  layout: string;
  busy_s: number;
  wait_s: number;
}

interface JobSummary {
  trainer?: RlSide;
  generator?: RlSide;
  waiting_side?: string;
  phase_s?: Record<string, number>;
  trace?: {
    form: string,
    ranks: number,
    scaled: string,
    by_rank: {rank: number, measured_step_s: number|null, replayed_step_s: number}[]
  };
  late?: Record<'count'|'step_without_s'|'even_step_s', number|null>&
      {ranks: {rank: number, late_s: number, cause: string}[]};
  kind?: string;
  model: string;
  unmeasured_layers?: string;
  layout: string;
  gpus: number;
  full_gpus?: number;
  mean_gpus?: number;
  step_time_s: number|null;
  nominal_step_time_s: number;
  tokens: number;
  tokens_per_s: number;
  mfu: number;
  goodput: number;
  interruptions: number;
  credited_s: number;
  elapsed_s?: number;
  arrival_s?: number;
  started_s?: number|null;
  finished_s?: number|null;
  finished_by?: {p50?: string|null, p90?: string|null};
  lost_s: Record<string, number>;
  cap_slowdown?: number;
  step_s: Record<string, number>;
  memory_bytes?: Record<string, number>;
  bottleneck: string;
  bottleneck_detail: string;
  stragglers:
      {gpus: number, gain: number, parts: {part: string, speed: number, gain: number, cumulative_gain: number}[]};
}

type Latency = Record<'mean'|'p50'|'p95'|'p99', number|null>;

interface ServingSummary {
  basis: string;
  level: string;
  ttft_s: Latency;
  itl_s: Latency;
  latency_s: Latency;
  target: {ttft_s: number, itl_s: number};
  within_target: number|null;
  peak_load: number|null;
  tokens_per_gpu_s: number|null;
  token_energy_j: number|null;
  cost_per_million_tokens: number|null;
  requests: Record<string, number>;
  queue: Record<string, number>;
  cache: Record<string, number>;
  curve: {user_tokens_per_s: number, tokens_per_gpu_s: number}[];
}

interface PoolSummary {
  platform: string;
  racks: number;
  gpus: number;
  domains: number;
  planes: number;
  plane: FabricKeys&{rails: number, leaves: number, spines: number, cores: number, pods: number};
  fabric: string;
}

interface FabricKeys {
  leaf_downlinks: number;
  pod_leaves?: number;
}

interface OpticsSummary {
  pluggables?: number;
  engines: number;
  power_w: number;
  failures_per_year: number;
}

interface PowerSummary {
  mean_w: number;
  peak_w: number;
  capacity_w: number;
  generator_j: number;
  pue: number|null;
  used_j: Record<string, number>;
  smoothing_j: Record<string, number>;
  swing: {
    range_w: number,
    raw_range_w: number,
    ramp_w_s: number,
    oscillation_w: number,
    oscillation_hz: number|null,
    largest_step_w: number,
    lasts_s?: number,
    step_w?: number,
    step_cause?: string, violations: number, verdict: string
  };
  grid?: {curtailed_s: number, excess_j: number, covered_s: number, delivered_j: number};
  planes?: {switches_lost: number, verdict: string};
}

interface CoolingSummary {
  gpu_max_c: number;
  cdus: number;
  reusable_share: number|null;
  ride_through: {water_loss_s: number|null, pump_loss_s: number|null, at_s?: number|null};
}

interface HallSummary {
  racks: number;
  rack_ranges: [number, number][];
}

interface ResourceSummary {
  count: number|null;
  most_busy: number;
  busy_s: number;
  paid_s?: number;
  utilisation: number|null;
  critical_s: number;
}

interface BringupSummary {
  start?: string;
  racks: number;
  ready_s: number|null;
  first_s: number|null;
  ramp_s: Record<string, number|null>;
  by: Record<string, {gpus: number}>;
  critical_s: Record<string, number>;
  critical_path: {stage: string, on: string, what: string, from_s: number, to_s: number}[];
  stuck: string[];
  busiest: string;
  crews: Record<string, ResourceSummary>;
  equipment: Record<string, ResourceSummary>;
  stages: Record<string, {units: number, yield?: number|null, found?: number, false_alarms?: number}>;
  arrived_defects: number;
  escaped_defects: number;
  defects: Record<string, Record<'arrived'|'found'|'escaped'|'waiting'|'lost_gpu_s', number>>;
  retests?: Record<'parts'|'failures'|'unresolved'|'held_gpu_s', number>;
  spares: Record<'trays'|'cables', number>;
  crew_s: number;
  energy_j: number;
  idle_gpu_s: number;
  escapes_lost_gpu_s: number;
  paid_crew_s?: number;
  paid_equipment_s?: number;
  stock_gpu_s?: number;
  cost: Record<'crews'|'energy'|'idle'|'total', number>&{equipment?: number, spares?: number, escapes?: number};
  first_month?: {held_gpu_s: null, stragglers_gpu_s: null}|
      Record<'held_gpu_s'|'stragglers_gpu_s'|'stops_gpu_s'|'stragglers_cost', number>;
}

/** The times are those of every rack that is brought up, and `racks` has one in each `stride` of them. */
interface Records {
  delivered_s: (number|null)[];
  admitted_s: (number|null)[];
  stride: number;
  words: string[];
  stories: {name: string, rows: StoryRow[]}[];
  racks: {name: string, bars: {stage: string, from_s: number, to_s: number|null, rework_s: number}[]}[];
}

/** What is optional may be missing from a folder that an earlier release wrote. */
interface SlaSummary extends
    Record<'units'|'trays'|'of_trays'|'at_least'|'risk'|'whole_periods'|'whole_periods_needed'|'fee'|'credits', number>,
    Record<'availability'|'periods_met'|'sellable', number|null> {
  period: string;
  caution?: string;
  worst: {availability: number|null, begins_s: number|null, unit: string};
  levels: {at_least: number, periods_met: number}[];
}

type Waits = Record<'mean'|'p50'|'p90'|'max', number|null>;

interface QueueGroup {
  jobs: number;
  finished: number;
  gpu_s: number;
  lost_gpu_s: number;
  share: number|null;
  wait_s: Waits;
  logged_wait_s: Waits;
}

interface QueueSummary extends QueueGroup, Record<'load'|'use'|'idle_with_backlog'|'fragmentation', number|null> {
  sizes: Record<string, QueueGroup>;
}

interface RunQueueSummary extends QueueSummary,
                                  Record<'running'|'waiting'|'timed_out'|'lost'|'too_large'|'span_s', number> {
  policy: string;
  too_large_jobs: string;
}

interface Assumption {
  key: string;
  value: string|number|object;
  source: string;
  range?: {reason: string, low?: unknown, high?: unknown, choices?: string[]};
}

interface UncertainAnswer extends Record<'p05'|'p50'|'p95', number|null> {
  path: string;
  unit: SweepUnit;
}

/** That of a grid has only the main answer's name and its shares. */
interface Uncertainty {
  draws?: number;
  figures?: number;
  invalid_reasons?: {reason: string, draws: number}[];
  answers?: UncertainAnswer[];
  answer: string;
  drivers: {figure: string, share: number, range: string}[];
  chance?: number|null;
  other?: number|null;
}

interface Summary {
  currency?: string|null;
  queue?: RunQueueSummary;
  tenants?: Record<string, QueueGroup>;
  demand?: {source: string};
  sla?: Record<string, SlaSummary>;
  bringup?: BringupSummary;
  expansion?:
      Record<string, Record<'date_s'|'racks'|'gpus'|'job_gpus', number>&Record<'ready_s'|'mean_w', number|null>&{
        queue?: QueueSummary
      }>;
  power?: PowerSummary;
  cooling?: CoolingSummary;
  halls?: Record<string, HallSummary>;
  runs?: number;
  spread?: Record<string, Record<'p05'|'p50'|'p90'|'p95'|'ci95'|'nulls', number|null>>;
  causes?: Record<string, {count: number, interruptions: number, lost_gpu_s: number}>;
  repairs?: Record<'count'|'mean_s'|'crew_wait_s'|'stock_wait_s'|'most_crews', number>;
  maintenance?: Record<string, {outcome: string, parts: number, waves: number, broken_trays: number}>;
  faults: {count: number, trays_down_mean: number};
  single_points_of_failure?: {part: string, kind: string, racks: number}[];
  findings?: {first_s: number, worst_s: number, subject: string, detail: string}[];
  rackcast: string;
  name: string;
  seed: number;
  duration_s: number;
  projection: boolean;
  projected?: string;
  cluster: {
    gpus: number,
    racks: number,
    rack_names?: string[], goodput: number, useful_gpu_s: number,
    gpu_s?: Record<string, number>
  };
  pools: Record<string, PoolSummary>;
  fabric: {
    tiers: number,
    leaves: number,
    spines: number,
    cores: number,
    optics: OpticsSummary,
    nvlink_optics: OpticsSummary
  };
  jobs: Record<string, JobSummary>;
  assumptions: Assumption[];
  uncertainty?: Uncertainty;
  checks: {check: string, result: string, value?: unknown}[];
}

/**
 * `lines` has the means: one list for each column, with a value every `step_s`. A map's line covers `merged` racks.
 * `lows` and `highs` have the same shape, and are left out where they would repeat `lines`.
 */
interface Series {
  step_s: number;
  merged: number;
  lines: (number|null)[][];
  lows?: (number|null)[][];
  highs?: (number|null)[][];
}

/** The first screen. `points` has each sentence under its label. */
interface Brief {
  title: string;
  subject: string[];
  tone: 'neutral'|'good'|'bad';
  points?: Record<string, string>;
}

interface ReportData {
  brief: Brief;
  labels: Record<string, string>;
  summary: Summary;
  scenario: {
    demand?: {like?: string},
    faults?: {random?: unknown},
    stragglers?: unknown,
    halls?: Record<string, {building?: string}>,
    fabric?: FabricKeys, cluster: {pools: Record<string, {fabric: FabricKeys}>}
  };
  job_names: string[];  // in the order of the series, which an object with numeric keys would lose
  pool_names: string[];
  events: {time_s: number, event: string, subject: string, detail: string}[];
  event_count: number;
  start?: string;  // the moment at which the run begins, in UTC
  bin_s: number;   // of series.h5
  incidents?: IncidentBook;
  site: SiteData;
  spans: SpanData;
  records: Records;
  stops: Record<string, number[]>;  // for each job that was stopped: how often, in equal stretches of the run
  speeds: {merged: number, slots: number, cells: [number, number, number][]};  // row, slot and speed of each slow cell
  busiest_links: {pool: string, kind: string, name: string, bytes: number, utilisation: number}[];
  leaves: Record<string, [number, number][]>;  // for each pool: a leaf's number and utilisation, for each direction
  series: Record<string, Series>;
  has_extremes: boolean;                                // false for a folder whose series hold only means
  swing: {waveform: number[][], spectrum: number[][]};  // time or frequency, raw and smoothed
}

interface ChartStyle {
  title: string;
  names: string[];
  format: (value: number) => string;
  formatX: (x: number) => string;
  readX?: (x: number) => string;
}

interface DygraphPlot {
  dygraph: Dygraph;
  setName: string;
  color: string;
  strokeWidth: number;
  drawingContext: CanvasRenderingContext2D;
  plotArea: {x: number, y: number, w: number, h: number};
  points: {canvasx: number, canvasy: number|null}[];
}

declare class Dygraph {
  static Plotters: Record<'linePlotter'|'errorPlotter', (plot: DygraphPlot) => void>;
  getOption(name: string, series: string): unknown;
  constructor(container: HTMLElement, rows: (number|null|(number|null)[])[][], options: object);
  toDomXCoord(x: number): number;
  toDomYCoord(y: number): number;
  toDataXCoord(x: number): number;
  getArea(): {x: number, y: number, w: number, h: number};
  xAxisExtremes(): [number, number];
  destroy(): void;
  updateOptions(options: object): void;
}
