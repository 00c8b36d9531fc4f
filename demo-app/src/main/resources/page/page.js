import { count, story } from './story.js';
import { element, lastMoment, timeline } from './timeline.js';

const OFFLINE = 'The demo does not answer. Start it again, and open the address it prints.';
const byId = id => document.getElementById(id);
const drawn = new WeakMap();

/** The action that was last refused. Its notice stays for as long as it would be refused again. */
let refused = null;

/** Whether the fields have been given the numbers of a rush that was running when the page loaded. */
let planShown = false;

/** Redraws only what has changed, so that clicks, selections and tooltips survive the polling. */
function draw(target, data, children) {
  const json = JSON.stringify(data);
  if (drawn.get(target) !== json) {
    drawn.set(target, json);
    target.replaceChildren(...children(data));
  }
}

function notify(text) {
  draw(byId('notice'), text, () => [text]);
  byId('notice').hidden = !text;
}

/** Returns why the demo refuses the action, or nothing. A GET only asks. */
async function send({ path, parameters }, method) {
  const response = await fetch(`${path}?${new URLSearchParams(parameters())}`, { method });
  return response.ok ? '' : response.text();
}

async function act(action) {
  const reason = await send(action, 'POST').catch(() => OFFLINE);
  refused = reason ? action : null;
  notify(reason);
}

async function reviewNotice() {
  const asked = refused;
  const reason = asked ? await send(asked, 'GET').catch(() => OFFLINE) : '';
  if (refused !== asked) return;
  if (!reason) refused = null;
  notify(reason);
}

function headline({ verdict, orders, plan }, running) {
  if (verdict === 'OVERSOLD') return ['oversold', `Oversold by ${orders - plan.units}`];
  if (running) return ['running', 'Selling…'];
  return [verdict.toLowerCase(), { EXACT: 'Exact', MISCOUNTED: 'Stock miscounted', UNDERSOLD: 'Undersold' }[verdict]];
}

const EXPLANATIONS = {
  miscounted: 'Nothing was oversold, but checkouts overwrote each other’s stock, so it does not match the orders.',
  undersold: 'Buyers went without, although there were units left.',
};

function result({ rush, width }) {
  if (!rush) return [element('p', 'soft', 'No rush yet.')];
  const { orders, unitsLeft, mostAtOnce, plan } = rush.outcome;
  const [look, text] = headline(rush.outcome, rush.running);
  return [
    element('p', `verdict ${look}`, text),
    element('p', 'figures soft',
      `${count(orders, 'order')} for ${count(plan.units, 'unit')} · stock says ${unitsLeft} left · ${mostAtOnce} in the checkout at once`),
    ...(EXPLANATIONS[look] ? [element('p', 'explanation soft', EXPLANATIONS[look])] : []),
    timeline(rush, width),
    element('div', 'story', ...story(rush).map(line => element('p', '', line))),
  ];
}

function sellerRow({ name, state, address, pid }) {
  const restart = element('button', 'restart', 'Restart');
  restart.onclick = () => act({ path: '/restart', parameters: () => ({ seller: name }) });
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
    element('span', 'soft', `${count(orders, 'order')} in all`));
}

/** Returns why no fault can be caused now, or nothing. */
function whyNoFault({ off, on }) {
  if (off?.running) return 'The faults need the lock on. They are off until this rush ends.';
  return on?.running && on.fault ? 'One fault to a rush. The faults are off until this rush ends.' : '';
}

function show({ sellers, rushes, reports, ownRedis }) {
  const running = [rushes.off, rushes.on].find(rush => rush?.running);
  if (running && !planShown) {
    for (const name of ['units', 'buyers']) byId('plan').elements[name].value = running.outcome.plan[name];
  }
  planShown = true;
  for (const [side, rush] of Object.entries(rushes)) {
    const target = byId(side).querySelector('.result');
    draw(target, { rush: rush && { ...rush, now: lastMoment(rush) }, width: target.clientWidth }, result);
  }
  draw(byId('sellers'), sellers, rows => rows.map(sellerRow));
  draw(byId('reports'), reports.slice(0, Math.max(3, sellers.length)), rows => rows.map(reportRow));
  byId('rush-off').disabled = byId('rush-on').disabled = Boolean(running);
  const noFault = whyNoFault(rushes);
  draw(byId('no-fault'), noFault, () => [noFault]);
  byId('no-fault').hidden = !noFault;
  byId('kill').disabled = Boolean(noFault);
  byId('restart-redis').disabled = byId('kill').disabled || !ownRedis;
  byId('your-redis').hidden = ownRedis;
}

async function poll() {
  const state = await fetch('/state').then(response => response.json()).catch(() => null);
  setTimeout(poll, state?.rushes.off?.running || state?.rushes.on?.running ? 100 : 300);
  if (!state) return notify(OFFLINE);
  show(state);
  reviewNotice();
}

const ACTIONS = { 'rush-off': '/rush/off', 'rush-on': '/rush/on', kill: '/kill', 'restart-redis': '/restart-redis' };
for (const [id, path] of Object.entries(ACTIONS)) {
  byId(id).onclick = click => {
    // The second click of a double click comes before the button has been disabled.
    if (click.detail < 2) act({ path, parameters: () => new FormData(byId('plan')) });
  };
}
byId('plan').onsubmit = submit => {
  submit.preventDefault();
  byId('rush-on').click();
};
poll();
