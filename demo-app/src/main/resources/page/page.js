import { element, lastMoment, seconds, successor, timeline } from './timeline.js';

const OFFLINE = 'The demo does not answer. Start it again, and open the address it prints.';
const byId = id => document.getElementById(id);
const drawn = new WeakMap();

/** Redraws only what has changed, so that clicks, selections and tooltips survive the polling. */
function draw(target, data, children) {
  const json = JSON.stringify(data);
  if (drawn.get(target) !== json) {
    drawn.set(target, json);
    target.replaceChildren(...children(data));
  }
}

function notify(text) {
  Object.assign(byId('notice'), { textContent: text, hidden: !text });
}

async function act(path, parameters) {
  try {
    const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, { method: 'POST' });
    notify(response.ok ? '' : await response.text());
  } catch {
    notify(OFFLINE);
  }
}

function headline({ verdict, orders, plan }, running) {
  if (verdict === 'OVERSOLD') return ['oversold', `Oversold by ${orders - plan.units}`];
  if (running) return ['running', 'Selling…'];
  return [verdict.toLowerCase(), { EXACT: 'Exact', MISCOUNTED: 'Stock miscounted', UNDERSOLD: 'Undersold' }[verdict]];
}

function takeover(rush) {
  if (!rush.kill) return '';
  const next = successor(rush);
  return `${rush.kill.seller} was killed holding the lock. ` +
    (next ? `${next.seller} took over ${seconds(next.entered - rush.kill.at)} later.` : 'Its lease is running out…');
}

function result(rush) {
  if (!rush) return [element('p', 'soft', 'No rush yet.')];
  const { orders, unitsLeft, mostAtOnce, plan } = rush.outcome;
  const [look, text] = headline(rush.outcome, rush.running);
  return [
    element('p', `verdict ${look}`, text),
    element('p', 'figures soft',
      `${orders} orders for ${plan.units} units · stock says ${unitsLeft} left · ${mostAtOnce} in the checkout at once`),
    timeline(rush),
    element('p', 'takeover', takeover(rush)),
  ];
}

function sellerRow({ name, state, address, pid }) {
  const restart = element('button', 'restart', 'Restart');
  restart.onclick = () => act('/restart', { seller: name });
  return element('li', '',
    element('b', '', name),
    element('span', `state ${state.toLowerCase()}`, state.toLowerCase()),
    element('span', 'soft', address ?? ''),
    state === 'DOWN' ? restart : element('span', 'soft', pid ? `pid ${pid}` : ''));
}

function reportRow({ at, seller, orders }) {
  return element('li', '',
    element('span', 'soft', new Date(at).toLocaleTimeString()),
    element('b', '', seller),
    element('span', 'soft', `${orders} orders in all`));
}

function show({ sellers, rushes, reports }) {
  for (const [side, rush] of Object.entries(rushes)) {
    draw(byId(side).querySelector('.result'), rush && { ...rush, now: lastMoment(rush) }, result);
  }
  draw(byId('sellers'), sellers, rows => rows.map(sellerRow));
  draw(byId('reports'), reports.slice(0, Math.max(3, sellers.length)), rows => rows.map(reportRow));
  byId('rush-off').disabled = byId('rush-on').disabled = Boolean(rushes.off?.running || rushes.on?.running);
  byId('kill').disabled = Boolean(rushes.off?.running || (rushes.on?.running && rushes.on.kill));
}

async function poll() {
  const state = await fetch('/state').then(response => response.json()).catch(() => null);
  setTimeout(poll, state?.rushes.off?.running || state?.rushes.on?.running ? 100 : 300);
  if (!state) return notify(OFFLINE);
  if (byId('notice').textContent === OFFLINE) notify('');
  show(state);
}

for (const [id, path] of [['rush-off', '/rush/off'], ['rush-on', '/rush/on'], ['kill', '/kill']]) {
  byId(id).onclick = () => byId('plan').reportValidity() && act(path, new FormData(byId('plan')));
}
poll();
