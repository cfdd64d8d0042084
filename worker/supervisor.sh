# Runs worker_command, starts it again when it ends, and lets it finish its job while a drain is wanted.
# It speaks only through files. It writes `status`, and drains while there is a `drain-number` (from Fleetwarden),
# an `unattended` (from the watch) or a `hold` (from anyone on the machine). `drain` belongs to fleetwarden-worker.
# shellcheck shell=sh source=worker/common.sh disable=SC2034
folder=$1 onstart_status=$2
. "$folder/common.sh"
. "$folder/processes.sh"

# Without worker_ready_command, a worker is ready once it has stayed up for this long.
settle_seconds=3
# Once a worker has been ready for this long, its count of crashes is reset.
steady_seconds=60
max_pause_seconds=60
# Processes that a crashed worker left behind get this long to end before they are killed.
leftover_seconds=30
# A worker that exits with status 143 later than this after a TERM has handled it, as Java programs do.
sudden_seconds=5

crashes=0 exit_status=null died_on_term=null drain=null published=
tunnel_ports=$(cat "$folder/tunnel-ports")
shell=$(command -v bash || echo sh)
# Python would otherwise hold its output back, since it is not writing to a terminal.
export PYTHONUNBUFFERED="${PYTHONUNBUFFERED-1}"

publish() {
  status="{\"state\":\"$1\",\"drain\":$drain,\"crashes\":$crashes,\"exit_status\":$exit_status,\"died_on_term\":$died_on_term}"
  [ "$status" = "$published" ] || { put status "$status" && published=$status; }
}

# Tells whether a drain is wanted, and keeps its number so that an end is reported for the right drain.
should_drain() {
  drain=null
  { read -r drain <"$folder/drain-number"; } 2>/dev/null
  case $drain in '' | *[!0-9]*) drain=null ;; esac
  [ "$drain" != null ] || [ -e "$folder/unattended" ] || [ -e "$folder/hold" ]
}

tunnels_are_up() {
  for port in $tunnel_ports; do
    if [ -r /proc/net/tcp ]; then
      grep -Eqs ":$(printf %04X "$port") 0+:0000 0A" /proc/net/tcp /proc/net/tcp6 || return
    else
      nc -z 127.0.0.1 "$port" 2>/dev/null || return
    fi
  done
}

start_worker() {
  say "Starting the worker."
  : >"$folder/run"
  # A pipeline's status is its last program's, which would hide how the worker ended.
  # shellcheck disable=SC2016
  epilogue='for status in "${PIPESTATUS[@]}"; do [ "$status" = 0 ] || exit "$status"; done'
  [ "$shell" != sh ] || epilogue='exit'
  "$shell" -c "$(cat "$folder/command")

$epilogue" <"$folder/run" 9<"$folder/run" &
  worker=$! members=" $! " told=' ' lull=0 probe='' probe_status=0 up_seconds=0 ready_seconds=0
}

# worker_ready_command runs in the background, so that one that hangs cannot hold up a drain.
is_ready() {
  [ "$ready_seconds" -eq 0 ] || return 0
  [ -s "$folder/ready-command" ] || { [ "$up_seconds" -ge "$settle_seconds" ]; return; }
  if [ -n "$probe" ]; then
    ! kill -0 "$probe" 2>/dev/null || return
    wait "$probe"
    set -- $?
    probe=
    [ "$1" -ne 0 ] || return 0
    [ "$1" -eq "$probe_status" ] || say "Not ready yet: worker_ready_command gave status $1. $(tail -n 3 "$folder/probe")"
    probe_status=$1
  fi
  "$shell" -c "$(cat "$folder/ready-command")" >"$folder/probe" 2>&1 &
  probe=$!
  return 1
}

# Returns when the command has ended, or a drain is wanted.
follow_worker() {
  publish loading
  while sleep 1 && [ -d "$folder" ] && kill -0 "$worker" 2>/dev/null && ! should_drain; do
    up_seconds=$((up_seconds + 1))
    is_ready || continue
    ready_seconds=$((ready_seconds + 1))
    [ "$ready_seconds" -lt "$steady_seconds" ] || crashes=0
    publish ready
  done
  [ -z "$probe" ] || kill "$probe" 2>/dev/null
}

# A TERM cannot be taken back, so this waits for the end even if the drain is undone meanwhile.
drain_worker() {
  say "Sending the worker one TERM, for it to finish its job and end."
  publish finishing
  took_seconds=0 outlived=false
  while look; do
    if is_finishing; then
      took_seconds=$((took_seconds + 1))
      # If a script passed the TERM on and exited first, its status says nothing about the worker.
      has "$members" "$worker" || outlived=true
    fi
    end_next
    sleep 1
  done
  wait "$worker"
  exit_status=$?
  # Judge only a worker that was ready. One still loading may have no TERM handler yet, and holds no job.
  if [ "$ready_seconds" -gt 0 ]; then
    died_on_term=false
    [ "$exit_status" -ne 143 ] || [ "$took_seconds" -gt "$sudden_seconds" ] || $outlived || died_on_term=true
  fi
  say "The worker has ended for the drain, with status $exit_status."
}

clear_leftovers() {
  look || return 0
  say "Ending what the worker left running. worker_command must stay in the foreground."
  publish finishing
  left_seconds=$leftover_seconds
  while look; do
    # shellcheck disable=SC2086
    if [ "$left_seconds" -gt 0 ]; then end_next; else kill -KILL $members 2>/dev/null; fi
    sleep 1
    left_seconds=$((left_seconds - 1))
  done
}

# A worker that was ready and ends with status 0, as after a set number of jobs, has not crashed.
pause_after_exit() {
  wait "$worker"
  exit_status=$?
  if [ "$exit_status" -eq 0 ] && [ "$ready_seconds" -gt 0 ]; then crashes=0; else crashes=$((crashes + 1)); fi
  pause_seconds=$((crashes > 6 ? max_pause_seconds : (1 << crashes) / 2))
  say "The worker exited with status $exit_status. It starts again in $pause_seconds s."
  clear_leftovers
  publish restarting
  while [ "$pause_seconds" -gt 0 ] && ! should_drain; do
    sleep 1
    pause_seconds=$((pause_seconds - 1))
  done
}

put supervisor.pid $$
obstacle=
# Without these programs a worker would take jobs, but could never be told to drain.
for needed in curl awk; do
  command -v "$needed" >/dev/null && continue
  obstacle=missing_program
  say "This image has no $needed, which the supervisor needs, so the worker is not started."
done
if [ "$onstart_status" -ne 0 ]; then
  obstacle=onstart_failed exit_status=$onstart_status
  say "worker_onstart gave up with status $exit_status, so the worker is not started."
fi
while [ -d "$folder" ]; do
  if should_drain; then
    publish ended
  elif [ -n "$obstacle" ]; then
    publish "$obstacle"
  elif ! tunnels_are_up; then
    publish awaiting_tunnels
  else
    start_worker
    follow_worker
    if kill -0 "$worker" 2>/dev/null; then drain_worker; else pause_after_exit; fi
    continue
  fi
  sleep 1
done
