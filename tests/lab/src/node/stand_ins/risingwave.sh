#!/bin/sh
# A stand-in for RisingWave's nodes. It opens the port that the operator's probes try, and stores nothing.
role=$1
echo "starting the stand-in for RisingWave's $role"
while [ $# -gt 0 ]; do
  case $1 in
    --listen-addr) port=${2##*:} ;;
    --host) port=${port:-${2##*:}} ;;
    --meta-addr | --meta-address) meta=${2#http://} ;;
  esac
  shift
done

# The kernel holds this lock for as long as any process of the container lives, however the container ends.
lead() {
  exec 9>>/witness/lock
  if ! flock -n 9; then
    echo "overlap $POD_NAME" >>/witness/journal
    echo "another meta is the leader" >&2
    exit 1
  fi
  echo "alone $POD_NAME" >>/witness/journal
}

# Returns once meta answers, and ends the container if it does not within $1 tries.
reach_meta() {
  for _ in $(seq "$1"); do
    nc -w 1 "${meta%:*}" "${meta##*:}" </dev/null 2>/dev/null && return
    sleep 1
  done
  echo "meta does not answer at $meta" >&2
  exit 1
}

if [ "$role" = meta-node ]; then
  lead
  # A scenario can name one pod that is to crash, whatever its image.
  if [ -e /etc/crash ] || [ "$POD_NAME" = "$CRASH_IN_POD" ]; then
    echo "cannot parse the configuration" >&2
    exit 1
  fi
  # A meta that is slow to stop is what a successor would overlap with.
  trap 'sleep 5; exit 0' TERM
else
  trap 'exit 0' TERM
fi

if [ "$role" = compute-node ]; then
  # It crashes while meta is away. That must not count as a failure of what took meta away.
  reach_meta 15
  nc -ll -p "$port" -e true &
  while sleep 1; do reach_meta 3; done
fi
nc -ll -p "$port" -e true &
wait $!
