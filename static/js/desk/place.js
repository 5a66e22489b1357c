// Where the analyst was, so that leaving the desk and coming back loses neither picks nor undo.
//
// It is stored only while the page is away, so a duplicated tab starts afresh.

const KEY = "kiidweb:desk";
const MOST_UNDO_STEPS = 200;

export function leavePlace({ history, ...place }) {
  sessionStorage.setItem(KEY, JSON.stringify({ ...place, history: history.slice(-MOST_UNDO_STEPS) }));
}

export function takePlace(user) {
  const place = JSON.parse(sessionStorage.getItem(KEY));
  sessionStorage.removeItem(KEY);
  return place?.user === user ? place : { history: [] };
}
