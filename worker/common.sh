# What the scripts in this folder share. Each is given the state folder as its first argument.
# shellcheck shell=sh

say() {
  printf '\n%s fleetwarden: %s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$*"
}

# put NAME TEXT replaces a state file in one step, so that no reader sees half of it.
put() {
  # shellcheck disable=SC2154
  printf '%s\n' "$2" >"$folder/$1.$$" && mv -f "$folder/$1.$$" "$folder/$1"
}

# request TOKEN URL [CURL OPTION]... prints the reply. The token goes by stdin, where ps cannot show it.
request() {
  token=$1
  shift
  printf 'header = "Authorization: Bearer %s"\n' "$token" |
    curl --config - --silent --fail --max-time 10 --noproxy 127.0.0.1,localhost "$@"
}

# call PATH [CURL OPTION]... calls Fleetwarden's worker listener, and sets $reply.
call() {
  path=$1
  shift
  [ -n "${FLEETWARDEN_WORKER_URL:-}" ] &&
    reply=$(request "$FLEETWARDEN_WORKER_TOKEN" "${FLEETWARDEN_WORKER_URL%/}$path" "$@")
}

# number KEY prints that key's whole number from the JSON in $reply, or nothing.
number() {
  printf '%s\n' "$reply" | sed -n "s/.*\"$1\":\([0-9][0-9]*\).*/\1/p"
}

# Tells watch.sh that Fleetwarden has answered. Fails if something else replied, such as a proxy.
note_contact() {
  seconds=$(number unattended_seconds)
  [ -n "$seconds" ] && put contact "$seconds"
}
