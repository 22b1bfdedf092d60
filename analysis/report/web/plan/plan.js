// The page of a plan: the verdict on each phase, and what it delivers and costs.

/** @type {Record<string, (value: number) => string>} */
const LIMIT_FORMATS = {
  '': digits,
  _w: formatPower,
  _m3_s: flow => `${digits(flow * 6e4)} L/min`,
  _kg: mass => `${digits(mass / 1000)} t`,
  _bytes: formatBytes,
  _Bps: rate => `${formatBytes(rate)}/s`,
};

/** @type {(phase: PlanPhase) => boolean} its GPUs are then in use whatever the demand, so their time says nothing */
const onlyServes = phase => typeof phase.within_target === 'number' && phase.scaling_efficiency === null;

/** @type {[string, string, (value: number) => string][]} */
const PHASE_ROWS = [
  ['Racks', 'racks', digits],
  ['GPUs', 'gpus', digits],
  ['Racks that would fit, with no cut before', 'racks_that_fit', digits],
  ['Jobs finished', 'jobs_finished', digits],
  ['Jobs that arrive in the queue', 'queue.jobs', digits],
  ['Jobs too large to run', 'queue.too_large', digits],
  ['Jobs that wait at the end', 'queue.waiting', digits],
  ['GPU time that the queue asks for', 'queue.load', formatShare],
  ['GPU time that it uses', 'queue.use', formatShare],
  ['Mean wait', 'queue.wait_s.mean', formatTime],
  ['Nine jobs in ten start within', 'queue.wait_s.p90', formatTime],
  ['Requests within target', 'within_target', formatMet],
  ['Peak demand over capacity', 'peak_load', formatShare],
  ['Useful share of the GPU time', 'goodput', formatShare],
  ['Scaling efficiency', 'scaling_efficiency', formatShare],
  ['Power at full load', 'limits.site_power.need_w', formatPower],
  ['Mean power', 'mean_w', formatPower],
  ['PUE', 'pue', digits],
  ['Capital added', 'cost.added', formatMoney],
  ['Capital so far', 'cost.capital', formatMoney],
  ['Written off in a year', 'cost.write_off_per_year', formatMoney],
  ['Energy for a year', 'cost.energy_per_year', formatMoney],
  ['… and that of rented GPUs', 'revenue.rented_energy_per_year', formatMoney],
  ['Upkeep for a year', 'cost.upkeep_per_year', formatMoney],
  ['Cost of a useful GPU-hour', 'cost.per_useful_gpu_hour', formatMoney],
  ['Revenue for a year', 'revenue.total_per_year', formatMoney],
  ['… from named jobs', 'revenue.jobs_per_year', formatMoney],
  ['… from the queue', 'revenue.queue_per_year', formatMoney],
  ['… from tokens', 'revenue.tokens_per_year', formatMoney],
  ['… from SLA fees', 'revenue.sla_fees_per_year', formatMoney],
  ['… less SLA credits', 'revenue.sla_credits_per_year', formatMoney],
  ['Value lost to a week\'s delay', 'finance.delay_cost_per_week', formatMoney],
];

/**
 * Each has a path for all the tokens, and a key for one kind of them.
 * @type {[string, string, string, (value: number) => string][]}
 */
const TOKEN_ROWS = [
  ['Tokens a second', 'tokens_per_s', 'tokens_per_s', formatCount],
  ['Tokens a joule', 'tokens_per_j', 'tokens_per_j', digits],
  ['Cost of a million tokens', 'cost.per_million_tokens', 'cost_per_million_tokens', formatMoney],
];

/** @type {Record<string, string>} */
const EQUIPMENT_NAMES = {
  cdus: 'CDUs',
  ups: 'UPSs'
};

/**
 * @param {PlanPhase} phase
 * @return {{name: string, path: string}[]} the kinds of token, if there are several, which cannot be added up
 */
function unlikeTokens({trained = {}, served = {}}) {
  const kinds = Object.entries({trained, served})
                    .flatMap(
                        ([use, models]) =>
                            Object.keys(models).map(model => ({name: `${model} ${use}`, path: `${use}.${model}`})));
  return kinds.length > 1 ? kinds : [];
}

/**
 * @param {PlanLimit} limit
 * @return {string[]} its need and its capacity
 */
function limitAmounts(limit) {
  const suffix = Object.keys(LIMIT_FORMATS).find(end => `need${end}` in limit) ?? '';
  return [limit[`need${suffix}`], limit[`capacity${suffix}`]].map(
      value => value === null ? 'no limit' : LIMIT_FORMATS[suffix](value));
}

/**
 * @param {PlanPhase} phase
 * @return {boolean}
 */
function hasSeveralPlaces({limits, shortages}) {
  return new Set([...Object.values(limits), ...shortages].map(({where}) => where).filter(Boolean)).size > 1;
}

/**
 * @param {PlanData} data
 * @param {string} name
 * @return {HTMLElement}
 */
function phaseVerdict({summary, labels}, name) {
  const phase = summary.phases[name], limit = phase.limits[phase.first_limit];
  const verb = phase.racks === 1 ? (phase.fits ? 'fits' : 'does not fit') : (phase.fits ? 'fit' : 'do not fit');
  const lead =
      `${name}, ${phase.date ?? `after ${formatTime(phase.date_s)}`}: ${plural(phase.racks, 'rack')} ${verb}. `;
  const retired = phase.retire_racks ? `It retires ${digits(phase.retire_racks)}. ` : '';
  const added = phase.add_racks ? `It adds ${digits(phase.add_racks)}${phase.pool ? ` to pool ${phase.pool}` : ''}${
                                      phase.hall ? ` in hall ${phase.hall}` : ''}. ` :
                                                   '';
  if (!limit || phase.racks_that_fit === null)
    return element(
        'p', element('strong', lead), retired, added, lateness(phase), 'Nothing that the scenario gives limits them.');
  /** @type {(key: string) => string} */
  const what = key => labels[`limits.${key}`].replace(/^./, letter => letter.toLowerCase()) +
      (phase.first_limit_in && hasSeveralPlaces(phase) ? ` in ${phase.first_limit_in}` : '');
  const room = digits(phase.racks_that_fit);
  if (phase.fits)
    return element(
        'p', element('strong', lead), retired, added, lateness(phase),
        `The site could have ${room}, and then the limit is ${what(phase.first_limit)}.`);
  const shortages = phase.shortages.map(shortage => {
    const place = hasSeveralPlaces(phase) && shortage.where ? ` (${shortage.where})` : '';
    const [need, capacity] = limitAmounts(shortage);
    return element(
        'div',
        `${labels[`limits.${shortage.limit}`]}${place}: it needs ${need} and has ${capacity}. To lift that, ${
            shortage.advice}.`);
  });
  return element(
      'p.banner', element('strong', lead), retired, added, lateness(phase),
      `Only ${room} do, for want of ${what(phase.first_limit)}.`, ...shortages);
}

/**
 * @param {PlanPhase} phase
 * @return {HTMLElement|string} a warning, if its orders cannot meet its date
 */
function lateness({on_time: onTime, late_s: late = 0, earliest_s: earliest = 0, earliest_date: date}) {
  if (onTime !== false) return '';
  const when = date ? `on ${date}` : `after ${formatTime(earliest)}`;
  return element('strong.failed', `It is ${plural(Math.ceil(late / 86400), 'day')} late, and can begin ${when}. `);
}

/**
 * @param {any} node
 * @param {string} path whose keys may hold dots, as a model's name does
 * @return {unknown}
 */
function valueAt(node, path) {
  const keys = Object.keys(node ?? {}).filter(key => path.startsWith(`${key}.`));
  return node?.[path] ??
      keys.map(key => valueAt(node[key], path.slice(key.length + 1))).find(value => value !== undefined);
}

/**
 * A figure of a phase, with its margin if there were several runs.
 * @param {PlanData} data
 * @param {string} name
 * @param {string} path
 * @param {(value: number) => string} format
 * @return {string}
 */
function phaseFigure({summary: {phases, spread}}, name, path, format) {
  const value = valueAt(phases[name], path), margin = spread?.[`phases.${name}.${path}`]?.ci95;
  if (typeof value !== 'number' || (onlyServes(phases[name]) && /^goodput|gpu_hour/.test(path))) return '';
  if (!margin || margin <= 5e-4 * Math.abs(value)) return format(value);
  if (format === formatTime) return `${format(value)} ± ${format(margin)}`;
  const isShare = format === formatShare || format === formatMet;
  return `${format(value)} ± ${
      isShare ? `${digits(Number((100 * margin).toPrecision(2)))} pt` : formatShare(margin / Math.abs(value))}`;
}

/**
 * @param {HTMLElement} page
 * @param {PlanData} data
 */
function addPlanAnswer(page, data) {
  const {summary: {phases, plan, finance}, phase_names: names} = data, name = names[names.length - 1],
                                                        last = phases[name];
  const capital = last.cost.capital ?? 0, growth = capital - (phases[names[0]].cost.capital ?? 0);
  /** @type {(path: string, format: (value: number) => string) => string} without its margin */
  const figure = (path, format) =>
      phaseFigure({...data, summary: {...data.summary, spread: undefined}}, name, path, format);
  const figures = [
    [digits(last.gpus), 'GPUs at the end'],
    [formatMoney(capital), `of capital${growth ? `, ${formatMoney(growth)} for the growth` : ''}`],
    [
      last.tokens_per_s ? figure('tokens_per_s', formatCount) : '',
      `tokens ${onlyServes(last) ? 'served ' : ''}a second`
    ],
    ...(last.tokens_per_s === null ? unlikeTokens(last) : [])
        .map(kind => [figure(`${kind.path}.tokens_per_s`, formatCount), `tokens a second, ${kind.name}`]),
    [figure('queue.wait_s.p90', formatTime), 'wait at most, for nine jobs in ten'],
    [figure('within_target', formatMet), 'of requests within target'],
    [figure('peak_load', formatShare), 'of capacity at peak demand'],
    [figure('cost.per_million_tokens', formatMoney), 'per million tokens'],
    [figure('cost.per_useful_gpu_hour', formatMoney), 'per useful GPU-hour, before interest'],
    [finance?.total.revenue ? formatMoney(finance.npv ?? 0) : '', 'net present value'],
  ];
  const asPlanned = plan?.fits === false ? element('p.note', 'The figures are as planned, before any cut.') : '';
  addBrief(page, data, {
    figures,
    picture: element('div', names.length > 1 ? phaseStrip(data) : '', asPlanned),
    further: {'Cause': ['phase-by-phase'], 'What to do': ['what-to-order-when', 'phase-by-phase']}
  });
  addSection(
      page, 'Phase by phase', ...names.map(name => phaseVerdict(data, name)),
      plan?.caution ? element('p.note', plan.caution) : '');
}

/**
 * @param {PlanData} data
 * @return {HTMLElement}
 */
function phaseStrip({summary: {phases}, phase_names: names}) {
  return element('ol.phases', ...names.map(name => {
    const {fits, on_time: onTime, date, date_s: seconds, racks, cost} = phases[name];
    const flaws = [fits ? '' : 'does not fit', onTime === false ? 'late' : ''].filter(Boolean).join(', and ');
    return element(
        flaws ? 'li.is-bad' : 'li.is-good', element('b', name), ' ',
        element('span.note', date ?? `after ${formatTime(seconds)}`),
        element('div', `${plural(racks, 'rack')}, ${formatMoney(cost.added ?? 0)} added`),
        element('div.state', capitalised(flaws || 'fits')));
  }));
}

/** @type {[label: string, key: 'availability'|'periods_met'|'sellable'][]} */
const SLA_ROWS =
    [['availability', 'availability'], ['periods met', 'periods_met'], ['level that can be sold', 'sellable']];

/**
 * @param {HTMLElement} page
 * @param {PlanData} data
 */
function addPhaseTable(page, data) {
  const {summary: {phases, spread, runs, plan, uncertainty}, phase_names: names} = data;
  const halls = Object.keys(phases[names[0]].halls ?? {}), kinds = unlikeTokens(phases[names[0]]);
  /** @type {(label: string, path: string, format: (value: number) => string) => string[]} */
  const row = (label, path, format) => [label, ...names.map(name => phaseFigure(data, name, path, format))];
  const tokenRows = TOKEN_ROWS.flatMap(
      ([label, path, key, format]) => kinds.length ?
          kinds.map(kind => row(`${label}, ${kind.name}`, `${kind.path}.${key}`, format)) :
          [row(label, path, format)]);
  const slaRows = Object.keys(phases[names[0]].sla ?? {})
                      .flatMap(
                          sla => SLA_ROWS.map(
                              ([label, key]) =>
                                  [`SLA ${sla}: ${label}`,
                                   ...names.map(name => phases[name].sla?.[sla][key] ?? null)
                                       .map(share => share === null ? '' : formatLevel(share))]));
  const rows = [
    ...PHASE_ROWS.map(cells => row(...cells)), ...tokenRows, ...slaRows, row('Simulated for', 'window_s', formatTime)
  ].filter(([, ...cells]) => cells.some(cell => cell && cell !== '0' && cell !== formatMoney(0)));
  for (const hall of halls.length > 1 ? halls.reverse() : [])
    rows.splice(1, 0, [
      `Racks in ${hall}, and their full load`, ...names.map(name => {
        const {racks, need_w: power} = phases[name].halls[hall];
        return racks ? `${digits(racks)} (${formatPower(power)})` : '0';
      })
    ]);
  addSection(
      page, 'What each phase delivers and costs', element('div.numbers.by-phase', table(['Phase', ...names], rows)),
      element(
          'p.note',
          'Each phase is simulated fully built, under its power limits and its random faults. ' +
              (spread ? `Margins are 95% intervals over ${plural(runs ?? 1, 'run')}${
                            plan?.margin ? `, within ${formatShare(plan.margin)} for throughput, service and power` :
                                           ''}: ` +
                       `they cover chance, and ${uncertainty ? '' : 'not '}the assumed figures. ` :
                                           'This is one run, so it shows no spread. ') +
              (kinds.length ? 'Tokens of different kinds are not added up: ' +
                       'each bears the cost and energy of its share of the GPU time. ' :
                              '') +
              (currencySign ? '' :
                              'The scenario names no currency; the prices that it leaves out are in US dollars. ') +
              'In these costs, capital is written off evenly, without interest, so they differ from those of the cash flow.'));
}

{
  /** @type {{page: HTMLElement, data: PlanData}} */
  const {page, data} = openPage();
  addPlanAnswer(page, data);
  addPhaseTable(page, data);
  addCashFlow(page, data);
  addCalendar(page, data);
  data.phase_names.forEach(name => addPhase(page, data, name));
  addUncertainty(page, data);
  addBasis(page, data);
  finishPage(page);
}
