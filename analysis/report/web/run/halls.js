// A heat map of each hall, with a cell for each rack, at a time that the reader chooses.

const HEAT_SCALE = {
  coolestC: 30,
  hottestC: 95
};

/** @type {(share: number) => string} */
const heatColour = share => `hsl(${48 - 48 * share} 90% ${95 - 65 * share}%)`;

/**
 * @param {HTMLElement} section
 * @param {string} name
 * @param {HallSummary} hall
 * @param {number} merged
 * @param {(rack: number) => string} nameOf
 * @return {{line: number, label: string, cell: HTMLElement}[]}
 */
function addHallCells(section, name, hall, merged, nameOf) {
  const cells =
      hall.rack_ranges
          .flatMap(([first, count]) => Array.from({length: Math.ceil(count / merged)}, (_, i) => first + i * merged))
          .map(rack => ({line: Math.floor(rack / merged), label: nameOf(rack), cell: element('div')}));
  section.append(element(
      'figure', element('figcaption', `${name}: ${plural(hall.racks, 'rack')}`),
      element(cells.length > 128 ? 'div.hall.dense' : 'div.hall', ...cells.map(({cell}) => cell))));
  return cells;
}

/** @type {[label: string, key: 'highs'|'lines'|'lows'][]} */
const HALL_STATISTICS = [['Peak', 'highs'], ['Mean', 'lines'], ['Lowest', 'lows']];

/**
 * @param {string} label
 * @param {string[]} options
 * @return {HTMLSelectElement}
 */
function hallChoice(label, options) {
  const choice = document.createElement('select');
  choice.append(...options.map(option => new Option(option)));
  choice.ariaLabel = label;
  return choice;
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addHalls(page, {summary, has_extremes: hasExtremes, series: {rack_gpu_temperature: heat, rack_power: power}}) {
  if (!summary.halls || !heat.lines.length) return;
  const slider = document.createElement('input'), clock = element('span.readout'), scale = element('p.note');
  const choice = hallChoice('What the colour shows', ['Hottest GPU', 'Rack power']),
        statistic = hallChoice('Which value of that time', HALL_STATISTICS.map(([label]) => label));
  const hottest = heat.highs ?? heat.lines;
  const peaks = hottest[0].map((_, bin) => hottest.reduce((most, line) => Math.max(most, line[bin] ?? 0), 0));
  const mostPower =
      (power.highs ?? power.lines).flat().reduce((/** @type {number} */ most, watts) => Math.max(most, watts ?? 0), 1);
  Object.assign(slider, {type: 'range', max: peaks.length - 1, ariaLabel: 'Time'});
  slider.value = String(peaks.indexOf(Math.max(...peaks)));
  const section = addSection(page, 'Halls', element('div.controls', choice, statistic, slider, clock), scale);
  const cells =
      Object.entries(summary.halls)
          .filter(([, hall]) => hall.racks)
          .flatMap(([name, hall]) => addHallCells(section, name, hall, heat.merged, rack => rackName(summary, rack)));
  const paint = () => {
    const bin = Number(slider.value), byPower = choice.selectedIndex === 1;
    const [, key] = HALL_STATISTICS[statistic.selectedIndex];
    clock.textContent =
        `${formatClock(bin * heat.step_s)} to ${formatClock(Math.min(summary.duration_s, (bin + 1) * heat.step_s))}`;
    scale.textContent =
        (hasExtremes ? '' : 'These results hold only samples, and a brief peak can fall between them. ') +
        `The palest is ${byPower ? '0 W' : formatCelsius(HEAT_SCALE.coolestC)}, and the darkest ` +
        `${byPower ? formatPower(mostPower) : formatCelsius(HEAT_SCALE.hottestC)}.` +
        (heat.merged > 1 ? ` Each cell stands for ${heat.merged} racks.` : '');
    for (const {line, label, cell} of cells) {
      const [celsius, watts] = [heat, power].map(series => (series[key] ?? series.lines)[line][bin] ?? 0);
      const share = Math.max(
          0,
          Math.min(
              1,
              byPower ? watts / mostPower :
                        (celsius - HEAT_SCALE.coolestC) / (HEAT_SCALE.hottestC - HEAT_SCALE.coolestC)));
      Object.assign(cell.style, {background: heatColour(share), color: share > 0.75 ? '#fff' : '#000'});
      cell.title = `${label}: ${describeBand(bandOver(bandOf(heat, line, label), bin, bin + 1), formatCelsius)}; ` +
          describeBand(bandOver(bandOf(power, line, label), bin, bin + 1), formatPower);
      cell.textContent = `${label}\n${formatCelsius(celsius)}\n${formatPower(watts)}`;
    }
  };
  slider.oninput = choice.onchange = statistic.onchange = paint;
  paint();
}
