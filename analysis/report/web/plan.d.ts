// The JSON in a plan's page.

interface PlanLimit {
  [amount: `${'need'|'capacity'}${string}`]: number|null;
  headroom: number|null;
  given: boolean;
  judged: boolean;
  where: string;
}

interface PlanOrder {
  count: number;
  order_by_s: number|null;
  order_by?: string;
}

interface PlanJob {
  left_out?: string;
  gpus: number|null;
  tokens_per_s: number|null;
  goodput: number|null;
  interruptions_per_day: number|null;
  within_target: number|null;
  peak_load: number|null;
}

interface PlanPhase {
  date?: string;
  date_s: number;
  racks: number;
  gpus: number;
  fits: boolean;
  add_racks: number;
  add_racks_that_fit: number|null;
  pool: string;
  hall: string;
  halls: Record<string, {racks: number, need_w: number}>;
  first_limit: string;
  first_limit_in: string;
  racks_that_fit: number|null;
  shortages: (PlanLimit&{limit: string, advice: string})[];
  not_simulated: string;
  window_s: number;
  tokens_per_s: number|null;
  goodput: number|null;
  scaling_efficiency: number|null;
  within_target: number|null;
  peak_load: number|null;
  mean_w: number|null;
  pue: number|null;
  tokens_per_j: number|null;
  jobs: Record<string, PlanJob>;
  cost: Record<string, number|null>;
  limits: Record<string, PlanLimit>;
  materials: Record<string, PlanOrder&{added: number, cost: number}>;
  equipment: (PlanOrder&{item: string, hall: string, rating_w: number, added: number|null, added_w: number})[];
  disturbs: {notes: string[]};
}

interface PlanData extends ReportData {
  phase_names: string[];  // in order, which an object with numeric keys would lose
  summary: Summary&{phases: Record<string, PlanPhase>, plan: {fits: boolean, verdict?: string, caution?: string}};
}
