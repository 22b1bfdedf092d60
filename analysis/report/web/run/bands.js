// A chart of binned series: a line for each one's means, in a band from its lowest to its highest values.

const HOVER_REACH_PX = 3;

/**
 * One series, with a value for each bin.
 * @typedef {{name: string, means: (number|null)[], lows: (number|null)[], highs: (number|null)[]}} Band
 */

/**
 * Draws beneath a chart's lines.
 * @typedef {(canvas: CanvasRenderingContext2D, area: {x: number, y: number, w: number, h: number}, chart: Dygraph) =>
 * void} Painter
 */

/**
 * @param {Series} series
 * @param {number} column
 * @param {string} name
 * @return {Band}
 */
function bandOf({lines, lows = lines, highs = lines}, column, name) {
  return {name, means: lines[column] ?? [], lows: lows[column] ?? [], highs: highs[column] ?? []};
}

/**
 * @param {Band} band
 * @param {(value: number) => number} convert must only rise or only fall
 * @return {Band}
 */
function convertBand({name, means, lows, highs}, convert) {
  /** @type {(values: (number|null)[]) => (number|null)[]} */
  const each = values => values.map(value => value === null ? null : convert(value));
  const rises = convert(1) > convert(0);
  return {name, means: each(means), lows: each(rises ? lows : highs), highs: each(rises ? highs : lows)};
}

/**
 * The mean, lowest and highest of some bins, or null if they have no value.
 * @param {Band} band
 * @param {number} first
 * @param {number} end
 * @return {{mean: number, low: number, high: number}|null}
 */
function bandOver(band, first = 0, end = band.means.length) {
  const [means, lows, highs] = [band.means, band.lows, band.highs].map(
      values => values.slice(first, end).flatMap(value => value === null ? [] : [value]));
  if (!means.length) return null;
  return {
    mean: means.reduce((sum, value) => sum + value) / means.length,
    low: Math.min(...lows),
    high: Math.max(...highs)
  };
}

/**
 * Outlines each band, so that a peak which is narrower than a pixel still shows.
 * @param {CanvasRenderingContext2D} canvas
 * @param {Dygraph} chart
 * @param {Band[]} bands
 * @param {number[]} borders of the bins, on the x axis
 */
function outlineBands(canvas, chart, bands, borders) {
  const pixels = borders.map(x => chart.toDomXCoord(x));
  bands.forEach(({means, lows, highs}, index) => {
    Object.assign(canvas, {strokeStyle: LINE_COLOURS[index % LINE_COLOURS.length], globalAlpha: 0.6, lineWidth: 1});
    for (const values of [lows, highs]) {
      canvas.beginPath();
      values.forEach((value, bin) => {
        if (value === null) return;
        const y = chart.toDomYCoord(value);
        if (!bin || values[bin - 1] === null) canvas.moveTo(pixels[bin], chart.toDomYCoord(means[bin] ?? value));
        canvas.lineTo(pixels[bin], y);
        canvas.lineTo(pixels[bin + 1], y);
      });
      canvas.stroke();
    }
  });
}

/**
 * "peak 88 °C, mean 69 °C, low 41 °C", or just the mean where the extremes read the same.
 * @param {ReturnType<bandOver>} values
 * @param {(value: number) => string} format
 * @return {string}
 */
function describeBand(values, format) {
  if (!values) return 'none';
  const [mean, low, high] = [values.mean, values.low, values.high].map(format);
  return low === high ? mean : `peak ${high}, mean ${mean}, low ${low}`;
}

/**
 * The legend describes the whole run or, under the pointer, the bins within a few pixels of it.
 * @param {HTMLElement} section
 * @param {Omit<ChartStyle, 'names'>} style
 * @param {Band[]} bands
 * @param {number[]} borders of the bins, on the x axis
 * @param {{underlayCallback: Painter}&Record<string, unknown>} options of dygraphs
 * @return {Dygraph}
 */
function drawBands(section, style, bands, borders, {underlayCallback, ...options}) {
  const {title, format, formatX, readX = formatX} = style, bins = borders.length - 1;
  const container = element('div.chart'), readout = element('span.readout'), keys = legend(bands.map(() => ''));
  const describe = (first = 0, end = bins) => {
    readout.textContent = end - first < bins ? `${readX(borders[first])} to ${readX(borders[end])}` : 'the whole run';
    bands.forEach((band, index) => {
      keys.children[index].textContent =
          (band.name ? `${band.name}: ` : '') + describeBand(bandOver(band, first, end), format);
    });
  };
  keys.classList.add('readings');
  describe();
  section.append(element('figure', element('figcaption', title, readout), container, keys));
  const rows = borders.map((x, border) => {
    const bin = Math.min(border, bins - 1);
    return [x, ...bands.map(({means, lows, highs}) => [lows[bin], means[bin], highs[bin]])];
  });
  /** @type {Painter} */
  const paint = (canvas, area, chart) => {
    underlayCallback(canvas, area, chart);
    canvas.save();
    canvas.beginPath();
    canvas.rect(area.x, area.y, area.w, area.h);
    canvas.clip();
    outlineBands(canvas, chart, bands, borders);
    canvas.restore();
  };
  /** @type {Dygraph} */
  const chart = new Dygraph(container, rows, {
    ...chartOptions(bands.length, style),
    customBars: true,
    underlayCallback: paint,
    highlightCallback: (/** @type {Event} */ _, /** @type {number} */ x) => {
      const [from, to] = [-1, 1].map(side => chart.toDataXCoord(chart.toDomXCoord(x) + side * HOVER_REACH_PX));
      const first = borders.filter(border => border < from).length, end = borders.filter(border => border <= to).length;
      describe(Math.min(first, bins - 1), Math.min(end, bins));
    },
    unhighlightCallback: () => describe(),
    ...options,
  });
  return chart;
}
