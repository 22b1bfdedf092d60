// The answer: what is installed, what each job delivers, what holds it back, and whether the checks pass.

/**
 * @param {string} name
 * @param {JobSummary} job
 * @return {HTMLElement}
 */
function jobCard(name, job) {
  const figures = [
    [formatCount(job.tokens_per_s), 'tokens a second'],
    [formatTime(job.step_time_s), 'a step'],
    [formatShare(job.goodput), 'goodput'],
    [formatShare(job.mfu), 'model FLOP utilisation'],
    [formatCount(job.tokens), 'tokens trained'],
    [String(job.interruptions), job.interruptions === 1 ? 'interruption' : 'interruptions'],
  ];
  return element(
      'div.card', element('h3', name), element('p.note', `${job.model} on ${plural(job.gpus, 'GPU')}; ${job.layout}`),
      element('div.figures', ...figures.map(([value, label]) => element('div', element('b', value), label))),
      element('p', element('strong', 'Bottleneck. '), job.bottleneck_detail));
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addOverview(page, {summary}) {
  document.title = summary.name;
  const pools = Object.entries(summary.pools);
  page.append(element('h1', summary.name));
  for (const [name, pool] of pools)
    page.append(element(
        'p.note',
        `${pools.length > 1 ? `${name}: ` : ''}${plural(pool.gpus, 'GPU')} in ` +
            `${plural(pool.racks, `${pool.platform} rack`)}; ${pool.fabric}`));
  page.append(element(
      'p.note',
      `${formatTime(summary.duration_s)} simulated. Useful work fills ` +
          `${formatShare(summary.cluster.goodput)} of the installed GPU time.`));
  if (summary.projection)
    page.append(element('p.banner', 'Projection: nobody has published measurements of this hardware.'));
  const failed = summary.checks.filter(check => check.result === 'failed').length;
  if (failed) page.append(element('p.banner', `${plural(failed, 'check')} failed; see below.`));
  for (const [name, job] of Object.entries(summary.jobs)) page.append(jobCard(name, job));
  if (summary.checks.length)
    addSection(
        page, 'Checks',
        table(
            ['Result', 'Check', 'Value'],
            summary.checks.map(
                ({result, check, value}) =>
                    [element(result === 'failed' ? 'strong.failed' : 'span', result),
                     element('code', check),
                     typeof value === 'number' ? String(Number(value.toPrecision(6))) :
                         value === undefined   ? '' :
                                                 String(value),
    ])));
}
