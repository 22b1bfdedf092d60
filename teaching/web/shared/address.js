// An instructor's page may be on the projector, so its token leaves the address bar. The tab keeps it for a reload.

const PAGE_ADDRESS = location.href;

if (/\/instructor\/[0-9a-f]{32}\/[a-z]*$/.test(location.pathname)) {
  sessionStorage.setItem('rackcast-page', PAGE_ADDRESS);
  history.replaceState(null, '', '../');
}
