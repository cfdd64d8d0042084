# Sends the log and the supervisor's status to Fleetwarden, and keeps `drain-number` in step with its answer.
# It is a process of its own, so that a slow or absent listener never holds up the worker.
# shellcheck shell=sh source=worker/common.sh disable=SC3013
folder=$1 onstart_pid=$2
. "$folder/common.sh"

max_push_bytes=200000
booted_at=$(date +%s) interval=1 offset=0

# Sends the log's new whole lines. `log.sending` is a hard link, so a rotated log is still read to its end.
push_log() {
  [ -e "$folder/log.sending" ] || ln "$folder/log" "$folder/log.sending" || return
  rotated=false
  [ "$folder/log" -ef "$folder/log.sending" ] || rotated=true
  tail -c "+$((offset + 1))" "$folder/log.sending" | head -c "$max_push_bytes" | LC_ALL=C tr '\r' '\n' >"$folder/new"
  new_bytes=$(($(wc -c <"$folder/new"))) lines=$(($(wc -l <"$folder/new")))
  if [ "$lines" -gt 0 ]; then
    head -n "$lines" "$folder/new" >"$folder/lines"
  elif [ "$new_bytes" -eq "$max_push_bytes" ]; then
    cp "$folder/new" "$folder/lines"
  else
    ! $rotated || { rm "$folder/log.sending" && offset=0; }
    return 0
  fi
  call /api/log-push --header 'Content-Type: text/plain' --data-binary "@$folder/lines" &&
    offset=$((offset + $(wc -c <"$folder/lines")))
}

read_status() {
  # A worker_onstart that ends in `exec` never comes back to start the supervisor.
  if ! kill -0 "$onstart_pid" && [ ! -e "$folder/supervisor.pid" ]; then
    : >"$folder/supervisor.pid"
    (sh "$folder/supervisor.sh" "$folder" 0 2>&1 &)
  fi
  status='{"state":"preparing"}' pid=
  read -r status <"$folder/status"
  read -r pid <"$folder/supervisor.pid"
  [ -z "$pid" ] || kill -0 "$pid" || status='{"state":"lost"}'
} 2>/dev/null

report() {
  call /supervisor --header 'Content-Type: application/json' \
    --data "{\"up_seconds\":$(($(date +%s) - booted_at)),\"status\":$status}" && note_contact || return
  interval=$(number interval_seconds) drain=$(number drain)
  if [ -n "$drain" ]; then put drain-number "$drain"; else rm -f "$folder/drain-number"; fi
}

waited=$interval
while [ -d "$folder" ]; do
  read_status
  if [ "$status" != "${sent:-}" ] || [ "$waited" -ge "${interval:-5}" ]; then
    sent=$status waited=0
    # Send the log first, so that a worker's last lines have arrived when its end is reported.
    push_log 2>/dev/null
    read_status
    report
  fi
  sleep 1
  waited=$((waited + 1))
done
