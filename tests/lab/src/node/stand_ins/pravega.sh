#!/bin/sh
# A stand-in for Pravega's controller and segment store. It answers the operator's probes, and stores nothing.
role=$1
echo "starting the stand-in for Pravega's $role"
if [ -e /etc/crash ]; then
  echo "cannot parse the configuration" >&2
  exit 1
fi
case $role in
  controller) port=10080 ;;
  segmentstore) port=6061 ;;
  *) echo "unknown role: $role" >&2; exit 2 ;;
esac

# The operator misreads a pod that is replaced within one of its passes, and no JVM stops that fast.
trap 'sleep 2; exit 0' TERM
mkdir -p /www/v1/health
echo '{"liveness":true}' >/www/v1/health/liveness
echo '{"readiness":true}' >/www/v1/health/readiness
sleep 2
httpd -f -p "$port" -h /www &
wait $!
