#!/usr/bin/env bash
# Delivers the tree as a clone, a tarball and a package, and does the main job with each once the sources are gone.
# Usage: deliveries.sh ROOT, in an empty folder and an empty environment.
set -Eeuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
here=$PWD

# Unoptimised, which takes a fraction of the time.
build() {
    make --silent -j"$(nproc)" CFLAGS=-O0 "$@" >/dev/null
}

# It is committed afresh, since ROOT may be no checkout, or have changes.
make_clone() {
    mkdir origin
    tar -C "$1" --exclude=./build --exclude=./.git -c . | tar -C origin -x
    git -C origin init --quiet
    git -C origin add --all
    git -C origin -c user.name=test -c user.email=test@test.invalid commit --quiet --message=Test
    git clone --quiet origin clone
}

make_tarball() {
    build -C clone dist
    mkdir tarball
    tar -xf clone/build/rackcast-*.tar.gz -C tarball --strip-components=1
    diff -r -x .git -x build clone tarball
    build -C tarball dist
    cmp clone/build/rackcast-*.tar.gz tarball/build/rackcast-*.tar.gz
}

check_package() {
    local depends
    depends=$(dpkg-deb --field "$1" Depends)
    [[ $depends == *libgsl* && $depends == *libhdf5* && $depends == *libsimgrid* && $depends != *-dev* ]]
    [[ -z $(dpkg-deb --contents "$1" | awk '$2 != "root/root" || $1 !~ /^(-rw-r--r--|[-d]rwxr-xr-x|l.*)$/') ]]
    dpkg-deb --raw-extract "$1" package
    (cd package && md5sum --check --quiet DEBIAN/md5sums)
    mv package/usr from-package
}

main_job() (
    prefix=$here/$1
    PATH=$prefix/bin:$PATH
    mkdir "work-$1"
    cd "work-$1"
    rackcast init my.json
    rackcast run my.json --out results
    rackcast collective my.json --op all_reduce --gpus 16 -b 1G -e 1G --solver simgrid
    rackcast drill gpu-off-bus --solution --out drill
    rackcast check "$prefix"/share/doc/rackcast/examples/eviction/episode.json --quiet
    [[ $(man -M "$prefix/share/man" rackcast) == *"rackcast drill"* ]]
    [[ -s results/report.html && -s results/series.h5 && -s $prefix/share/bash-completion/completions/rackcast ]]
    grep -q "Permission is hereby granted" "$prefix/share/doc/rackcast/copyright"
)

make_clone "$1"
make_tarball
build -C tarball install PREFIX="$here/from-tarball"
# The sources are the same, so the clone is spared compiling most of them again.
cp -r tarball/build/{sim,models,analysis} clone/build
build -C clone install PREFIX="$here/from-clone"
(umask 077 && build -C tarball deb)
check_package tarball/build/rackcast_*.deb

build -C clone install DESTDIR="$here/a stage"
build -C clone uninstall DESTDIR="$here/a stage"
[[ -z $(find "a stage" ! -type d) && -z $(git -C clone status --porcelain) ]]

rm -rf origin clone tarball
for delivery in from-clone from-tarball from-package; do
    main_job $delivery >$delivery.txt
    diff from-clone.txt $delivery.txt >&2
    diff -r work-from-clone work-$delivery >&2
done
cat from-package.txt
