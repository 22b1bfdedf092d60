// Charts of the run on one time axis, which zoom together. Dashed lines mark the faults.

const LINE_COLOURS = ['#0b6aa8', '#c2570c', '#2e7d4f', '#8a4baf', '#a3831a', '#b8336a'];

/**
 * @param {string[]} names
 * @return {HTMLElement}
 */
function legend(names) {
  return element('p.note', ...names.map((name, index) => {
    const key = element('span.key', name);
    key.style.borderColor = LINE_COLOURS[index % LINE_COLOURS.length];
    return key;
  }));
}

/**
 * @param {HTMLElement} section
 * @param {ReportData} data
 * @param {{series: Series, title: string, format: (value: number) => string}} chart
 * @param {Dygraph[]} charts
 */
function addChart(section, data, {series, title, format}, charts) {
  if (!series.lines.some(line => line.some(value => value !== null))) return;
  const [unit, symbol] = timeUnit(data.summary.duration_s);
  const end = data.summary.duration_s / unit;
  const rows = series.lines[0].map((_, bin) => [bin * series.step_s / unit, ...series.lines.map(line => line[bin])]);
  rows.push([end, ...rows[rows.length - 1].slice(1)]);
  const faults = new Set(data.events.filter(({event}) => event === 'fault').map(event => event.time_s / unit));
  const container = element('div.chart'), readout = element('span.readout');
  section.append(element('figure', element('figcaption', title, readout), container));
  charts.push(new Dygraph(container, rows, {
    labels: ['time', ...series.lines.map((_, index) => `line${index}`)],
    colors: LINE_COLOURS,
    stepPlot: true,
    strokeWidth: 2,
    includeZero: true,
    yRangePad: 6,
    rightGap: 24,
    gridLineColor: '#dfe3e8',
    legend: 'never',
    axes: {
      x: {axisLabelFormatter: (/** @type {number} */ time) => `${Number(time.toPrecision(6))} ${symbol}`},
      y: {axisLabelFormatter: format, axisLabelWidth: 64, pixelsPerLabel: 20},
    },
    highlightCallback: (/** @type {Event} */ _, /** @type {number} */ time, /** @type {{yval: number}[]} */ points) => {
      readout.textContent = `${formatClock(time * unit)}   ${points.map(point => format(point.yval)).join(', ')}`;
    },
    zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) =>
        charts.forEach(chart => chart.updateOptions({dateWindow: [from, to]})),
    underlayCallback:
        (/** @type {CanvasRenderingContext2D} */ canvas, /** @type {{y: number, h: number}} */ area,
         /** @type {Dygraph} */ chart) => {
          canvas.fillStyle = '#b3261e';
          for (const time of faults)
            for (let y = area.y; y < area.y + area.h; y += 8) canvas.fillRect(chart.toDomXCoord(time), y, 1, 4);
        },
  }));
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addTimeline(page, data) {
  const names = Object.keys(data.summary.jobs), drawn = data.series.job_tokens.lines.length;
  const section = addSection(
      page, 'Timeline',
      element(
          'p.note',
          'Drag to zoom, and double-click to reset. Dashed lines mark faults.' +
              (drawn < names.length ? ` Only the first ${drawn} jobs are drawn.` : '')));
  if (drawn > 1) section.append(legend(data.job_names.slice(0, drawn)));
  /** @type {Dygraph[]} */
  const charts = [];
  const {job_tokens_per_s: throughput, job_tokens: progress, job_step_time: step, gpus_up: up} = data.series;
  const down = {...up, lines: up.lines.map(line => line.map(gpus => data.summary.cluster.gpus - (gpus ?? 0)))};
  addChart(section, data, {series: throughput, title: 'Throughput (tokens/s)', format: formatCount}, charts);
  addChart(section, data, {series: progress, title: 'Progress (tokens kept)', format: formatCount}, charts);
  addChart(section, data, {series: step, title: 'Step time', format: formatTime}, charts);
  if (down.lines[0].some(gpus => gpus > 0))
    addChart(section, data, {series: down, title: 'GPUs down', format: digits}, charts);
}
