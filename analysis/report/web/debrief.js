// The debrief of a drill: the score, the truth, and how the trainee did beside the model answer.

/**
 * @param {DrillDebrief} drill
 * @return {HTMLElement[]}
 */
function debriefTruth(drill) {
  return drill.faults.map(
      fault => element(
          fault.false_lead ? 'div.truth.lead' : 'div.truth',
          element('h3', `${fault.false_lead ? 'A false lead: ' : ''}${fault.part}, ${fault.cause}`),
          element('p', `From ${formatClock(fault.at_s)}. ${fault.explanation}`),
          fault.false_lead ? '' :
                             element(
                                 'p.note', 'Your diagnosis: ',
                                 fault.diagnosis ? element('code', fault.diagnosis) : 'none that named this part')));
}

/**
 * @param {DrillDebrief} drill
 * @return {HTMLElement}
 */
function debriefLosses(drill) {
  /** @type {[string, number, string][]} */
  const plays = [
    ['You', drill.lost_gpu_s, 'bad'], ['The model answer', drill.model.lost_gpu_s, 'good'],
    ['Doing nothing', drill.nothing.lost_gpu_s, 'whole']
  ];
  const most = Math.max(1, ...plays.map(([, lost]) => lost));
  return element(
      'div.losses',
      table(
          ['Play', 'GPU-hours', ''],
          plays.map(([name, lost, tone]) => [name, digits(lost / 3600), bar(Math.max(0, lost) / most, tone)])));
}

/**
 * @param {HTMLElement} page
 * @param {DrillSummary} summary
 */
function addDebrief(page, {name, seed, rackcast, drill, assumptions, transcript, trainee}) {
  /** @type {(seconds: number|null) => string} */
  const span = seconds => seconds === null ? 'never' : formatTime(seconds);
  page.classList.add('debrief');
  page.append(
      element('h1', `Debrief: ${drill.topic || name}`),
      element(
          'p.note',
          `${trainee ? `On call: ${trainee}. ` : ''}${name}. Level: ${drill.level}. Seed ${seed}, rackcast ${
              rackcast}.`),
      element('p.score', element('b', String(drill.score)), 'of 100'), figureRow([
        [span(drill.detect_s), `to detect, from the page at ${formatClock(drill.paged_s)}`],
        [span(drill.diagnose_s), `to diagnose; the model answer takes ${span(drill.model.diagnose_s)}`],
        [span(drill.recover_s), `to recover; the model answer takes ${span(drill.model.recover_s)}`]
      ]));
  addSection(page, 'What was wrong', ...debriefTruth(drill), drill.lesson ? element('p', drill.lesson) : '');
  const marks = drill.marks.map(
      ({item, points, most, reason}) =>
          [most ? item : element('b.failed', item), most ? `${points} of ${most}` : String(points),
           most ? bar(points / most, 'good') : '', reason]);
  addSection(page, 'The score', element('div.marks', table(['For', 'Points', '', 'Why'], marks)));
  addSection(page, 'Work lost', element('p.note', 'Against a run without the faults.'), debriefLosses(drill));
  const moments = drill.timeline.map(
      ({at_s, who, text, times}) =>
          [formatClock(at_s),
           who === 'you' ? element('b', element('code', `$ ${text}`)) :
                           text + (times > 1 ? ` (and ${times - 1} more like it)` : '')]);
  addSection(page, 'Timeline', element('div.moments', table(['Time', 'What happened'], moments)));
  addSection(
      page, 'The model answer', element('pre', drill.solution.join('\n')),
      element('details', element('summary', 'Your transcript'), element('pre', transcript)),
      element(
          'details', element('summary', plural(assumptions.length, 'assumed figure')),
          table(
              ['Key', 'Value', 'Basis'],
              assumptions.map(({key, value, source}) => [element('code', key), String(value), source]))));
}

function showSavedDebrief() {
  const page = document.getElementById('report');
  if (page) addDebrief(page, JSON.parse(document.getElementById('data')?.textContent ?? ''));
}
