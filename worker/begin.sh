# The on-start script runs this before the operator's worker_onstart, in the same shell. By now $fleetwarden names
# the state folder, and the other scripts have been unpacked into it.
# shellcheck shell=sh disable=SC2154

# The scripts have been unpacked, so remove their variables from the worker's environment.
for fleetwarden_part in $(env | sed -n 's/^\(FLEETWARDEN_PACK_[0-9]*\)=.*/\1/p'); do unset "$fleetwarden_part"; done

# The folder survives a reboot, so clear the state that the previous boot left.
(cd "$fleetwarden" && rm -f drain drain-number unattended status supervisor.pid output log.sending && mv log log.1) 2>/dev/null

# Starts one of our scripts from a subshell, so that a `wait` in worker_onstart does not wait for it.
fleetwarden_spawn() {
  (sh "$fleetwarden/$1.sh" "$fleetwarden" "${2:-}" </dev/null &)
}

# Starts the supervisor with the variables and directory that worker_onstart left, and passes it that script's
# exit status. Only the first call has any effect.
fleetwarden_start() {
  [ ! -e "$fleetwarden/supervisor.pid" ] || return 0
  : >"$fleetwarden/supervisor.pid"
  fleetwarden_spawn supervisor "$1" 1<>"$fleetwarden/output" 2>&1
}

if [ -n "${FLEETWARDEN_SUPERVISED:-}" ]; then
  mkfifo "$fleetwarden/output"
  exec 1<>"$fleetwarden/output" 2>&1
  fleetwarden_spawn keep-log
  fleetwarden_spawn report $$
  trap 'fleetwarden_start $?' EXIT
fi
fleetwarden_spawn watch
