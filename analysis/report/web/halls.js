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
 * @return {{line: number, label: string, cell: HTMLElement}[]}
 */
function addHallCells(section, name, hall, merged) {
  const cells =
      hall.rack_ranges
          .flatMap(([first, count]) => Array.from({length: Math.ceil(count / merged)}, (_, i) => first + i * merged))
          .map(rack => ({line: Math.floor(rack / merged), label: `rack${rack}`, cell: element('div')}));
  section.append(element(
      'figure', element('figcaption', `${name}: ${plural(hall.racks, 'rack')}`),
      element(cells.length > 128 ? 'div.hall.dense' : 'div.hall', ...cells.map(({cell}) => cell))));
  return cells;
}

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addHalls(page, {summary, series: {rack_gpu_temperature: heat, rack_power: power}}) {
  if (!summary.halls || !heat.lines.length) return;
  const slider = document.createElement('input'), clock = element('span.readout'),
        choice = document.createElement('select');
  const peaks = heat.lines[0].map((_, bin) => heat.lines.reduce((most, line) => Math.max(most, line[bin] ?? 0), 0));
  const mostPower = power.lines.flat().reduce((/** @type {number} */ most, watts) => Math.max(most, watts ?? 0), 1);
  Object.assign(slider, {type: 'range', max: peaks.length - 1, ariaLabel: 'Time'});
  slider.value = String(peaks.indexOf(Math.max(...peaks)));
  choice.append(new Option('Hottest GPU'), new Option('Rack power'));
  choice.ariaLabel = 'What the colour shows';
  const scale = element('p.note');
  const section = addSection(page, 'Halls', element('div.controls', choice, slider, clock), scale);
  const cells = Object.entries(summary.halls)
                    .filter(([, hall]) => hall.racks)
                    .flatMap(([name, hall]) => addHallCells(section, name, hall, heat.merged));
  const paint = () => {
    const bin = Number(slider.value), byPower = choice.selectedIndex === 1;
    clock.textContent =
        `${formatClock(bin * heat.step_s)} to ${formatClock(Math.min(summary.duration_s, (bin + 1) * heat.step_s))}`;
    scale.textContent = `The highest of the samples in that time; a brief peak can fall between them. The palest is ${
                            byPower ? '0 W' : formatCelsius(HEAT_SCALE.coolestC)}, and the darkest ` +
        `${byPower ? formatPower(mostPower) : formatCelsius(HEAT_SCALE.hottestC)}.` +
        (heat.merged > 1 ? ` Each cell stands for ${heat.merged} racks.` : '');
    for (const {line, label, cell} of cells) {
      const celsius = heat.lines[line][bin] ?? 0, watts = power.lines[line][bin] ?? 0;
      const share = Math.max(
          0,
          Math.min(
              1,
              byPower ? watts / mostPower :
                        (celsius - HEAT_SCALE.coolestC) / (HEAT_SCALE.hottestC - HEAT_SCALE.coolestC)));
      Object.assign(cell.style, {background: heatColour(share), color: share > 0.75 ? '#fff' : '#000'});
      cell.title = `${label}: ${formatCelsius(celsius)}, ${formatPower(watts)}`;
      cell.textContent = `${label}\n${formatCelsius(celsius)}\n${formatPower(watts)}`;
    }
  };
  slider.oninput = choice.onchange = paint;
  paint();
}
