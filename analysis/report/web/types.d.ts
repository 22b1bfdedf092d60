// The JSON that report_data.c puts in the page, and the part of dygraphs that the page uses.

interface JobSummary {
  model: string;
  layout: string;
  gpus: number;
  step_time_s: number|null;
  nominal_step_time_s: number;
  tokens: number;
  tokens_per_s: number;
  mfu: number;
  goodput: number;
  interruptions: number;
  credited_s: number;
  lost_s: Record<string, number>;
  step_s: Record<string, number>;
  memory_bytes: Record<string, number>;
  bottleneck_detail: string;
}

interface Summary {
  rackcast: string;
  name: string;
  seed: number;
  duration_s: number;
  projection: boolean;
  cluster: {gpus: number, racks: number, goodput: number, useful_gpu_s: number};
  pools: Record<string, {platform: string, racks: number, gpus: number, fabric: string}>;
  fabric: {tiers: number, leaves: number, spines: number, cores: number};
  jobs: Record<string, JobSummary>;
  assumptions: {key: string, value: string|number, source: string}[];
  checks: {check: string, result: string, value?: unknown}[];
}

/** `lines` has one list for each column, with a value every `step_s`. A map's line covers `merged` racks. */
interface Series {
  step_s: number;
  merged: number;
  lines: (number|null)[][];
}

interface ReportData {
  labels: Record<string, string>;
  summary: Summary;
  scenario: unknown;
  job_names: string[];  // in the order of the series, which an object with numeric keys would lose
  pool_names: string[];
  events: {time_s: number, event: string, subject: string, detail: string}[];
  event_count: number;
  series: Record<string, Series>;
}

declare class Dygraph {
  constructor(container: HTMLElement, rows: (number|null)[][], options: object);
  toDomXCoord(x: number): number;
  updateOptions(options: object): void;
}
