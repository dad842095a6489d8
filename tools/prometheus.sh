#!/bin/sh
# Puts conda-forge's prometheus into a folder, for the tests of the Prometheus source.
# Usage: prometheus.sh FOLDER
set -eu
folder=$1
mkdir -p "$folder"
echo "Getting Prometheus from conda-forge. This happens once."
rm -rf "$folder/conda"
micromamba create --quiet --yes --prefix "$folder/conda" --override-channels --channel conda-forge prometheus || {
	echo "conda-forge gave no Prometheus for this machine. To use one on the PATH instead, add PROMETHEUS_FROM=path to the make command." >&2
	exit 1
}
ln -sf conda/bin/prometheus "$folder"
