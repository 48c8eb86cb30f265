// What the Go side may call in any page.

window.all = (selector, within = document) => [...within.querySelectorAll(selector)].filter(e => e.checkVisibility());
window.count = selector => all(selector).length;
window.one = (selector, text = '') => all(selector).find(e => e.textContent.includes(text));
window.texts = (selector, within) => all(selector, within).map(e => e.textContent).join('\n');
window.cell = index => document.querySelectorAll('.jp-Notebook .jp-Cell')[index];
window.output = index => all('.jp-OutputArea-output', cell(index)).map(e => e.innerText).join('\n');
window.isRunning = index => cell(index).querySelector('.jp-InputPrompt').textContent.includes('*');

// The debugger's tree, a variable to a line, and its call stack.
window.variables = () => '\n' + all('.jp-DebuggerVariables-name').map(e => `${e.textContent}: ${e.nextSibling.textContent}\n`).join('');
window.variable = name => all('.jp-DebuggerVariables-name').findLast(e => e.textContent === name);
window.stack = () => all('.jp-DebuggerCallstackFrame').map(e => `${e.firstChild.textContent} ${e.lastChild.textContent}`).join(', ');

// The middle of an element that is at rest and that a click would reach, or else null.
window.reach = async element => {
  if (!element || element.closest('[disabled], [aria-disabled=true], .lm-mod-disabled')) return null;
  element.scrollIntoView({ block: 'nearest' });
  const middle = () => {
    const box = element.getBoundingClientRect();
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  };
  const before = middle();
  await painted();
  const { x, y } = middle();
  return x === before.x && y === before.y && element.contains(document.elementFromPoint(x, y)) ? { x, y } : null;
};

window.painted = () => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
