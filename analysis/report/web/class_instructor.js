// The instructor's page. It may be on the projector, so whatever gives the answer away is hidden until asked for.

/**
 * For each kind of fault: where it usually strikes, and the keys that it needs.
 * @type {Record<string, string[]>}
 */
const USUAL_FAULTS = {
  down: ['rack*/tray[0-15]/gpu*'],
  gpu_slow: ['rack*/tray[0-15]/gpu*', '"speed": "70%"'],
  link_degraded: ['rack*/tray[0-15]/gpu*/port*', '"bandwidth": "25%"'],
  link_flap: ['rack*/tray[0-15]/gpu*/nvlink*', '"every": "10 min", "outage": "2 s"'],
  swapped_cable: ['rack*/tray[0-15]/gpu*/port*'],
  firmware_mismatch: ['rack*/tray[0-15]'],
  power_order: ['rack*'],
  hang: ['rack*/tray[0-15]/gpu*', '"every": "8 min"'],
  facility_water_loss: ['cdu*'],
  valve_stuck: ['cdu*', '"flow": "5%"'],
  plate_blocked: ['rack*/tray[0-15]/gpu*', '"flow": "25%"'],
  leak: ['rack*/tray[0-15]']
};

/**
 * @param {string} id of a select
 * @param {string[][]} options each a value and its text
 */
function setOptions(id, options) {
  patch(byId(id), options.map(([value, text]) => new Option(text, value)));
}

/**
 * @param {ClassWorld} world
 * @param {number} index
 * @return {HTMLElement}
 */
function worldRow(world, index) {
  const {name, team, members, now_s, commands, hints, found, faults, diagnoses, recovered, last, score} = world;
  const over = typeof score === 'number';
  const verdict = found && found === faults ? '✓ right' :
      found                                 ? `▲ ${found} of ${faults}` :
                                      diagnoses ? '✖ not right' :
                                                  'none yet';
  const cells = [
    team ? `${name}: ${members.map(member => member.name).join(', ') || 'nobody yet'}` : name,
    over                    ? 'handed over' :
        now_s === undefined ? '' :
                              formatClock(now_s),
    String(commands ?? ''), String(hints ?? ''), verdict, recovered ? '✓ at full speed' : '✖ impaired',
    over ? element('b', String(score)) : '–'
  ];
  return element(
      'tr', ...cells.map(cell => element('td', cell)), element('td.last', element('code.spoiler', last ?? '')),
      element(
          'td', anchor('Replay', `replay?world=${index + 1}`),
          over ? anchor('Debrief', `debrief?world=${index + 1}`) : ''));
}

/**
 * @param {ClassWorld} world
 * @return {HTMLElement[]}
 */
function worldLinks({name, team, members, metrics}) {
  return [
    ...(team ? [element('p', `To join ${name}: `, element('code', linkTo(team)))] : []),
    element(
        'p.spoiler.small', anchor(`Metrics of ${name}`, linkTo(`metrics?token=${metrics}`)),
        ...members.flatMap(member => [', ', anchor(`${member.name}'s own link`, linkTo(member.path))]))
  ];
}

/**
 * @param {InstructorState} state
 */
function drawLectern({round, speed, started, running, debriefs_out, door_closed, worlds, drill}) {
  const finished = worlds.filter(world => typeof world.score === 'number').length;
  setText('title', drill.title);
  setText(
      'who',
      `Round ${round}: ${
          running     ? 'running' :
              started ? 'paused' :
                        'not started'}. ${finished} of ${plural(worlds.length, 'world')} handed over.`);
  setText('briefing', drill.briefing);
  setText('run', running ? 'Pause' : started ? 'Go on' : 'Start');
  setText('release', debriefs_out ? 'Debriefs are out' : 'Give out debriefs');
  byId('run').value = String(!running);
  byId('end').disabled = !started || finished === worlds.length;
  byId('release').disabled = !started || debriefs_out;
  byId('door').checked = door_closed;
  byId('empty').hidden = worlds.length > 0;
  if (document.activeElement !== byId('speed')) byId('speed').value = String(speed);
  patch(byId('worlds'), worlds.map(worldRow));
  patch(byId('links'), worlds.flatMap(worldLinks));
  patch(
      byId('truth'),
      drill.faults.map(
          ({part, cause, false_lead}) =>
              element('p', element('b', `${false_lead ? 'False lead' : 'Cause'}: ${part}, ${cause}`))));
  setOptions('where', [['', 'Every world'], ...worlds.map(({name}, index) => [String(index + 1), name])]);
}

/** @return {{event: object, world?: number}} */
function readInjection() {
  const target = byId('target').value.trim(), world = Number(byId('where').value) || undefined;
  try {
    const extra = JSON.parse(`{${byId('extra').value}}`);
    return {
      world,
      event: {kind: byId('kind').value, target: /[*[]/.test(target) ? {pick: target, count: 1} : target, ...extra}
    };
  } catch {
    throw new Error('The details are not JSON. Write them like this: "speed": "70%"');
  }
}

function startInstructorPage() {
  const {drills, join, kinds} = pageData();
  /** @type {ClassWorld[]} */
  let known = [];
  let playing = false;
  const refresh = poll(async () => {
    /** @type {InstructorState} */
    const state = await ask('state');
    known = state.worlds = state.worlds.map((world, index) => ({...known[index], ...world}));
    playing = state.started && known.some(world => typeof world.score !== 'number');
    drawLectern(state);
  });
  /** @type {(id: string, type: string, act: () => Promise<string|void>) => void} */
  const on = (id, type, act) => byId(id).addEventListener(type, async event => {
    if (type === 'submit') event.preventDefault();
    const said = await act().catch(error => error.message);
    notify(typeof said === 'string' ? said : '');
    refresh();
  });
  const suggestFault = () => [byId('target').value, byId('extra').value = ''] =
      USUAL_FAULTS[byId('kind').value] ?? USUAL_FAULTS.down;
  offerThemes();
  byId('export').setAttribute('href', new URL('scores.csv', PAGE_ADDRESS).href);
  setText('join-link', linkTo(join));
  setOptions('speed', [
    ['0', 'Only commands move it'], ['1', 'Real time'],
    ...[2, 5, 10, 30, 60].map(speed => [String(speed), `${speed}× real time`])
  ]);
  setOptions('drill', [
    ['surprise', 'One that is not named'], ['first', 'The first drill again'],
    ...Object.entries(drills).map(([name, {level, topic}]) => [name, `${topic} (${level})`])
  ]);
  setOptions('kind', Object.entries(kinds).map(([kind, meaning]) => [kind, `${kind}: ${meaning}`]));
  suggestFault();
  byId('kind').addEventListener('change', suggestFault);
  byId('spoilers')
      .addEventListener('change', () => document.body.classList.toggle('revealed', byId('spoilers').checked));
  byId('copy').hidden = !navigator.clipboard;
  on('copy', 'click', () => navigator.clipboard.writeText(linkTo(join)).then(() => 'The link is copied.'));
  on('run', 'click', () => ask('control', {running: byId('run').value === 'true'}));
  on('speed', 'change', () => ask('control', {speed: Number(byId('speed').value)}));
  on('door', 'change', () => ask('control', {door_closed: byId('door').checked}));
  on('release', 'click', () => ask('control', {debriefs_out: true}));
  on('end', 'click', async () => confirm('End and score every world now?') ? ask('end', {}) : '');
  on('team', 'submit', () => ask('team', {name: byId('team-name').value}).then(() => byId('team-name').value = ''));
  on('inject', 'submit',
     async () => `The fault strikes in ${plural((await ask('inject', readInjection())).worlds, 'world')}.`);
  on('choose', 'submit', async () => {
    if (playing && !confirm('Some are still playing. End and score their drills?')) return;
    await ask(
        'choose', {drill: byId('drill').value, seed: byId('seed').value ? Number(byId('seed').value) : undefined});
    known = [];
  });
}
