// A line chart with its title, its legend and a readout under the pointer.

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
 * The options of dygraphs that all charts share.
 * @param {number} lines
 * @param {Pick<ChartStyle, 'format'|'formatX'>} style
 * @param {boolean} logX
 * @return {Record<string, unknown>}
 */
function chartOptions(lines, {format, formatX}, logX = false) {
  return {
    labels: ['x', ...Array.from({length: lines}, (_, index) => `line${index}`)],
    colors: LINE_COLOURS,
    stepPlot: true,
    strokeWidth: 2,
    includeZero: true,
    yRangePad: 6,
    rightGap: 24,
    gridLineColor: '#dfe3e8',
    legend: 'never',
    axes: {
      x: {axisLabelFormatter: formatX, logscale: logX},
      y: {axisLabelFormatter: format, axisLabelWidth: 64, pixelsPerLabel: 20}
    },
  };
}

/**
 * @param {HTMLElement} section
 * @param {ChartStyle} style
 * @param {(number|null)[][]} rows
 * @param {Record<string, unknown>} options of dygraphs, and logX
 * @return {Dygraph}
 */
function drawChart(section, {title, names, format, formatX, readX = formatX}, rows, {logX = false, ...options}) {
  const container = element('div.chart'), readout = element('span.readout');
  section.append(
      element('figure', element('figcaption', title, readout), names.length > 1 ? legend(names) : '', container));
  return new Dygraph(container, rows, {
    ...chartOptions(names.length, {format, formatX}, Boolean(logX)),
    highlightCallback: (
        /** @type {Event} */ _, /** @type {number} */ x, /** @type {{yval: number|null}[]} */ points) => {
      readout.textContent = `${readX(x)}   ${points.map(({yval}) => yval === null ? 'none' : format(yval)).join(', ')}`;
    },
    ...options,
  });
}
