/** Makes an element. Strings among the children become text, never markup. */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const seconds = millis => `${(millis / 1000).toFixed(1)} s`;

/** The first visit to enter the checkout after the kill, once there is one. */
export function successor({ kill, visits }) {
  return visits
    .filter(visit => visit.seller !== kill.seller && visit.entered >= kill.at)
    .sort((a, b) => a.entered - b.entered)[0];
}

/** When the rush ended, or the present while it runs. */
export function lastMoment(rush) {
  return rush.running ? rush.now : Math.max(1, ...rush.visits.map(visit => visit.answered));
}

/** Draws a track for each seller, with a lane for each of its concurrent requests. */
export function timeline(rush) {
  const now = lastMoment(rush);
  const span = rush.running ? Math.ceil((now + 1) / 2000) * 2000 : now;
  const percent = millis => `${(100 * millis) / span}%`;
  const leftAt = visit => visit.left ?? (visit.seller === rush.kill?.seller ? rush.kill.at : visit.answered ?? now);

  function bar(className, from, to, title) {
    const made = element('i', className);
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
    return [wait, bar(`inside ${look}`, visit.entered, leftAt(visit), 'in the checkout for')];
  }

  function track(seller) {
    const made = element('div', 'track');
    if (rush.kill) {
      const gap = bar('orphaned', rush.kill.at, successor(rush)?.entered ?? now, 'no live holder for');
      if (seller === rush.kill.seller) {
        gap.classList.add('killed');
        gap.append('killed');
      }
      made.append(gap);
    }
    for (let lane = 0; lane < rush.lanes; lane++) {
      const visits = rush.visits.filter(visit => visit.seller === seller && visit.lane === lane);
      made.append(element('div', 'lane', ...visits.flatMap(bars)));
    }
    return made;
  }

  const axis = element('div', 'axis');
  const step = [100, 200, 500, 1000, 2000, 5000].find(millis => span / millis <= 8) ?? 10000;
  for (let at = 0; at < span * 0.94; at += step) {
    axis.appendChild(element('span', '', seconds(at))).style.left = percent(at);
  }
  return element('div', 'timeline', ...rush.sellers.flatMap(seller => [element('span', '', seller), track(seller)]), axis);
}
