#!/bin/sh
# Puts etcd, kube-apiserver and kube-controller-manager into a folder.
# Usage: control-plane.sh conda-forge|source VERSION FOLDER
set -eu
from=$1 version=$2 folder=$3
mkdir -p "$folder"
cd "$(dirname "$0")"

if [ "$from" = conda-forge ]; then
	echo "Getting Kubernetes $version from conda-forge and building etcd. This happens once and takes about 2 minutes."
	rm -rf "$folder/conda"
	micromamba create --quiet --yes --prefix "$folder/conda" --override-channels --channel conda-forge "kubernetes-server=$version" || {
		echo "conda-forge gave no Kubernetes $version for this machine. To build one instead, add KUBERNETES_FROM=source to the make command." >&2
		exit 1
	}
	ln -sf conda/bin/kube-apiserver conda/bin/kube-controller-manager "$folder"
else
	echo "Building Kubernetes $version and etcd from source. This happens once and takes about 10 minutes on two cores."
	minor=${version#*.}
	stamp="-X k8s.io/component-base/version"
	go build -o "$folder/" \
		-ldflags "$stamp.gitVersion=v$version $stamp.gitMajor=${version%%.*} $stamp.gitMinor=${minor%.*}" \
		k8s.io/kubernetes/cmd/kube-apiserver k8s.io/kubernetes/cmd/kube-controller-manager
fi
go build -o "$folder/" ./etcd
