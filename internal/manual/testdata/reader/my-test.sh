#!/bin/sh
test -s "$KUBECONFIG" && test -n "$SQUALL_URL"
