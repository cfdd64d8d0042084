# Copies all that is written to the `output` pipe into `log`, and keeps that from filling the disk.
# shellcheck shell=sh
folder=$1
max_bytes=4000000

exec <>"$folder/output"
# dd writes each piece as it comes, and ends after 4 MiB at most.
while [ -p "$folder/output" ]; do
  dd bs=4096 count=1024 >>"$folder/log" 2>/dev/null || sleep 1
  [ "$(wc -c <"$folder/log")" -lt "$max_bytes" ] || mv -f "$folder/log" "$folder/log.1"
done
