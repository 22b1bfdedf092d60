// The answer: what is installed, what each job delivers, what holds it back, and whether the checks pass.

/**
 * @param {string} name
 * @param {JobSummary} job
 * @param {number} runs
 * @return {HTMLElement}
 */
function jobCard(name, job, runs) {
  const synthetic = job.kind === 'synthetic';
  const figures = synthetic ? [[formatShare(job.goodput), 'of its work done']] : [
    [formatCount(job.tokens_per_s), 'tokens a second'],
    [formatTime(job.step_time_s), 'a step'],
    [formatShare(job.goodput), 'goodput'],
    [formatShare(job.mfu), 'model FLOP utilisation'],
    [formatCount(job.tokens), 'tokens trained'],
    [digits(job.interruptions), job.interruptions === 1 ? 'interruption' : 'interruptions'],
    ...(job.finished_by?.p90 ? [[job.finished_by.p90, runs > 1 ? 'finished, in nine runs of ten' : 'finished']] :
            job.finished_s   ? [[formatTime(job.finished_s), 'until it finished']] :
                               []),
  ];
  return element(
      'div.card', element('h3', name),
      element(
          'p.note',
          synthetic ? `Synthetic load on ${plural(job.gpus, 'GPU')}` :
                      `${job.model} on ${plural(job.gpus, 'GPU')}; ${job.layout}`),
      figureRow(figures), element('p', element('strong', 'Bottleneck. '), job.bottleneck_detail));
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
      `${formatTime(summary.duration_s)} simulated${
          summary.spread ? `; figures are means of ${plural(summary.runs ?? 1, 'run')}` : ''}. Useful work fills ` +
          `${formatShare(summary.cluster.goodput)} of the installed GPU time.`));
  if (summary.projection)
    page.append(element('p.banner', 'Projection: nobody has published measurements of this hardware.'));
  if (summary.bringup?.racks) page.append(bringupCard(summary, summary.bringup));
  for (const {first_s: seconds, worst_s: worst, subject, detail} of summary.findings ?? [])
    page.append(element(
        'p.banner',
        element(
            'strong',
            worst > seconds ? `From ${formatTime(seconds)}; at worst, at ${formatTime(worst)}, ${subject}: ` :
                              `At ${formatTime(seconds)}, ${subject}: `),
        `${detail}.`));
  const failed = summary.checks.filter(check => check.result === 'failed').length;
  if (failed) page.append(element('p.banner', `${plural(failed, 'check')} failed; see below.`));
  for (const [name, job] of Object.entries(summary.jobs))
    page.append(serves(job) ? servingCard(name, job) : jobCard(name, job, summary.runs ?? 1));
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
