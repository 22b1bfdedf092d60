// The console in the browser: the transcript, history and completion.

/**
 * @param {ClassMove[]} moves
 * @param {string[]} history of this world's commands, which it adds to
 */
function addToScreen(moves, history) {
  const screen = byId('screen');
  for (const {kind, at_s, line, output, who} of moves) {
    if (kind === 'command') {
      screen.append(
          element('b', `[${formatClock(at_s)}] $ ${line}`), element('span.faint', who ? `  # ${who}\n` : '\n'));
      if (history[history.length - 1] !== line) history.push(line);
    }
    screen.append(output);
  }
  if (moves.length) screen.scrollTo(0, moves.length === 1 && moves[0].kind === 'open' ? 0 : screen.scrollHeight);
}

/**
 * @param {string} text
 */
function sayInConsole(text) {
  byId('screen').append(element('span.faint', `${text}\n`));
  byId('screen').scrollTop = byId('screen').scrollHeight;
}

async function completeLine() {
  const input = byId('line'), line = input.value, typed = /[^ |]*$/.exec(line)?.[0] ?? '';
  /** @type {string[]} */
  const words = await ask(`complete?line=${encodeURIComponent(line)}`).catch(() => []);
  if (!words.length || input.value !== line) return;
  let shared = words[0];
  while (!words.every(word => word.startsWith(shared))) shared = shared.slice(0, -1);
  if (shared.length > typed.length || words.length === 1)
    input.value = line + shared.slice(typed.length) + (words.length === 1 && !/\d/.test(shared) ? ' ' : '');
  else
    sayInConsole(words.slice(0, 80).map(shortName).join(' ').replace(/(.{60,78}) /g, '$1\n'));
}

/**
 * Commands go out in the order in which they were typed. One that is refused comes back to the prompt.
 * @param {string[]} history
 * @param {(line: string) => Promise<void>} send
 */
function startConsole(history, send) {
  const input = byId('line');
  let back = 0, queue = Promise.resolve();
  byId('prompt').addEventListener('submit', event => {
    event.preventDefault();
    const line = input.value.trim();
    input.value = '';
    back = 0;
    if (line)
      queue = queue.then(() => send(line)).catch(error => {
        sayInConsole(error.message);
        input.value ||= line;
      });
  });
  input.addEventListener('keydown', event => {
    const step = {ArrowUp: 1, ArrowDown: -1}[event.key];
    if (step) {
      back = Math.max(0, Math.min(history.length, back + step));
      input.value = back ? history[history.length - back] : '';
    } else if (event.key === 'Tab' && !event.shiftKey && input.value) {  // on an empty line it leaves, as usual
      completeLine();
    } else {
      return;
    }
    event.preventDefault();
  });
  document.addEventListener('keydown', event => {
    if (event.key !== '/' || event.target === input) return;
    event.preventDefault();
    input.focus();
  });
}
