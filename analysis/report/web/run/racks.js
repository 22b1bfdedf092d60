// A map of the racks over time, showing which had GPUs down or slow. It is left out when all stay healthy.

/** @type {(summary: Summary, rack: number) => string} */
const rackName = (summary, rack) => summary.cluster.rack_names?.[rack] ?? `rack${rack}`;

/**
 * A canvas with a row for each rack, and labels for its rows and its two ends.
 * @param {HTMLCanvasElement} canvas
 * @param {Summary} summary
 * @param {string} left
 * @param {string} right
 * @return {HTMLElement}
 */
function rackMap(canvas, summary, left, right) {
  const {racks} = summary.cluster;
  const labels = racks <= 20 ? Array.from({length: racks}, (_, rack) => rack) : [0, Math.floor(racks / 2), racks - 1];
  return element(
      'div.map', element('div.rows', ...labels.map(rack => element('span', rackName(summary, rack)))), canvas,
      element('span'), element('div.ends', element('span', left), element('span', right)));
}

/**
 * For each line of the map, the GPUs in its smallest rack.
 * @param {Summary} summary
 * @param {string[]} poolNames
 * @param {number} merged
 * @return {number[]}
 */
function fullRackSizes(summary, poolNames, merged) {
  const sizes =
      poolNames.map(name => summary.pools[name]).flatMap(pool => Array(pool.racks).fill(pool.gpus / pool.racks));
  return Array.from(
      {length: Math.ceil(sizes.length / merged)},
      (_, line) => Math.min(...sizes.slice(line * merged, (line + 1) * merged)));
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addRacks(page, data) {
  const {rack_gpus_up: up, rack_slowest_speed: speed} = data.series;
  const sizes = fullRackSizes(data.summary, data.pool_names, up.merged);
  const canvas = document.createElement('canvas');
  canvas.width = up.lines[0].length;
  canvas.height = up.lines.length;
  canvas.style.height = `${Math.min(384, 18 * up.lines.length)}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  let troubled = false;
  const fewest = up.lows ?? up.lines, slowest = speed.lows ?? speed.lines;
  fewest.forEach((line, row) => line.forEach((gpus, column) => {
    const down = (gpus ?? 0) < sizes[row], slow = (slowest[row][column] ?? 1) < 1;
    troubled ||= down || slow;
    pen.fillStyle = down ? '#8c1d18' : slow ? '#f0a83c' : row % 2 ? '#e3ebf1' : '#eef3f7';
    pen.fillRect(column, row, 1, 1);
  }));
  if (!troubled) return;
  addSection(
      page, 'Racks',
      element(
          'p.note', element('span.key.down', 'GPUs down'), element('span.key.slow', 'a slow GPU'),
          up.merged > 1 ? `Each row is the worst of ${up.merged} racks.` : ''),
      rackMap(canvas, data.summary, '0 s', formatTime(data.summary.duration_s)));
}
