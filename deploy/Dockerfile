# The plugin alone. Build it in a folder that holds the static Linux binary; see docs/guides/recorder.md.
FROM scratch
COPY kubectl-streamops /usr/local/bin/kubectl-streamops
ENV PATH=/usr/local/bin
USER 65532
ENTRYPOINT ["kubectl-streamops"]
