#!/bin/sh
# Builds a release archive for each platform into dist/, with checksums. `make dist` runs it.
# Usage: deploy/dist.sh VERSION TAGS OS/ARCH...
# TRIMPATH=false reuses the cache of ordinary builds, for a quick trial that is not for release.
set -eu

version=$1 tags=$2
shift 2
cd "$(dirname "$0")/.."
rm -rf dist
mkdir dist

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=statemig_${version}_${os}_${arch}
	mkdir "dist/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -tags "$tags" -trimpath="${TRIMPATH:-true}" \
		-ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/statemig
	for extra in README.md LICENSE docs schemas deploy examples; do
		if [ -e "$extra" ]; then cp -R "$extra" "dist/$name/"; fi
	done
	rm "dist/$name/deploy/dist.sh"
	if [ "$os" = windows ]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum statemig_* >SHA256SUMS
else
	shasum -a 256 statemig_* >SHA256SUMS
fi
cat SHA256SUMS
