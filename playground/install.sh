#!/bin/sh
# usage: install.sh LOCKFILE FOLDER. Installs in FOLDER what bundling needs, unless it is there already.
set -eu
root=$(cd "$(dirname "$1")" && pwd)
cd "$2"
cmp -s "$root/package-lock.json" installed-lock.json && exit
cp "$root/package.json" "$root/package-lock.json" .
npm ci --omit=dev --ignore-scripts --no-audit --no-fund --fetch-retries=0
cp package-lock.json installed-lock.json
