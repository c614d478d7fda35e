#!/bin/sh
# Lays out the files of an installation: install.sh LIBRARY COMMAND DESTDIR PREFIX
set -eu
umask 022
library=$1 command=$2 prefix=$4 to=$3$4
source=$(dirname "$0")/..
doc=$to/share/doc/http-loader

# install unlinks the old file first. Writing into a library that Fluent Bit has loaded would crash it.
install -D -m 644 "$library" "$to/lib/http_loader/http_loader.so"
install -D -m 755 "$command" "$to/bin/http-loader"

mkdir -p "$to/share/http_loader" "$doc"
sed "s|/usr/lib/|$prefix/lib/|" "$source/packaging/systemd/http_loader.conf" >"$to/share/http_loader/systemd-drop-in.conf"
for name in LICENSE README.md docs examples monitoring; do
	if [ -e "$source/$name" ]; then cp -R "$source/$name" "$doc/"; fi
done
chmod -R a+rX "$doc"
