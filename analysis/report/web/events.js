// The event log, or as much of it as a page can hold.

/**
 * @param {HTMLElement} page
 * @param {ReportData} data
 */
function addEvents(page, {events, event_count: count}) {
  if (!count) return;
  const rows = events.map(
      ({time_s: seconds, event, subject, detail}) => [formatClock(seconds), event.replace('_', ' '), subject, detail]);
  const section =
      addSection(page, 'Events', element('div.scroll', table(['Time', 'Event', 'Subject', 'Detail'], rows)));
  if (events.length < count)
    section.append(
        element('p.note', `${digits(events.length)} of ${plural(count, 'event')} are shown; events.csv has them all.`));
}
