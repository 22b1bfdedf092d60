// Joining a class. The browser remembers the trainee's own link, in case they come back by this one.

function startJoinPage() {
  const {team} = pageData(), key = `rackcast ${location.pathname}`;
  const known = JSON.parse(localStorage.getItem(key) ?? 'null');
  if (team) setText('heading', `Go on call with ${team}`);
  if (known) {
    byId('again').hidden = false;
    Object.assign(byId('again-link'), {textContent: `Carry on as ${known.name}`, href: linkTo(known.path)});
  }
  byId('join').addEventListener('submit', async event => {
    event.preventDefault();
    try {
      const name = byId('name').value, {path} = await ask('join', {name});
      localStorage.setItem(key, JSON.stringify({name, path}));
      location.replace(linkTo(path));
    } catch (error) {
      notify(/** @type {Error} */ (error).message);
    }
  });
}
