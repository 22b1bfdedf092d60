// The event log, or as much of it as a page can hold.

const MOST_PRINTED_EVENTS = 30;

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addEvents(page, {events, event_count: count}) {
  if (!count) return;
  const headings = ['Time', 'Event', 'Subject', 'Detail'];
  const rows = events.map(
      ({time_s: seconds, event, subject, detail}) => [formatClock(seconds), event.replace('_', ' '), subject, detail]);
  const section = addSection(
      page, 'Events', element('div.scroll.on-screen', table(headings, rows)),
      element('div.on-paper', table(headings, rows.slice(0, MOST_PRINTED_EVENTS))));
  for (const [where, shown] of /** @type {const} */ ([['on-screen', rows.length], ['on-paper', MOST_PRINTED_EVENTS]]))
    if (shown < count)
      section.append(element(
          `p.note.${where}`, `${digits(shown)} of ${plural(count, 'event')} are shown; events.csv has them all.`));
}
