// Bring-up: when the racks are ready, what holds them up, and what gets past the tests.

/**
 * A moment of the run, with its date if the run has one.
 * @param {BringupSummary} bringup
 * @param {number|null} seconds
 * @return {string}
 */
function formatMoment({start}, seconds) {
  if (seconds === null) return 'not in the run';
  return start ? new Date(Date.parse(start) + 1000 * seconds).toISOString().slice(0, 10) : formatTime(seconds);
}

/**
 * What held the last rack up. The time before the date of its phase did not.
 * @param {BringupSummary} bringup
 * @return {[string, number][]} the longest first
 */
function criticalCauses(bringup) {
  return Object.entries(bringup.critical_s)
      .filter(([key, seconds]) => seconds > 0 && key !== 'before_phase')
      .sort(([, a], [, b]) => b - a);
}

/**
 * @param {Summary} summary
 * @param {BringupSummary} bringup
 * @return {string[][]}
 */
function bringupFigures({spread}, bringup) {
  const range = spread?.['bringup.ready_s'];
  return [
    ...(range ?
            [
              [formatMoment(bringup, range.p50), 'ready, in half of the runs'],
              [formatMoment(bringup, range.p90), 'in nine of ten']
            ] :
            [[formatMoment(bringup, bringup.ready_s), 'ready, in this one run']]),
    [formatMoment(bringup, bringup.first_s), `first rack admitted${range ? ', on average' : ''}`],
    [formatMoney(bringup.cost.total), 'cost of bring-up'],
    [
      bringup.arrived_defects ? `${digits(bringup.escaped_defects)} of ${digits(bringup.arrived_defects)}` : '',
      'defects escaped'
    ],
  ];
}

/**
 * @param {BringupSummary} bringup
 * @return {HTMLElement|string}
 */
function criticalPathBar(bringup) {
  const total = criticalCauses(bringup).reduce((sum, [, seconds]) => sum + seconds, 0);
  const {delivery = 0, work = 0, crews = 0, equipment = 0} = bringup.critical_s;
  if (!total) return '';
  return splitBar('The critical path', [
    ['Delivery', delivery / total, 'whole'], ['Work and tests', work / total, 'good'],
    ['Waiting for crews and equipment', (crews + equipment) / total, 'bad'],
    ['The rest', 1 - (delivery + work + crews + equipment) / total, 'spare']
  ]);
}

/**
 * @param {BringupSummary} bringup
 * @return {HTMLElement[]}
 */
function resourceTable(bringup) {
  const resources = [
    ...Object.entries(bringup.crews).map(([name, use]) => ({name: `${name} crews`, ...use})),
    ...Object.entries(bringup.equipment).map(([name, use]) => ({name, ...use}))
  ].filter(({most_busy: most}) => most > 0);
  const rows = resources.map(
      ({name, count, most_busy: most, busy_s: busy, paid_s: paid = busy, ...use}) =>
          [capitalised(name.replaceAll('_', ' ')), count === null ? 'no limit' : digits(count), digits(most),
           digits(busy / 3600), digits(paid / 3600), paid && count !== null ? formatShare(busy / paid) : '',
           use.utilisation === null ? '' : formatShare(use.utilisation),
           use.critical_s ? formatTime(use.critical_s) : '']);
  const headings = [
    'Resource', 'There are', 'Most at once', 'Hours worked', 'Hours paid', 'Busy, of paid hours',
    'Busy, of the whole bring-up', 'Waited for on the critical path'
  ];
  return [
    dataTable(headings, rows, {minor: [2, 3, 4, 6]}),
    element(
        'p.note',
        'Each is paid for its shifts from its first task to its last. The whole bring-up also has the shifts before and after those, so that share is lower.')
  ];
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 * @param {BringupSummary} bringup
 */
function addCriticalPath(page, {labels, summary}, bringup) {
  const causes = criticalCauses(bringup);
  const total = causes.reduce((sum, [, seconds]) => sum + seconds, 0);
  addSection(
      page, 'What holds it up',
      ...bringup.stuck.map(line => element('p.banner', element('strong', 'Not ready. '), `${line}.`)),
      element(
          'div.bars.wide',
          table(
              ['On the critical path', 'Time', '', ''],
              causes.map(
                  ([key, seconds]) =>
                      [labels[`critical_s.${key}`], formatTime(seconds), formatShare(seconds / total),
                       bar(seconds / total, key === 'work' ? 'good' : 'bad')]))),
      fold(
          `The critical path, step by step${summary.spread ? ', in the first run' : ''}`,
          dataTable(
              ['From', 'For', 'Stage', 'On', 'Spent on'],
              bringup.critical_path.map(
                  step =>
                      [formatTime(step.from_s), formatTime(step.to_s - step.from_s), step.stage, step.on, step.what]),
              {minor: [3]})),
      ...resourceTable(bringup), firstMonthNote(summary, bringup));
}

/**
 * @param {HTMLElement} page
 * @param {BringupSummary} bringup
 */
function addGates(page, bringup) {
  const gates = Object.entries(bringup.stages).filter(([, stage]) => typeof stage.yield === 'number');
  if (gates.some(([, stage]) => stage.yield !== 1))
    foldSection(addSection(
        page, 'Yield at each gate',
        element(
            'div.ranked',
            dataTable(
                ['Gate', 'Units', 'Defects found', 'False alarms', 'Passed at once', ''],
                gates.map(
                    ([name, stage]) =>
                        [name.replaceAll('_', ' '), digits(stage.units), digits(stage.found ?? 0),
                         digits(stage.false_alarms ?? 0), formatShare(stage.yield ?? 0),
                         bar(stage.yield ?? 0, 'good')]),
                {most: 30, minor: [1, 5]}))));
}

/**
 * @param {HTMLElement} page
 * @param {BringupSummary} bringup
 */
function addRetests(page, {retests}) {
  if (!retests?.parts) return;
  addSection(
      page, 'Retests after maintenance', figureRow([
        [digits(retests.parts), retests.parts === 1 ? 'part retested' : 'parts retested'],
        [formatGpuHours(retests.held_gpu_s), 'GPU-hours held from jobs'],
        [digits(retests.failures), retests.failures === 1 ? 'failed test' : 'failed tests'],
        ...(retests.unresolved ? [[digits(retests.unresolved), 'given up, with no cause found']] : []),
      ]),
      element(
          'p.note', 'acceptance.json has each result. Work on the scale-out fabric or the facility is not retested.'));
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 * @param {BringupSummary} bringup
 */
function addDefects(page, {job_names: jobs}, bringup) {
  const kinds = Object.entries(bringup.defects).filter(([, kind]) => kind.arrived > 0);
  if (kinds.length)
    addSection(
        page, 'Defects',
        dataTable(
            ['Kind', 'Arrived', 'Found', 'Still waiting', 'Escaped', 'GPU-hours that jobs lost'],
            kinds.map(
                ([name, kind]) =>
                    [capitalised(name.replaceAll('_', ' ')),
                     ...[kind.arrived, kind.found, kind.waiting, kind.escaped].map(digits),
                     jobs.length ? formatGpuHours(kind.lost_gpu_s) : 'no job runs']),
            {minor: [2, 3]}));
}

/**
 * @param {number|null|undefined} seconds missing if no job arrived in the phase
 * @return {string}
 */
function formatPhaseWait(seconds) {
  return typeof seconds === 'number' ? formatTime(seconds) : '';
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addBringup(page, data) {
  const {bringup, expansion, demand} = data.summary;
  if (bringup && expansion)
    addSection(
        page, 'Phases',
        element(
            'div',
            dataTable(
                ['Phase', 'Begins', 'Racks', 'GPUs', 'Ready', demand ? 'P90 wait' : 'Jobs grew to', 'Mean power'],
                Object.entries(expansion)
                    .sort(([, a], [, b]) => a.date_s - b.date_s || a.racks - b.racks)
                    .map(
                        ([name, phase]) =>
                            [name, formatMoment(bringup, phase.date_s), digits(phase.racks), digits(phase.gpus),
                             formatMoment(bringup, phase.ready_s),
                             demand ? formatPhaseWait(phase.queue?.wait_s.p90) : digits(phase.job_gpus),
                             phase.mean_w === null ? '' : formatPower(phase.mean_w)]),
                {minor: [3, 5, 6]})));
  if (!bringup) return;
  if (bringup.racks) {
    addCriticalPath(page, data, bringup);
    addBringupCosts(page, bringup);
    addRamp(page, data, bringup);
    addGantt(page, data, bringup);
    addGates(page, bringup);
  }
  addRetests(page, bringup);
  addDefects(page, data, bringup);
}
