// The floor, from racks down to one GPU, and the fabric by plane. A cell says in words and signs all that its colour
// does.

const CELL_SIGNS = {
  ok: '',
  warn: '▲ ',
  down: '✖ ',
  out: '■ '
};
const COOLEST_C = 35, HOTTEST_C = 90;

/**
 * Shades of blue for ordinary readings, and then through red to pale yellow. It also reads in grey.
 * @param {HTMLElement} node
 * @param {number} share
 */
function shade(node, share) {
  const level = Math.max(0, Math.min(1, share)), lightness = 22 + 62 * level * level;
  node.style.background = `hsl(${210 + 200 * level ** 4}, ${40 + 50 * level ** 4}%, ${lightness}%)`;
  node.style.color = lightness > 54 ? '#000' : '#fff';
}

/**
 * @param {string} name
 * @return {string} its last step
 */
function shortName(name) {
  return name.slice(name.lastIndexOf('/') + 1);
}

/**
 * @param {ClassCell} cell
 * @param {string} colour
 * @return {string}
 */
function cellValue({state, note, c, w}, colour) {
  if (colour === 'Health' || c === undefined) return note || (state === 'ok' ? 'ok' : state);
  if (colour === 'Power') return typeof w === 'number' ? formatPower(w) : 'off';
  return c === null ? 'off' : `${c} °C`;
}

/**
 * @param {ClassCell} cell
 * @param {string} colour
 * @param {boolean} opens whether it leads down to its part, or else only gives its name to the console
 * @param {(Node|string)[]} content
 * @return {HTMLElement}
 */
function cellButton(cell, colour, opens, content) {
  const node = element(`button.cell.${cell.state}`, ...content);
  const reading = colour === 'Power' ? cell.w : cell.c;
  node.dataset[opens ? 'open' : 'name'] = cell.name;
  node.title = [
    cell.name, cell.c === undefined || colour === 'Health' ? '' : cellValue(cell, colour), cell.note || 'ok'
  ].filter(Boolean).join(', ');
  node.setAttribute('aria-label', node.title);
  if (colour === 'Health' || reading === undefined)
    node.classList.add('filled');
  else if (reading === null)
    node.classList.add('blank');
  else
    shade(node, colour === 'Power' ? reading / (cell.most_w ?? 1) : (reading - COOLEST_C) / (HOTTEST_C - COOLEST_C));
  return node;
}

/**
 * @param {ClassCell[]} cells
 * @param {string} size "roomy", "plain", "brief", "dense" or "tiny". A brief cell that is well shows one reading.
 * @param {string} colour
 * @param {boolean} opens
 * @return {HTMLElement}
 */
function cellGrid(cells, size, colour = 'Health', opens = false) {
  /** @type {(cell: ClassCell) => (Node|string)[]} */
  const content = cell => {
    const sign = CELL_SIGNS[cell.state], name = shortName(cell.name), value = cellValue(cell, colour);
    if (size === 'tiny') return [sign.trim() + (name.match(/\d+/g)?.slice(-2).join('-') ?? name)];
    if (size === 'brief' && cell.state === 'ok') return [element('small', name), element('span', value.split(',')[0])];
    const aside = size === 'roomy' && value !== cell.note && cell.note ? [element('small', cell.note)] : [];
    return [element('small', sign + name), element(opens ? 'b' : 'span', value), ...aside];
  };
  return element(`div.cells.${size}`, ...cells.map(cell => cellButton(cell, colour, opens, content(cell))));
}

/**
 * @param {string} title
 * @param {Parameters<typeof cellGrid>} grid
 * @return {HTMLElement}
 */
function cellGroup(title, ...grid) {
  return element('div', element('h3', title), cellGrid(...grid));
}

/**
 * @param {NonNullable<ClassState['planes']>} planes
 * @param {ClassCell[]} optics
 * @return {HTMLElement[]}
 */
function fabricMap(planes, optics) {
  const cards = planes.map(
      ({name, state, note, tiers}) => element(
          'div', element('h3', `${CELL_SIGNS[state]}${name}: ${note}`),
          ...tiers.map(tier => element('div.tier', element('small.faint', tier.name), cellGrid(tier.cells, 'tiny')))));
  return [
    ...(optics.length ? [cellGroup('NVLink optics between racks', optics, 'dense', 'Health', true)] : []),
    element('div.planes', ...cards)
  ];
}

/**
 * @param {NonNullable<ClassState['trays']>} trays
 * @param {string} colour
 * @return {HTMLElement}
 */
function rackMap(trays, colour) {
  /** @type {(gpu: ClassGpu) => string} */
  const brief = gpu =>
      colour === 'Health' ? (gpu.state === 'ok' ? 'ok' : '') : String((colour === 'Power' ? gpu.w : gpu.c) ?? '');
  const cards = trays.map(tray => {
    const head = element(
        `button.is-${tray.state}`,
        `${CELL_SIGNS[tray.state]}${shortName(tray.name)}${tray.note ? `: ${tray.note}` : ''}`);
    head.dataset.open = tray.name;
    return element(
        'div.tray', head,
        element(
            'div.cells',
            ...tray.gpus.map(gpu => cellButton(gpu, colour, true, [CELL_SIGNS[gpu.state].trim() + brief(gpu)]))));
  });
  const unit = {Temperature: ', in °C', Power: ', in W'}[colour] ?? '';
  return element('div', element('h3', `Compute trays and their GPUs${unit}`), element('div.cells.trays', ...cards));
}

/**
 * @param {ClassGpu[]} gpus
 * @return {HTMLElement}
 */
function gpuTable(gpus) {
  /** @type {(value: number|null|undefined, unit: string) => string} */
  const shown = (value, unit) => typeof value === 'number' ? `${value}${unit}` : '–';
  return element(
      'div', element('h3', 'Readings'),
      table(
          ['GPU', 'Temp', 'Power', 'Limit', 'Clock', 'Util', 'Rank', 'Last Xid'],
          gpus.map(
              gpu =>
                  [shortName(gpu.name), shown(gpu.c, ' °C'), shown(gpu.w, ' W'), shown(gpu.limit_w, ' W'),
                   shown(gpu.mhz, ' MHz'), shown(gpu.utilisation, '%'), shown(gpu.rank, ''),
                   shown(gpu.xid || null, '')])));
}

/**
 * @param {ClassState} state
 * @param {string} colour
 * @return {HTMLElement[]}
 */
function mapOf({racks, plant = [], trays = [], switches = [], planes, optics = [], trail}, colour) {
  if (planes) return fabricMap(planes, optics);
  if (racks) {
    const many = racks.length > 15;
    const groups = [
      cellGroup('Racks', racks, many ? 'dense' : 'roomy', colour, true),
      cellGroup('Power and cooling', plant, many ? 'brief' : 'plain')
    ];
    return many ? groups.reverse() : groups;
  }
  const nvswitches = switches.length ? [cellGroup('NVLink switches', switches, 'plain')] : [];
  if (trail.length < 2) return [rackMap(trays, colour), ...nvswitches];
  const [{gpus, note}] = trays, heading = cellGroup(note ? `The tray: ${note}` : 'GPUs', gpus, 'roomy', colour, true);
  return gpus[0].links.length ? [heading, gpuTable(gpus), cellGroup('Links', gpus[0].links, 'plain')] :
                                [heading, gpuTable(gpus), ...nvswitches];
}

/**
 * Power is in watts if all the cells can draw the same, and otherwise a share of what each can.
 * @param {ClassState} state
 * @param {string} colour
 * @return {(Node|string)[]}
 */
function colourScale({racks, trays = [], planes}, colour) {
  if (planes || colour === 'Health') return [];
  const limits = [...new Set((racks ?? trays.flatMap(tray => tray.gpus)).map(cell => cell.most_w ?? 0))];
  const swatches = [0, 0.2, 0.4, 0.6, 0.8, 1].map(share => {
    const power = limits.length === 1 ? formatPower(share * limits[0]) : `${Math.round(100 * share)}%`;
    const swatch = element(
        'span.swatch', colour === 'Power' ? power : `${Math.round(COOLEST_C + share * (HOTTEST_C - COOLEST_C))} °C`);
    shade(swatch, share);
    return swatch;
  });
  return [element('span', ...swatches), ' '];
}

/**
 * Arrow keys go to the nearest button that way.
 * @param {KeyboardEvent} event
 */
function moveInMap(event) {
  const way = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
  if (!way || !(event.target instanceof HTMLElement)) return;
  const from = event.target.getBoundingClientRect();
  let best = event.target, least = Infinity;
  for (const button of byId('map').querySelectorAll('button')) {
    const {left, top} = button.getBoundingClientRect(), dx = left - from.left, dy = top - from.top;
    const ahead = dx * way[0] + dy * way[1], distance = ahead + 4 * Math.abs(dx * way[1] + dy * way[0]);
    if (ahead > 4 && distance < least) [best, least] = [button, distance];
  }
  event.preventDefault();
  best.focus();
}

/**
 * The map is one stop for the Tab key. On the way up, the focus goes to the part that was left.
 * @param {ClassState} state
 * @param {ClassView} view
 */
function drawMap(state, view) {
  const map = byId('map'), buttons = () => [...map.querySelectorAll('button')];
  const focused = buttons().findIndex(button => button === document.activeElement);
  const fresh = element('div', ...mapOf(state, view.colour));
  const offered = [...fresh.querySelectorAll('button')], moved = map.dataset.shown !== state.part;
  const before = map.dataset.trail?.split(' ') ?? [];
  const left = offered.findIndex(button => before.includes(button.dataset.open ?? ''));
  const stop = Math.max(0, moved ? left : Math.min(focused, offered.length - 1));
  offered.forEach((button, index) => button.tabIndex = index === stop ? 0 : -1);
  patch(map, [...fresh.childNodes]);
  if (focused >= 0 && (moved || !map.contains(document.activeElement))) buttons()[stop]?.focus();
  map.dataset.shown = state.part;
  map.dataset.trail = state.trail.join(' ');
  patch(byId('trail'), (state.planes ? [] : ['', ...state.trail]).map(name => {
    const button = element('button', name ? shortName(name) : 'Site');
    button.dataset.open = name;
    return button;
  }));
  byId('colours').hidden = Boolean(state.planes);
  patch(
      byId('key'),
      [element(
          'span', ...colourScale(state, view.colour),
          '▲\u00a0to check  ✖\u00a0down  ■\u00a0out of service. Arrows move, Enter opens, Esc goes back.')]);
}
