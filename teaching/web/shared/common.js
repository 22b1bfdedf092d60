// What the classroom's pages share: talking to the server, and redrawing without losing the keyboard's place.

const POLL_MS = 1000;

/**
 * @param {string} id
 * @return {HTMLInputElement} which stands for any element here
 */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @return {any} */
function pageData() {
  return JSON.parse(byId('data').textContent ?? '{}');
}

/**
 * @param {string} path from the server's root
 * @return {string}
 */
function linkTo(path) {
  return new URL(`../../${path}`, PAGE_ADDRESS).href;
}

/**
 * @param {string} text
 * @param {string} href
 * @return {HTMLElement}
 */
function anchor(text, href) {
  return Object.assign(element('a', text), {href: new URL(href, PAGE_ADDRESS).href, target: '_blank', rel: 'noopener'});
}

/**
 * A GET, or with a body a POST. It throws the server's own words.
 * @param {string} path
 * @param {object=} body
 * @return {Promise<any>}
 */
async function ask(path, body) {
  const options =
      body ? {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(body)} : {};
  const reply = await fetch(new URL(path, PAGE_ADDRESS), options).catch(() => {
    throw new Error(
        'The server does not answer. All that it has answered is saved; this page will carry on by itself.');
  });
  if (!reply.ok) throw new Error((await reply.text()).trim());
  return reply.json();
}

/**
 * @param {string} text
 */
function notify(text) {
  setText('notice', text);
}

/**
 * It leaves the same text alone, so that a screen reader does not say it again.
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Calls `refresh` now and then every second, one call at a time.
 * @param {() => Promise<void>} refresh
 * @return {() => void} asks for a call at once
 */
function poll(refresh) {
  let timer = 0, busy = false, wanted = false, failed = false;
  async function run() {
    wanted = busy;
    if (busy) return;
    busy = true;
    clearTimeout(timer);
    try {
      await refresh();
      if (failed) notify('');
      failed = false;
    } catch (error) {
      failed = true;
      notify(/** @type {Error} */ (error).message);
    }
    busy = false;
    timer = setTimeout(run, wanted ? 0 : POLL_MS);
  }
  run();
  return run;
}

/**
 * Makes `old` like `fresh`, keeping the nodes that it can, and so the focus and a click that is under way.
 * @param {Node} old
 * @param {Node[]} fresh its new children
 */
function patch(old, fresh) {
  fresh.forEach((node, index) => {
    const kept = old.childNodes[index];
    if (!kept) {
      old.appendChild(node);
    } else if (kept instanceof Element && node instanceof Element && kept.tagName === node.tagName) {
      for (const name of kept.getAttributeNames())
        if (!node.hasAttribute(name)) kept.removeAttribute(name);
      for (const {name, value} of node.attributes)
        if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
      patch(kept, [...node.childNodes]);
    } else if (!kept.isEqualNode(node)) {
      kept.replaceWith(node);
    }
  });
  while (old.childNodes.length > fresh.length) old.lastChild?.remove();
}

/**
 * A dark page suits a laptop, and a light one a projector.
 * @param {() => void} changed
 */
function offerThemes(changed = () => {}) {
  const root = document.documentElement;
  root.classList.toggle('light', localStorage.getItem('rackcast-theme') === 'light');
  byId('theme').addEventListener('click', () => {
    localStorage.setItem('rackcast-theme', root.classList.toggle('light') ? 'light' : 'dark');
    changed();
  });
}
