// How far the analyst has got since they opened the queue.

const count = (number) => number.toLocaleString("en");

/**
 * "3 of 45 done · 2 left open". A fund is done once its answers are saved and none is missing.
 * `entries` are the outbox's, the oldest first, and `total` is what the queue held at the start.
 */
export function progressText(entries, total) {
  const isDone = new Map(
    entries
      .filter(({ save, failure }) => !["comment", "facts"].includes(save.action) && !failure)
      .map(({ save, seen }) => [save.fund, save.action === "confirm" && seen.isComplete]),
  );
  if (!isDone.size && !total) return "";
  const done = [...isDone.values()].filter(Boolean).length;
  const open = isDone.size - done;
  return `${count(done)}${total >= done ? ` of ${count(total)}` : ""} done${open ? ` · ${count(open)} left open` : ""}`;
}
