// Charts of the run on one time axis, which zoom together. Dashed lines mark the faults, and dotted ones what followed.

const MOST_MARKED_EVENTS = 1000;
const FACILITY_EVENTS =
    new Set(['capped', 'tripped', 'unpowered', 'on_generator', 'throttled', 'overheated', 'isolated']);

/**
 * A run of events of one kind, such as the steps of one throttling, is marked once.
 * @param {ReportData} data
 * @return {{seconds: number, label: string, isFault: boolean}[]}
 */
function timelineMarks({events, event_count: count}) {
  if (count > MOST_MARKED_EVENTS) return [];
  const marks =
      events.filter(({event}) => event === 'fault' || event === 'cleared' || FACILITY_EVENTS.has(event))
          .map(
              ({time_s: seconds, event, subject}) => (
                  {seconds, label: event === 'fault' ? subject : event.replace('_', ' '), isFault: event === 'fault'}));
  return marks.filter(
      (mark, index) => !index ||
          (mark.isFault ? !marks[index - 1].isFault || mark.seconds > marks[index - 1].seconds :
                          mark.label !== marks[index - 1].label));
}

/**
 * @param {ReturnType<timelineMarks>} marks
 * @param {number} unit seconds in one of the axis
 * @param {boolean} labelled
 * @return {(canvas: CanvasRenderingContext2D, area: {x: number, y: number, w: number, h: number}, chart: Dygraph) =>
 *     void}
 */
function markPainter(marks, unit, labelled) {
  return (canvas, area, chart) => {
    const rowEnds = [-Infinity, -Infinity, -Infinity, -Infinity];
    canvas.font = '11px system-ui, sans-serif';
    for (const {seconds, label, isFault} of marks) {
      const x = chart.toDomXCoord(seconds / unit), row = rowEnds.findIndex(end => end < x);
      if (x < area.x) continue;
      canvas.fillStyle = isFault ? '#b3261e' : '#5a6675';
      for (let y = area.y; y < area.y + area.h; y += isFault ? 8 : 4) canvas.fillRect(x, y, 1, isFault ? 4 : 1);
      if (!labelled || row < 0 || marks.length > 40) continue;
      canvas.fillText(label, x + 3, area.y + area.h - 10 - 12 * row);
      rowEnds[row] = x + canvas.measureText(label).width + 6;
    }
  };
}

/**
 * Several series as one. Those that are missing, or always nothing, are left out.
 * @param {Record<string, Series>} series
 * @param {Record<string, string>} names for each key
 * @return {{lines: (number|null)[][], names: string[]}}
 */
function combine(series, names) {
  const keys = Object.keys(names).filter(key => series[key].lines[0]?.some(value => value));
  return {lines: keys.map(key => series[key].lines[0]), names: keys.map(key => names[key])};
}

/**
 * So that an axis of durations has round ticks, all in one unit.
 * @param {(number|null)[][]} lines in seconds
 * @return {{lines: (number|null)[][], format: (value: number) => string}}
 */
function inOneTimeUnit(lines) {
  const [size, symbol] = timeUnit(Math.max(...lines.flat().map(seconds => seconds ?? 0)));
  return {
    lines: lines.map(line => line.map(seconds => seconds === null ? null : seconds / size)),
    format: value => `${digits(value)} ${symbol}`
  };
}

/**
 * @param {ReportData} data
 * @return {{title: string, lines: (number|null)[][], names: string[], format: (value: number) => string, fromZero?:
 *     boolean}[]}
 */
function timelineCharts({series, summary, job_names: jobs}) {
  const drawn = jobs.slice(0, series.job_tokens.lines.length);
  /** @type {(key: string, ...kinds: string[]) => {lines: (number|null)[][], names: string[]}} */
  const ofJobs = (key, ...kinds) => {
    const shown = drawn.map(name => kinds.includes(summary.jobs[name].kind ?? 'training'));
    return {lines: series[key].lines.filter((_, job) => shown[job]), names: drawn.filter((_, job) => shown[job])};
  };
  const refused = ofJobs('job_refused_per_s', 'inference');
  const down = series.gpus_up.lines[0].map(gpus => summary.cluster.gpus - (gpus ?? 0));
  const drains = series.battery_charge.lines[0]?.some(share => (share ?? 1) < 1);
  return [
    {
      title: 'Power',
      format: formatPower,
      ...combine(series, {
        power: 'Utility meter',
        it_power: 'Racks and fabric',
        peak_power: 'Peak within a step',
        generator_power: 'Generators'
      })
    },
    {
      title: 'Temperature',
      format: formatCelsius,
      fromZero: false,
      ...combine(series, {
        gpu_temperature: 'Hottest GPU, mean of each bin',
        supply_temperature: 'Coolant supply',
        water_temperature: 'Facility water',
        air_temperature: 'Hall air',
        outside_temperature: 'Outside'
      })
    },
    {title: 'Throughput (tokens/s)', format: formatCount, ...ofJobs('job_tokens_per_s', 'training', 'inference')},
    {title: 'Requests a second', format: formatCount, ...ofJobs('job_requests_per_s', 'inference')},
    {title: 'Mean time to the first token', format: formatTime, ...ofJobs('job_ttft', 'inference')},
    {title: 'Mean time between tokens', format: formatTime, ...ofJobs('job_itl', 'inference')},
    {title: 'Requests in the queue', format: formatCount, ...ofJobs('job_queue', 'inference')},
    {
      title: 'Requests refused a second',
      format: formatCount,
      ...refused,
      ...refused.lines.flat().some(rate => rate) ? {} : {lines: []}
    },
    {title: 'KV cache in use', format: formatShare, ...ofJobs('job_cache_use', 'inference')},
    {title: 'Time left before throttling', format: formatTime, ...combine(series, {time_to_throttle: ''})},
    {title: 'Battery charge', format: formatShare, ...combine(series, drains ? {battery_charge: ''} : {})},
    {title: 'Progress (tokens kept)', format: formatCount, ...ofJobs('job_tokens', 'training')},
    {title: 'Step time', format: formatTime, ...ofJobs('job_step_time', 'training')},
    {
      title: summary.bringup?.racks ? 'GPUs down or not yet admitted' : 'GPUs down',
      format: digits,
      lines: down.some(gpus => gpus > 0) ? [down] : [],
      names: ['']
    },
  ].filter(({lines}) => lines.some(line => line.some(value => value !== null)))
      .map(chart => chart.format === formatTime ? {...chart, ...inOneTimeUnit(chart.lines)} : chart);
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addTimeline(page, data) {
  const drawn = data.series.job_tokens.lines.length, marks = timelineMarks(data);
  const [unit, symbol] = timeUnit(data.summary.duration_s);
  const section = addSection(
      page, 'Timeline',
      element(
          'p.note', element('span.on-screen', 'Drag to zoom, and double-click to reset.'),
          (marks.length ? ' Dashed lines mark faults, and dotted ones what followed.' : '') +
              (drawn < data.job_names.length ? ` Only the first ${drawn} jobs are drawn.` : '')));
  /** @type {Dygraph[]} */
  const charts = timelineCharts(data).map(({lines, fromZero = true, ...style}, index) => {
    const rows = lines[0].map((_, bin) => [bin * data.series.gpus_up.step_s / unit, ...lines.map(line => line[bin])]);
    rows.push([data.summary.duration_s / unit, ...rows[rows.length - 1].slice(1)]);
    return drawChart(
        section, {
          ...style,
          formatX: time => `${Number(time.toPrecision(6))} ${symbol}`,
          readX: time => formatClock(time * unit)
        },
        rows, {
          includeZero: fromZero,
          underlayCallback: markPainter(marks, unit, !index),
          zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) =>
              charts.forEach(chart => chart.updateOptions({dateWindow: [from, to]})),
        });
  });
}
