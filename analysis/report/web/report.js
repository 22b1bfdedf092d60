// Puts the sections on the page: the answer first, then its causes, then what it rests on.

{
  /** @type {ReportData} */
  const data = JSON.parse(document.getElementById('data')?.textContent ?? '');
  const page = /** @type {HTMLElement} */ (document.getElementById('report'));
  for (const add
           of [addOverview, addServing, addBringup, addSpread, addWaterfall, addFailures, addSchedule, addCauses,
               addSpeeds, addFacility, addTimeline, addHalls, addSwings, addRacks, addFabric, addEvents, addBasis])
    add(page, data);
}
