# Run by an agent's CLI when a turn begins or ends, after lines that set spool, pipe, pid_file and revive.
# It only saves the payload, from stdin or the last argument, and wakes the router.
partial=$(command -p mktemp "$spool/XXXXXXXXXX") || exit 0
if [ $# -gt 0 ]; then
  for last; do :; done
  printf %s "$last"
else
  command -p cat
fi >"$partial"
command -p mv "$partial" "$partial.json"

exec </dev/null >/dev/null 2>&1
[ -p "$pipe" ] && echo 1<>"$pipe"
(
  # A pid proves little, so a payload that nobody collects starts a router too.
  read -r pid <"$pid_file"
  kill -0 "$pid" && command -p sleep 2
  [ -e "$partial.json" ] && revive
) &
exit 0
