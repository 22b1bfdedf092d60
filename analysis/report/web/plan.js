// The page of a plan: the verdict on each phase, what it delivers and costs, its headroom, and what to order.

/** @type {Record<string, (value: number) => string>} */
const LIMIT_FORMATS = {
  '': digits,
  _w: formatPower,
  _m3_s: flow => `${digits(flow * 6e4)} L/min`,
  _kg: mass => `${digits(mass / 1000)} t`,
  _bytes: formatBytes,
  _Bps: rate => `${formatBytes(rate)}/s`,
};

/** @type {[string, string, (value: number) => string][]} */
const PHASE_ROWS = [
  ['Racks', 'racks', digits],
  ['GPUs', 'gpus', digits],
  ['Racks that would fit', 'racks_that_fit', digits],
  ['Tokens a second', 'tokens_per_s', formatCount],
  ['Useful share of the GPU time', 'goodput', formatShare],
  ['Scaling efficiency', 'scaling_efficiency', formatShare],
  ['Mean power', 'mean_w', formatPower],
  ['PUE', 'pue', digits],
  ['Tokens a joule', 'tokens_per_j', digits],
  ['Capital added', 'cost.added', formatCount],
  ['Capital so far', 'cost.capital', formatCount],
  ['Written off in a year', 'cost.write_off_per_year', formatCount],
  ['Energy for a year', 'cost.energy_per_year', formatCount],
  ['Upkeep for a year', 'cost.upkeep_per_year', formatCount],
  ['Cost of a useful GPU-hour', 'cost.per_useful_gpu_hour', digits],
  ['Cost of a million tokens', 'cost.per_million_tokens', digits],
  ['Simulated for', 'window_s', formatTime],
];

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
  const lead = `${name}, ${phase.date ?? `after ${formatTime(phase.date_s)}`}: ${plural(phase.racks, 'rack')} ${
      phase.fits ? 'fit' : 'do not fit'}. `;
  if (!limit || phase.racks_that_fit === null)
    return element('p', element('strong', lead), 'Nothing that the scenario gives limits them.');
  /** @type {(key: string) => string} */
  const what = key => labels[`limits.${key}`].replace(/^./, letter => letter.toLowerCase());
  const room = digits(phase.racks_that_fit);
  if (phase.fits)
    return element(
        'p', element('strong', lead), `There is room for ${room}, and then the limit is ${what(phase.first_limit)}.`);
  const shortages = phase.shortages.map(shortage => {
    const place = hasSeveralPlaces(phase) && shortage.where ? ` (${shortage.where})` : '';
    const [need, capacity] = limitAmounts(shortage);
    return element(
        'div',
        `${labels[`limits.${shortage.limit}`]}${place}: it needs ${need} and has ${capacity}. To lift that, ${
            shortage.advice}.`);
  });
  return element(
      'p.banner', element('strong', lead), `Only ${room} do, for want of ${what(phase.first_limit)}.`, ...shortages);
}

/**
 * @param {HTMLElement} page
 * @param {PlanData} data
 */
function addPhaseTable(page, {summary: {phases, spread, runs}, phase_names: names}) {
  /** @type {(name: string, path: string) => unknown} */
  const valueAt = (name, path) => path.split('.').reduce((node, key) => node[key], /** @type {any} */ (phases[name]));
  const rows = PHASE_ROWS.filter(([, path]) => names.some(name => valueAt(name, path)))
                   .map(([label, path, format]) => [label, ...names.map(name => {
                          const value = valueAt(name, path), margin = spread?.[`phases.${name}.${path}`]?.ci95;
                          return typeof value !== 'number' ? '' :
                                                             format(value) +
                                  (margin && margin > 5e-4 * value ?
                                       ` ± ${format === formatShare ? format(margin) : formatShare(margin / value)}` :
                                       '');
                        })]);
  addSection(
      page, 'What each phase delivers and costs', element('div.numbers', table(['', ...names], rows)),
      element(
          'p.note',
          'Each phase is simulated fully built, under its power limits and its random faults. ' +
              (spread ? `Margins are 95% intervals over ${plural(runs ?? 1, 'run')}. ` :
                        'This is one run, so it shows no spread. ') +
              'Money is in the currency of the prices; capital is written off evenly, without interest.'));
}

/**
 * @param {PlanData} data
 * @param {PlanPhase} phase
 * @return {HTMLElement}
 */
function headroomTable({labels}, phase) {
  const several = hasSeveralPlaces(phase);
  return element(
      'div.bars.counts',
      table(['Limit', 'Needs', 'Has', 'Headroom', ''], Object.entries(phase.limits).map(([key, limit]) => {
        const {headroom, given, judged, where} = limit, short = headroom !== null && headroom < 0;
        const [need, capacity] = limitAmounts(limit);
        return [
          `${labels[`limits.${key}`]}${several && where ? ` (${where})` : ''}${judged ? '' : ' *'}`, need,
          given || headroom === null ? capacity : `sized: ${capacity}`,
          headroom === null ? '' : element(short ? 'strong.failed' : 'span', formatShare(headroom)),
          headroom === null ? '' :
                              bar(1 - headroom,
                                  short     ? 'bad' :
                                      given ? 'good' :
                                              'whole')
        ];
      })));
}

/**
 * @param {PlanPhase} phase
 * @param {PlanOrder} order
 * @return {Node|string}
 */
function orderDate(phase, {order_by_s: seconds, order_by: date}) {
  if (seconds === null) return '';
  const due = date ?? `${formatTime(Math.abs(seconds))} ${seconds < 0 ? 'before' : 'after'} the start`;
  return seconds < 0 && phase.date_s > 0 ? element('strong.failed', `${due} †`) : due;
}

/**
 * @param {PlanPhase} phase
 * @return {HTMLElement}
 */
function equipmentTable(phase) {
  const several = new Set(phase.equipment.map(({hall}) => hall)).size > 1;
  const rows = phase.equipment.map(gear => {
    const name =
        gear.item === 'cdus' ? 'CDUs' : gear.item.replace('_', ' ').replace(/^./, letter => letter.toUpperCase());
    return [
      several ? `${name} (${gear.hall})` : name, digits(gear.count), formatPower(gear.rating_w),
      gear.added === null ? '' : digits(gear.added), formatPower(gear.added_w), orderDate(phase, gear)
    ];
  });
  return element(
      'div.numbers', table(['Equipment', 'In all', 'Rating of each', 'Added', 'Capacity added', 'Order by'], rows));
}

/**
 * @param {HTMLElement} page
 * @param {PlanData} data
 * @param {string} name
 */
function addPhase(page, data, name) {
  const phase = data.summary.phases[name];
  if (!phase.racks) return;
  const items = Object.entries(phase.materials)
                    .filter(([, item]) => item.count > 0)
                    .map(
                        ([key, item]) =>
                            [data.labels[`materials.${key}`], digits(item.count), digits(item.added), digits(item.cost),
                             orderDate(phase, item)]);
  addSection(
      page, `Phase ${name}`,
      phase.not_simulated ? element('p', element('strong', 'Not simulated: '), `${phase.not_simulated}.`) : '',
      ...phase.disturbs.notes.map(
          note =>
              element('p', element('strong', 'Disturbs. '), `${note.replace(/^./, letter => letter.toUpperCase())}.`)),
      ...Object.entries(phase.jobs)
          .filter(([, job]) => job.left_out)
          .map(([job, {left_out: why}]) => element('p', element('strong', `${job} is left out: `), `${why}.`)),
      ...Object.entries(phase.jobs)
          .filter(([, job]) => typeof job.within_target === 'number')
          .map(
              ([name, job]) => element(
                  'p', element('strong', `${name} serves `),
                  `${
                      formatShare(
                          Math.floor(1000 * (job.within_target ?? 0)) /
                          1000)} of its requests within target; demand peaks at ${
                      formatShare(job.peak_load ?? 0)} of capacity.`)),
      headroomTable(data, phase),
      element('p.note', '* Reported beside the verdict, which judges sustained full load in the hottest hour.'),
      element(
          'div.numbers',
          table(
              ['To order', 'In all', 'Added', 'Cost', 'Order by'],
              [...items, [element('strong', 'Total'), '', '', element('strong', digits(phase.cost.added ?? 0)), '']])),
      equipmentTable(phase),
      element(
          'p.note',
          'The equipment is paid for in the items above. A feed has a UPS of its rating. Where no units are added, ' +
              'the same number are rated anew, and the last figure is the capacity to order.' +
              (phase.date_s > 0 && Object.values(phase.materials).some(item => (item.order_by_s ?? 0) < 0) ?
                   ' † Before the start of the plan.' :
                   '')));
}

{
  /** @type {PlanData} */
  const data = JSON.parse(document.getElementById('data')?.textContent ?? '');
  const page = /** @type {HTMLElement} */ (document.getElementById('report'));
  const {summary, phase_names: names} = data, last = summary.phases[names[names.length - 1]];
  document.title = summary.name;
  page.append(element('h1', summary.name));
  if (summary.projection)
    page.append(element('p.note', 'Projection: nobody has published measurements of this hardware.'));
  page.append(element(
      'div.card', figureRow([
        [digits(last.gpus), 'GPUs at the end'],
        [formatCount(last.cost.capital ?? 0), 'of capital in all'],
        ...(last.tokens_per_s ? [[formatCount(last.tokens_per_s), 'tokens a second']] : []),
        ...(last.cost.per_useful_gpu_hour ? [[digits(last.cost.per_useful_gpu_hour), 'for a useful GPU-hour']] : []),
      ]),
      ...names.map(name => phaseVerdict(data, name))));
  for (const {check, value} of summary.checks.filter(({result}) => result === 'failed'))
    page.append(element('p.banner', 'A check failed: ', element('code', check), ` (it is ${value}).`));
  addPhaseTable(page, data);
  names.forEach(name => addPhase(page, data, name));
  addBasis(page, data);
}
