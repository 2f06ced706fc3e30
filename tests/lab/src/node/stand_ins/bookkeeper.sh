#!/bin/sh
# A stand-in for a bookie. It answers the operator's probes, and stores nothing.
if [ "$*" = "shell bookiesanity" ]; then
  exec nc 127.0.0.1 3181 </dev/null
fi
echo "starting the stand-in for a bookie"
if [ -e /etc/crash ]; then
  echo "cannot parse the configuration" >&2
  exit 1
fi

# The operator misreads a pod that is replaced within one of its passes, and no JVM stops that fast.
trap 'sleep 2; exit 0' TERM
sleep 2
nc -ll -p 3181 -e true &
wait $!
