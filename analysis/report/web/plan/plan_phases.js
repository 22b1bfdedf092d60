// The details of a plan's phases: their headroom, their jobs, and what to order and when.

const MOST_OPEN_JOBS = 10;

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
 * The orders of all the later phases, by date.
 * @param {HTMLElement} page
 * @param {PlanData} data
 */
function addCalendar(page, {summary: {phases}, phase_names: names, labels}) {
  const orders = names.slice(1)
                     .flatMap(name => Object.entries(phases[name].materials).map(([key, item]) => ({name, key, item})))
                     .filter(({item}) => item.order_by_s !== null)
                     .sort((a, b) => (a.item.order_by_s ?? 0) - (b.item.order_by_s ?? 0));
  if (!orders.length) return;
  const rows = orders.map(
      ({name, key, item}) =>
          [labels[`materials.${key}`], name, digits(item.added), formatMoney(item.cost),
           orderDate(phases[name], item)]);
  const {name, item: {order_by_s: first}} = orders[0];
  addSection(
      page, 'What to order when', dataTable(['Item', 'For phase', 'Number', 'Cost', 'Order by'], rows, {minor: [2]}),
      first !== null && first < 0 ? element(
                                        'p.note',
                                        `† Before the start of the plan. Ordered at the start, the first comes ${
                                            formatTime(-first)} late for phase ${name}.`) :
                                    '');
}

/**
 * @param {string} name
 * @param {PlanJob} job
 * @return {HTMLElement|string}
 */
function jobLine(name, job) {
  /** @type {(lead: string, text: string) => HTMLElement} */
  const line = (lead, text) => element('p', element('strong', `${name} ${lead} `), `${text}.`);
  if (job.left_out) return line('is left out:', job.left_out);
  if (typeof job.within_target === 'number')
    return line(
        'serves',
        `${formatMet(job.within_target)} of its requests within target` +
            (job.peak_load === null ? '' : `; demand peaks at ${formatShare(job.peak_load)} of capacity`));
  if (!job.tokens_per_s) return '';
  const stops = job.interruptions_per_day ? `, with ${digits(job.interruptions_per_day)} stops a day` : '';
  return line(
      'trains',
      `${formatCount(job.tokens_per_s)} tokens a second on ${digits(job.gpus ?? 0)} GPUs, at a goodput of ${
          formatShare(
              job.goodput ?? 0)}${stops}${job.finished_s ? `; it is done after ${formatTime(job.finished_s)}` : ''}`);
}

/**
 * The phase's queue, and its named jobs. If the queue stands for many of those, they are folded away.
 * @param {PlanData} data
 * @param {string} name
 * @return {(HTMLElement|string)[]}
 */
function phaseWork({summary: {phases, spread}}, name) {
  const {queue, tenants, jobs} = phases[name];
  const lines = Object.entries(jobs).map(([job, figures]) => jobLine(job, figures)).filter(Boolean);
  if (!queue?.jobs) return lines;
  return [
    queueFigures(queue), ...waitsTables({queue, tenants}, spread, `phases.${name}.`),
    ...(lines.length > MOST_OPEN_JOBS ? [fold(plural(lines.length, 'named job'), ...lines)] : lines)
  ];
}

/**
 * @param {PlanPhase} phase
 * @return {HTMLElement|string}
 */
function equipmentTable(phase) {
  const several = new Set(phase.equipment.map(({hall}) => hall)).size > 1;
  const rows = phase.equipment.filter(gear => gear.added_w > 0).map(gear => {
    const name = EQUIPMENT_NAMES[gear.item] ?? capitalised(gear.item.replace('_', ' '));
    return [
      several ? `${name} (${gear.hall})` : name, digits(gear.count), gear.spare === undefined ? '' : digits(gear.spare),
      formatPower(gear.rating_w), gear.added === null ? '' : digits(gear.added), formatPower(gear.added_w),
      orderDate(phase, gear)
    ];
  });
  return !rows.length ?
      '' :
      element(
          'div.numbers',
          table(
              ['Equipment', 'In all', 'Of which spare', 'Rating of each', 'Added', 'Capacity added', 'Order by'],
              rows));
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
                            [data.labels[`materials.${key}`], digits(item.count), digits(item.added),
                             formatSum(item.cost), orderDate(phase, item)]);
  const section = addSection(
      page, `Phase ${name}`,
      phase.not_simulated ? element('p', element('strong', 'Not simulated: '), `${phase.not_simulated}.`) : '',
      ...phase.disturbs.notes.map(note => element('p', element('strong', 'Fabric. '), `${capitalised(note)}.`)),
      ...phaseWork(data, name), headroomTable(data, phase),
      element('p.note', '* Reported beside the verdict, which judges sustained full load in the hottest hour.'),
      element(
          'div.numbers',
          table(
              ['To order', 'In all', 'Added', 'Cost', 'Order by'],
              [
                ...items, [element('strong', 'Total'), '', '', element('strong', formatSum(phase.cost.added ?? 0)), '']
              ])),
      equipmentTable(phase),
      element(
          'p.note',
          'The equipment is paid for in the items above, spares included. Where no units are added, ' +
              'the same number are rated anew, and the last figure is the capacity to order.' +
              (phase.date_s > 0 && Object.values(phase.materials).some(item => (item.order_by_s ?? 0) < 0) ?
                   ' † Before the start of the plan.' :
                   '')));
  foldSection(section, data.phase_names.length > 1);
}
