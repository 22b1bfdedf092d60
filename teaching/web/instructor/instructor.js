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
  pause_storm: ['rack*/tray[0-15]/gpu*/port*', '"bandwidth": "20%"'],
  ecn_off: ['plane*/leaf*'],
  ecn_early: ['plane*/leaf*'],
  pfc_off: ['plane*/leaf*'],
  incast: ['plane*/leaf*'],
  firmware_mismatch: ['rack*/tray[0-15]'],
  power_order: ['rack*'],
  hang: ['rack*/tray[0-15]/gpu*', '"every": "8 min"'],
  storage_slow: ['storage', '"bandwidth": "10%"'],
  curtailment: ['utility', '"to": "50%", "for": "30 min"'],
  voltage_sag: ['utility', '"to": "60%", "for": "200 ms"'],
  facility_water_loss: ['cdu*'],
  valve_stuck: ['rack*', '"flow": "25%"'],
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
 * @param {number} round
 * @param {number} world
 * @param {boolean} over
 * @return {HTMLElement}
 */
function playLinks(round, world, over) {
  const query = `world=${world}&round=${round}`;
  return element('span', anchor('Replay', `replay?${query}`), over ? anchor('Debrief', `debrief?${query}`) : '');
}

/**
 * @param {number} round
 * @return {HTMLElement[]}
 */
function handoutLinks(round) {
  const path = `debriefs?round=${round}`;
  return [
    anchor('All debriefs', path), Object.assign(anchor('Save them', path), {download: `debriefs-round-${round}.html`})
  ];
}

/**
 * @param {ClassWorld} world
 * @param {number} index
 * @param {number} round
 * @return {HTMLElement}
 */
function worldRow(world, index, round) {
  const {name, team, members, now_s, commands, hints, found, faults, diagnoses, recovered, last, score} = world;
  const over = typeof score === 'number';
  const verdict = found && found === faults ? '✓ right' :
      found                                 ? `▲ ${found} of ${faults}` :
                                      diagnoses ? '✖ not right' :
                                      over      ? 'none' :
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
      element('td', playLinks(round, index + 1, over)));
}

/**
 * @param {ClassWorld} world
 * @return {HTMLElement[]}
 */
function worldLinks({name, team, members, metrics}) {
  return [
    ...(team ? [element(
                   'p', `To join ${name}: `, element('code.spoiler', linkTo(team)),
                   element('span.veil.faint', 'tick the box above to show the link'))] :
               []),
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
  patch(byId('handout'), finished ? handoutLinks(round) : []);
  patch(byId('worlds'), worlds.map((world, index) => worldRow(world, index, round)));
  patch(
      byId('injected'),
      worlds.flatMap(
          ({name, injected = []}) => injected.map(
              ({part, cause, at_s}) =>
                  element('p', `${name}, at ${formatClock(at_s)}: `, element('b', `${part}, ${cause}`)))));
  const stalled = worlds.filter(world => world.trouble);
  setText(
      'trouble',
      stalled.length ?
          `The clock stands still in ${plural(stalled.length, 'world')}: ${stalled[0].trouble?.split('\n')[0]}` :
          '');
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

/**
 * @param {ClassResult[]} results
 */
function drawResults(results) {
  byId('rounds').hidden = !results.length;
  patch(
      byId('results'),
      [table(
          ['Round', 'Who', 'Score', '', ''],
          results.map(
              ({round, world, name, score}, index) =>
                  [String(round), name, String(score), playLinks(round, world, true),
                   element('span', ...(results[index - 1]?.round === round ? [] : handoutLinks(round)))]))]);
}

function suggestFault() {
  [byId('target').value, byId('extra').value = ''] = USUAL_FAULTS[byId('kind').value] ?? USUAL_FAULTS.down;
}

// A form that kept what was chosen would show it to the room.
function forgetChoices() {
  [byId('drill').value, byId('seed').value, byId('kind').value] = ['surprise', '', 'down'];
  suggestFault();
}

function fillForms() {
  const {drills, kinds} = pageData();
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
}

/**
 * @param {boolean} playing whether anybody still is
 */
async function changeDrill(playing) {
  const choice = {drill: byId('drill').value, seed: byId('seed').value ? Number(byId('seed').value) : undefined};
  forgetChoices();
  if (playing && !confirm('Some are still playing. End and score their drills? Everybody then gets their debrief.'))
    return;
  notify(playing ? 'Ending and scoring the worlds…' : 'Loading the drill…');
  byId('change').disabled = true;
  if (byId('spoilers').checked) byId('spoilers').click();  // or the room would see the next cause
  await ask('choose', choice).finally(() => byId('change').disabled = false);
}

function startInstructorPage() {
  const {join} = pageData();
  /** @type {ClassWorld[]} */
  let known = [];
  let playing = false, round = 0;
  const refresh = poll(async () => {
    /** @type {InstructorState} */
    const state = await ask('state');
    if (state.round !== round) {
      drawResults(await ask('results'));
      [round, known] = [state.round, []];
    }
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
  offerThemes();
  byId('export').setAttribute('href', new URL('scores.csv', PAGE_ADDRESS).href);
  setText('join-link', linkTo(join));
  fillForms();
  byId('spoilers')
      .addEventListener('change', () => document.body.classList.toggle('revealed', byId('spoilers').checked));
  byId('copy').hidden = !navigator.clipboard;
  on('copy', 'click', () => navigator.clipboard.writeText(linkTo(join)).then(() => 'The link is copied.'));
  on('run', 'click',
     () => ask('control', {running: byId('run').value === 'true'})
               .then(
                   ({saved}) =>
                       saved ? '' : 'The class is paused, but the disk is full: a restarted server would let it run.'));
  on('speed', 'change', () => ask('control', {speed: Number(byId('speed').value)}));
  on('door', 'change', () => ask('control', {door_closed: byId('door').checked}));
  on('release', 'click',
     async () => confirm('Give out the debriefs? They show the cause, and cannot be taken back.') ?
         ask('control', {debriefs_out: true}) :
         '');
  on('end', 'click', async () => {
    if (!confirm('End and score every world now, and give out the debriefs?')) return;
    notify('Ending and scoring the worlds…');
    await ask('end', {});
  });
  on('team', 'submit', () => ask('team', {name: byId('team-name').value}).then(() => byId('team-name').value = ''));
  on('inject', 'submit', async () => {
    const {worlds} = await ask('inject', readInjection());
    forgetChoices();
    return `The fault strikes in ${plural(worlds, 'world')}.`;
  });
  on('choose', 'submit', () => changeDrill(playing));
}
