// Faults and events in plain words.

/** @type {Map<string, string>} what follows a part's name, for each kind of fault or event */
const HAPPENINGS = new Map(Object.entries({
  down: 'down',
  gpu_slow: 'slow',
  link_degraded: 'link degraded',
  link_flap: 'link flapping',
  firmware: 'wrong firmware',
  power_order: 'powered in the wrong order',
  storage_slow: 'slow',
  plate_blocked: 'cold plate blocked',
  ecn_off: 'ECN off',
  ecn_early: 'ECN marking early',
  pfc_off: 'PFC off',
  drained: 'drained for work',
  evicted: 'taken out of service',
  throttled: 'throttled by heat',
  overheated: 'shut down by heat',
  capped: 'power capped',
  tripped: 'breaker tripped',
  unpowered: 'without power',
  shed: 'turned off to save power'
}));

/** @type {Map<string, string>} */
const CAUSE_WORDS = new Map(Object.entries({
  scripted: 'in the script',
  logged: 'from the log',
  cabling: 'cabling as built',
  planned: 'planned work',
  limits: 'no fault',
  gpu: 'GPU',
  hbm: 'GPU memory',
  nic: 'network adapter',
  nvlink: 'NVLink',
  slow: 'slow host',
  flap: 'link flap',
  switch_tray: 'NVLink switch tray',
  shelf: 'power shelf',
  feed: 'power feed',
  cdu: 'CDU'
}));

/** @type {(kind: string) => string} */
const happeningWords = kind => HAPPENINGS.get(kind) ?? kind.replaceAll('_', ' ');
/** @type {(cause: string) => string} */
const faultCauseWords = cause =>
    CAUSE_WORDS.get(cause) ?? cause.replace(/^escaped_/, 'escaped defect: ').replaceAll('_', ' ');

/**
 * An event's detail, with the keys that the journal uses for faults and defects put into words.
 * @param {{event: string, detail: string}} entry
 * @return {string}
 */
function eventWords({event, detail}) {
  const [, kind, rest, cause] = /^(\w+)(.*?)(?: \((\w+)\))?$/.exec(detail) ?? [];
  if (event === 'escaped') return `went into service with a defect: ${detail.replaceAll('_', ' ')}`;
  if (event === 'failed') return `failed ${detail.replace(/^\w+/, stage => stage.replaceAll('_', ' '))}`;
  if (!kind || !['fault', 'cleared', 'drained', 'evicted'].includes(event)) return detail;
  const what = event === 'drained' || event === 'evicted' ? happeningWords(event) : happeningWords(kind) + rest;
  return cause && cause !== 'flap' && cause !== kind ? `${what} (${faultCauseWords(cause)})` : what;
}
