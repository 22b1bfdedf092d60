// What a drill's summary holds.

interface DrillPlay {
  lost_gpu_s: number;
  diagnose_s: number|null;
  recover_s: number|null;
}

interface DrillLosses {
  at_s: number;
  lost_gpu_s: number;
  model_lost_gpu_s: number;
  nothing_lost_gpu_s: number;
}

interface DrillDebrief extends DrillPlay {
  score: number;
  level: string;
  topic: string;
  lesson: string;
  paged_s: number;
  detect_s: number|null;
  model: DrillPlay;
  nothing: {lost_gpu_s: number};
  marks: {item: string, points: number, most: number, reason: string}[];
  faults: {part: string, cause: string, at_s: number, false_lead: boolean, explanation: string, diagnosis: string}[];
  timeline: {at_s: number, who: string, text: string, times: number}[];
  solution: string[];
  losses?: DrillLosses[];
}

interface DrillSummary {
  name: string;
  seed: number;
  rackcast: string;
  drill: DrillDebrief;
  assumptions: {key: string, value: string|number, source: string}[];
  transcript: string;
  trainee?: string;
}
