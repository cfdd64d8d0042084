# Finds the real worker among the processes of worker_command, and ends them in the right order.
#
# The command is started with the empty file `run` as its stdin and as descriptor 9. Descriptor 9 marks what belongs
# to the command even after its parent has died. Stdin marks what runs in the foreground, because a shell gives
# /dev/null to a background job and a pipe to the rest of a pipeline.
# Lists of process ids have a space on each side of every id. A Mac has no /proc, and is asked through lsof.
# shellcheck shell=sh disable=SC2154,SC3013

has() {
  case $1 in *" $2 "*) ;; *) return 1 ;; esac
}

marked() {
  [ -d /proc/self ] || { lsof -t "$folder/run" 2>/dev/null; return; }
  for link in /proc/[0-9]*/fd/9; do
    [ ! "$link" -ef "$folder/run" ] || { link=${link#/proc/} && echo "${link%%/*}"; }
  done
}

# Prints each process's id, parent, state and command. Slim images have no ps, and a Mac has no /proc.
all_processes() {
  COLUMNS=4000 ps -A -o pid= -o ppid= -o stat= -o args= || for process in /proc/[0-9]*; do
    read -r facts <"$process/stat" || continue
    # shellcheck disable=SC2086
    set -- ${facts##*) }
    printf '%s\n' "${process#/proc/} $2 $1 $(tr '\0\n' '  ' <"$process/cmdline")"
  done
} 2>/dev/null

# Sets $members to the command's living processes, and $table to a line for each, parents first: id, parent, command.
# BusyBox puts a script's name in braces before its command, and that is left out.
look() {
  table=$(all_processes | awk -v known="$members $(marked | tr '\n' ' ')" '
    function show(pid,  i) { print line[pid]; for (i = 1; i <= n; i++) if (parent[all[i]] == pid) show(all[i]) }
    function belongs(pid) { return index(known, " " pid " ") || (pid in line && belongs(parent[pid])) }
    $3 !~ /^Z/ && $1 != $2 { all[++n] = $1; parent[$1] = $2; $3 = ""; sub(/^[{].*[}]$/, "", $4); line[$1] = $0 }
    END { for (j = 1; j <= n; j++) if (belongs(all[j]) && !(parent[all[j]] in line && belongs(parent[all[j]]))) show(all[j]) }')
  members=" $(printf '%s\n' "$table" | cut -d ' ' -f 1 | tr '\n' ' ')"
  [ -n "$table" ]
}

# catches PID BIT tells whether a process has a handler for the signal whose number is BIT + 1.
catches() {
  mask=$(sed -n 's/^SigCgt:.*\(.......\)$/\1/p' "/proc/$1/status" 2>/dev/null)
  [ $((0x${mask:-0} >> $2 & 1)) -eq 1 ]
}

# Tells whether a shell script traps TERM. With an EXIT trap bash catches every fatal signal, which we detect
# by SIGVTALRM. In that case, and on a Mac, the script's text is searched instead.
traps_term() {
  if [ -d /proc/self ]; then
    catches "$1" 14 || return
    catches "$1" 25 || return 0
  fi
  {
    printf '%s\n' "$2"
    for word in $2; do head -c 100000 "/proc/$1/cwd/$word" "$word"; done
  } 2>/dev/null | grep -Eq 'trap .*(TERM| 15)'
}

is_shell() {
  case ${1##*/} in sh | bash | dash | ash | zsh | ksh) ;; *) return 1 ;; esac
}

# Tells whether a process only starts the worker, as npm does. A wrapper must not get the TERM: some would die
# of it, and some would pass it on and then kill the worker.
is_wrapper() {
  printf '%s\n' "$table" | grep -q "^[0-9]* $1 " || return
  if is_shell "$2"; then ! traps_term "$1" "$3"; return; fi
  case ${2##*/} in node | python*) program=${3%% *} ;; *) program=$2 ;; esac
  case ${program##*/} in
    npm | npx | npm-cli.js | npx-cli.js | yarn | yarn.js | pnpm | pnpm.cjs | uv | conda | mamba | micromamba) ;;
    make | sudo | su | runuser | time | timeout | flock | tini | dumb-init) ;;
    *) return 1 ;;
  esac
}

place_of() {
  if [ -d /proc/self ]; then input=/proc/$1/fd/0; else input=$(lsof -a -p "$1" -d 0 -F n | sed -n 's/^n//p'); fi
  if [ "$input" -ef "$folder/run" ]; then
    echo foreground
  elif [ -p "$input" ] || [ "${input#->}" != "$input" ]; then
    echo pipeline
  else
    echo background
  fi
}

# Sorts the outermost processes that are not wrappers into $foreground, $background and $pipeline. Each is
# left to end its own children.
sort_members() {
  wrappers=' ' foreground='' background='' pipeline=''
  set -f
  while read -r pid parent name rest; do
    ! has "$members" "$parent" || has "$wrappers" "$parent" || continue
    if is_wrapper "$pid" "$name" "$rest"; then
      wrappers="$wrappers$pid "
    else
      case $(place_of "$pid") in
        foreground) foreground="$foreground $pid" ;;
        background) background="$background $pid" ;;
        pipeline) pipeline="$pipeline $pid" ;;
      esac
    fi
  done <<END
$table
END
  set +f
}

# Records that a process was sent TERM. A script that traps TERM may pass it on and exit at once, so its
# children are recorded too, and do not get a second one.
note_told() {
  told="$told$1 "
  is_shell "$(printf '%s\n' "$table" | awk -v pid="$1" '$1 == pid { print $3 }')" || return 0
  for child in $(printf '%s\n' "$table" | awk -v pid="$1" '$2 == pid { print $1 }'); do
    ! catches "$child" 14 || told="$told$child "
  done
}

is_finishing() {
  for pid in $told; do ! has "$members" "$pid" || return 0; done
  return 1
}

# Called after each `look` until nothing is left. The worker gets its TERM first, and whatever serves it, such as a
# model server in the background or a `tee`, only once it has ended. No process gets two.
end_next() {
  ! is_finishing || { lull=0 && return; }
  # Once the worker has ended, wait a moment, since the other processes usually end by themselves.
  lull=$((lull + 1))
  [ "$told" = ' ' ] || [ "$lull" -gt 2 ] || return
  sort_members
  # End the wrappers too if they have started another process, or a loop would restart the worker for ever.
  # shellcheck disable=SC2086
  [ "$told" = ' ' ] || [ -z "$foreground" ] || [ "$wrappers" = ' ' ] || kill $wrappers 2>/dev/null
  for pid in ${foreground:-${background:-$pipeline}}; do
    note_told "$pid"
    kill "$pid" 2>/dev/null
  done
}
