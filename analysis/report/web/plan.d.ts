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

interface PlanPhase {
  date?: string;
  date_s: number;
  racks: number;
  gpus: number;
  fits: boolean;
  first_limit: string;
  racks_that_fit: number|null;
  shortages: (PlanLimit&{limit: string, advice: string})[];
  not_simulated: string;
  window_s: number;
  tokens_per_s: number|null;
  goodput: number|null;
  scaling_efficiency: number|null;
  mean_w: number|null;
  pue: number|null;
  tokens_per_j: number|null;
  jobs: Record<string, {left_out?: string, within_target?: number|null, peak_load?: number|null}>;
  cost: Record<string, number|null>;
  limits: Record<string, PlanLimit>;
  materials: Record<string, PlanOrder&{added: number, cost: number}>;
  equipment: (PlanOrder&{item: string, hall: string, rating_w: number, added: number|null, added_w: number})[];
  disturbs: {notes: string[]};
}

interface PlanData extends ReportData {
  phase_names: string[];  // in order, which an object with numeric keys would lose
  summary: Summary&{phases: Record<string, PlanPhase>};
}
