#!/bin/sh
# A stand-in for curl, which the Pravega operator's probes run. Their last argument is the URL.
for url; do :; done
exec wget -q -O - "$url"
