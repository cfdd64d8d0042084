# Drains and destroys this machine once Fleetwarden has been silent for too long.
# Whoever hears from Fleetwarden writes the limit, in seconds, to `contact`. A limit of 0 means for ever.
# The watch counts its own sleeps, so a clock that jumps cannot end a machine early.
# shellcheck shell=sh source=worker/common.sh
folder=$1
. "$folder/common.sh"

max_drain_seconds=1800
min_supervised_drain_seconds=60
drain_file=${FLEETWARDEN_DRAIN_FILE:-$folder/drain}

limit=$FLEETWARDEN_UNATTENDED_SECONDS silent=0
[ ! -s "$folder/limit" ] || read -r limit <"$folder/limit"

heard() {
  [ -e "$folder/contact" ] && mv -f "$folder/contact" "$folder/heard" || return
  read -r said <"$folder/heard"
  case $said in
    '' | *[!0-9]*) ;;
    *) limit=$said && put limit "$limit" ;;
  esac
}

begin_drain() {
  say "Fleetwarden has been silent for $limit s, so this machine drains and then destroys itself."
  : >"$folder/unattended"
  [ -n "${FLEETWARDEN_SUPERVISED:-}" ] || : >"$drain_file"
  destroy_at=$((silent + (limit < max_drain_seconds ? limit : max_drain_seconds)))
  if [ -n "${FLEETWARDEN_SUPERVISED:-}" ] && [ "$limit" -lt "$min_supervised_drain_seconds" ]; then
    destroy_at=$((silent + min_supervised_drain_seconds))
  fi
  tried=false
}

call_off() {
  say "Fleetwarden is back, so this machine stays."
  rm -f "$folder/unattended"
  [ -n "${FLEETWARDEN_SUPERVISED:-}" ] || rm -f "$drain_file"
}

# Only a supervised machine knows whether it is drained. It is if no worker is running, or none has started.
is_drained() {
  [ -n "${FLEETWARDEN_SUPERVISED:-}" ] && ! grep -Eqs '"state":"(loading|ready|finishing)"' "$folder/status"
}

# If this script still runs, the machine was not destroyed, so the call is repeated whatever the reply.
destroy() {
  tried=true
  if request "${CONTAINER_API_KEY:-}" "${FLEETWARDEN_VAST_URL%/}/api/v0/instances/${CONTAINER_ID:-}/" \
    --request DELETE --header 'Content-Type: application/json' --data '{}' --show-error >/dev/null; then
    destroy_at=$((silent + 60))
  else
    destroy_at=$((silent + 10))
  fi
}

while [ -d "$folder" ] && sleep 1; do
  silent=$((silent + 1))
  # Without a supervisor nothing else of ours calls the listener, so this script checks in itself.
  if [ -z "${FLEETWARDEN_SUPERVISED:-}" ] && [ $((silent % (limit > 0 && limit < 240 ? limit / 4 + 1 : 60))) -eq 0 ]; then
    (call /contact --request POST && note_contact) &
  fi
  if heard; then
    silent=0
    [ ! -e "$folder/unattended" ] || call_off
  elif [ -e "$folder/unattended" ]; then
    if [ "$silent" -ge "$destroy_at" ] || { ! $tried && is_drained; }; then destroy; fi
  elif [ "$limit" -gt 0 ] && [ "$silent" -ge "$limit" ]; then
    begin_drain
  fi
done
