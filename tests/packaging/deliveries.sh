#!/usr/bin/env bash
# Delivers the tree as a source tarball, an installation, a package and a binary tarball, and does the main job with the
# last three once the sources are gone. Usage: deliveries.sh ROOT PROGRAM, in an empty folder and an empty environment.
#
# PROGRAM was built from ROOT, and the source tarball is shown to hold the same files, so it is not compiled again.
# fresh_systems.sh does that, on systems that have nothing else.
set -Eeuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
root=$1 program=$2 here=$PWD

# Inner makes must spare the program too. Packing it tightly would only take time.
build() {
    local make='make --assume-old=build/rackcast'
    GZIP_LEVEL=1 DPKG_DEB_COMPRESSOR_TYPE=none $make --silent MAKE="$make" CFLAGS=-O0 "$@" >/dev/null
}

# Takes grep's arguments.
no_match() {
    ! grep "$@" >&2
}

# It is committed afresh, since ROOT may be no checkout, or have changes.
make_checkout() {
    mkdir checkout
    tar -C "$root" --exclude={./build,./results,./drills,./compile_commands.json,./.git,__pycache__} -c . | tar -C checkout -x
    git -C checkout init --quiet
    git -C checkout add --all
    git -C checkout -c user.name=test -c user.email=test@test.invalid -c gc.auto=0 commit --quiet --message=Test
}

# The comparison fails if git ignores a source.
check_source_tarball() {
    build -C checkout dist
    mkdir source
    tar -xf checkout/build/rackcast-*.tar.gz -C source --strip-components=1
    mv checkout/build first-build
    diff -r -x .git checkout source >&2
    build -C source dist
    cmp first-build/rackcast-*.tar.gz source/build/rackcast-*.tar.gz
}

# The helper and the generated code are built here, and must be written only into the build folder.
install_from_checkout() {
    mkdir checkout/build
    strip -o checkout/build/rackcast "$program"
    no_match -aF "$root/" checkout/build/rackcast
    build -C checkout build/generated/chakra.pb-c.o install PREFIX="$here/installed"
    build -C checkout install DESTDIR="$here/a stage"
    build -C checkout uninstall DESTDIR="$here/a stage"
    [[ -z $(find "a stage" ! -type d) ]]
}

unpack_package() {
    local depends
    (umask 077 && build -C checkout deb)
    set -- checkout/build/rackcast_*.deb
    depends=$(dpkg-deb --field "$1" Depends)
    [[ $depends == *libgsl* && $depends == *libhdf5* && $depends == *libsimgrid* && $depends != *-dev* ]]
    [[ -z $(dpkg-deb --contents "$1" | awk '$2 != "root/root" || $1 !~ /^(-rw-r--r--|[-d]rwxr-xr-x|l.*)$/') ]]
    dpkg-deb --raw-extract "$1" package
    (cd package && md5sum --check --quiet DEBIAN/md5sums)
    mv package/usr packaged
}

unpack_binary_tarball() {
    (umask 077 && build -C checkout binary-dist)
    mkdir "it's unpacked" links
    tar -xf checkout/build/rackcast-*-linux-*.tar.gz -C "it's unpacked" --strip-components=1
    ln -s "../it's unpacked/bin/rackcast" links
    [[ -z $(find "it's unpacked" ! -perm -o=r) ]]
    grep -q "General Public License" "it's unpacked"/share/doc/rackcast/bundled/{libc6.copyright,common-licenses/GPL-3}
}

# The loader logs each file that it starts. Its own name begins a program, so the last such part is not the launcher's.
check_nothing_is_borrowed() {
    local log
    LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded-by links/rackcast fit work-installed/my.json --set faults.replay=work-installed/faults.csv >/dev/null
    for log in loaded-by.*; do
        tac "$log" | sed -n '/initialize program: .*lib.rackcast/,/calling init: .*\/\(ld-\|loader\)/p' | grep 'calling init: ' || true
    done >started
    grep -h 'calling init: .*/UTF-16.so' loaded-by.* >>started
    grep -q libhdf5 started
    no_match -vF "$here/it's unpacked/lib/rackcast/" started
}

# The argument is the folder that holds the program.
solve_with_simgrid() {
    "$1/rackcast" collective work-installed/my.json --op all_reduce --gpus 16 -b 1G -e 1G --solver simgrid 2>&1
}

# The binary tarball must not carry SimGrid or ns-3, and must say so to whoever asks for that solver.
check_simgrid() {
    solve_with_simgrid installed/bin >/dev/null
    solve_with_simgrid packaged/bin >/dev/null
    [[ -z $(find "it's unpacked" -iname '*simgrid*' -o -iname '*ns3*') ]]
    [[ $(solve_with_simgrid links || true) == *"--solver native"*"binary tarball"* ]]
}

# Arguments: the prefix, the folder for the PATH, and a name for the results.
main_job() (
    mkdir "work-$3"
    cd "work-$3"
    PATH=$here/$2:$PATH "$root/tests/packaging/main_job.sh" "$here/$1" >printed.txt
    [[ $(man -M "$here/$1/share/man" rackcast) == *"rackcast drill"* ]]
)

make_checkout
check_source_tarball
install_from_checkout
unpack_package
unpack_binary_tarball
[[ -z $(git -C checkout status --porcelain) ]]
rm -rf checkout source

main_job installed installed/bin installed
main_job packaged packaged/bin packaged
main_job "it's unpacked" links unpacked
diff -r work-installed work-packaged >&2
diff -r work-installed work-unpacked >&2
check_nothing_is_borrowed
check_simgrid
cat work-unpacked/printed.txt
