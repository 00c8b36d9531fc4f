/** Makes an element. Strings among the children become text, never markup. */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const seconds = millis => `${(millis / 1000).toFixed(1)} s`;

/** The visit that held the lock when the fault came. */
export const holder = ({ fault, visits }) => visits.find(visit => visit.buyer === fault?.strike?.buyer);

/** The first visit to enter the checkout after the fault, once there is one. */
export function successor({ fault: { strike }, visits }) {
  return visits
    .filter(visit => visit.buyer !== strike.buyer && visit.entered >= strike.at)
    .sort((a, b) => a.entered - b.entered)[0];
}

/** When the rush ended, or the present while it runs. */
export function lastMoment(rush) {
  return rush.running ? rush.now : Math.max(1, rush.fault?.redis.openAt ?? 0, ...rush.visits.map(visit => visit.answered));
}

// In pixels: the column of names, as in page.css, and the room for one label of the axis.
const NAMES = 60;
const LABEL = 50;

/** Labels the axis at round times, as closely as its width allows. */
function axis(span, width) {
  const least = (span * LABEL) / Math.max(LABEL, width - NAMES);
  const power = Math.max(100, 10 ** Math.floor(Math.log10(least)));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(millis => millis >= least);
  const made = element('div', 'axis');
  for (let at = 0; at <= span - least; at += step) {
    made.appendChild(element('span', '', `${at / 1000} s`)).style.left = `${(100 * at) / span}%`;
  }
  return made;
}

/** Draws a track for each seller, with a lane for each of its concurrent requests. */
export function timeline(rush, width) {
  const now = lastMoment(rush);
  const { kind, strike, redis } = rush.fault ?? {};
  const restarted = strike && kind === 'RESTART_REDIS';
  const span = rush.running ? Math.ceil((now + 1) / 2000) * 2000 : now;
  const percent = millis => `${(100 * millis) / span}%`;

  function bar(className, from, to, title, label = '') {
    // A label that does not fit is left out, since half a word says nothing.
    const fits = label.length * 7.5 + 5 < ((to - from) / span) * (width - NAMES);
    const made = element('i', className, fits ? label : '');
    made.title = `${title} ${to - from} ms`;
    Object.assign(made.style, { left: percent(from), width: percent(Math.max(0, to - from)) });
    return made;
  }

  // A seller's report that a buyer left can arrive after another's that the next one entered.
  const finished = rush.visits.filter(visit => visit.left !== null);
  const overlaps = visit =>
    finished.some(other => other !== visit && other.entered < (visit.left ?? visit.entered) && visit.entered < other.left);

  function bars(visit) {
    const wait = bar('wait', visit.asked, visit.entered ?? visit.answered ?? now, 'waited');
    if (visit.entered === null) {
      return visit.result === 'FAILED' ? [wait, bar('inside failed', visit.answered, visit.answered, 'failed')] : [wait];
    }
    const look = { SOLD_OUT: 'sold-out', FAILED: 'failed', CUT_OFF: 'failed' }[visit.result] ?? (overlaps(visit) ? 'overlap' : '');
    const left = visit.left ?? visit.answered ?? now;
    const kept = restarted && visit.buyer === strike.buyer && redis.putBackAt !== null && look !== 'failed';
    return [wait, kept
      ? bar(`inside kept ${look}`, visit.entered, left, 'kept its lock for', 'keeps its lock')
      : bar(`inside ${look}`, visit.entered, left, 'in the checkout for')];
  }

  /** The fault shades every track, and is named on the track of whatever it struck. */
  function shades(name) {
    if (!strike) return [];
    if (!restarted) {
      const end = successor(rush)?.entered ?? now;
      return [bar('orphaned', strike.at, end, 'no live holder for', name === strike.seller ? 'killed' : '')];
    }
    const made = [bar('outage', strike.at, redis.backAt ?? now, 'Redis was down for')];
    let caption = 'down';
    if (redis.backAt !== null) {
      made.push(bar('recovery', redis.backAt, redis.openAt ?? now, 'Redis recovered for'));
      caption += redis.awaited.length ? `, waits for ${redis.awaited.join(', ')}` : ', recovers';
    }
    return name === 'Redis' ? [...made, bar('caption', strike.at, span, '', caption)] : made;
  }

  function track(name, lanes) {
    const made = element('div', 'track', ...shades(name));
    for (let lane = 0; lane < lanes; lane++) {
      const visits = rush.visits.filter(visit => visit.seller === name && visit.lane === lane);
      made.append(element('div', 'lane', ...visits.flatMap(bars)));
    }
    return [element('span', '', name), made];
  }

  return element('div', 'timeline',
    ...(restarted ? track('Redis', 1) : []), ...rush.sellers.flatMap(seller => track(seller, rush.lanes)), axis(span, width));
}
