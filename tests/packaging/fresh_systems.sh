#!/usr/bin/env bash
# Builds and runs rackcast in fresh Debian systems, which it makes in ROOTS with debootstrap and leaves there.
# Usage, as root: fresh_systems.sh SOURCE_TARBALL ROOTS [STEP...]. MIRROR names a mirror other than Debian's own.
#
# The steps, all by default:
#   debian12  run the README's first commands, and make the binary tarball from that build
#   debian13  build with warnings as errors, with CFLAGS and JOBS if they are set; install, and do the main job
#   tarball   do the main job with that tarball, as a plain user, in bare Debian 11, 12 and 13
set -Eeuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
[[ $EUID -eq 0 ]] || { echo "error: debootstrap and chroot need root; run this with sudo" >&2; exit 1; }
command -v debootstrap >/dev/null || { echo "error: debootstrap is missing; install it" >&2; exit 1; }
mkdir -p "$2"
source_tarball=$(realpath "$1") roots=$(realpath "$2") tests=$(dirname "$(realpath "$0")")
steps=("${@:3}")
[[ ${#steps[@]} -gt 0 ]] || steps=(debian12 debian13 tarball)

# Makes ROOTS/NAME anew, as a copy of a minimal system that is fetched only once. Arguments: the name and the suite.
fresh_root() {
    local bare=$roots/$2-bare
    if [[ ! -d $bare ]]; then
        rm -rf --one-file-system "$bare.partial"
        debootstrap --variant=minbase "$2" "$bare.partial" ${MIRROR:+"$MIRROR"} >"$roots/$2.log"
        mv "$bare.partial" "$bare"
    fi
    rm -rf --one-file-system "${roots:?}/$1"
    cp -a "$bare" "$roots/$1"
}

# Runs commands in a root. Its /proc is mounted in a namespace of their own, so no mount outlives them.
# Arguments: the root's name, the user's number, and the commands.
inside() {
    unshare --pid --fork --mount-proc="$roots/$1/proc" chroot --userspec="$2:$2" "$roots/$1" \
        env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin bash -ec "$3"
}

unpack_source() {
    mkdir "$roots/$1/src"
    tar -xf "$source_tarball" -C "$roots/$1/src" --strip-components=1
}

debian12() {
    local commands
    fresh_root bookworm-build bookworm
    unpack_source bookworm-build
    commands=$(awk '/^```/ && inside { exit } inside; /^```sh/ { inside = 1 }' "$roots/bookworm-build/src/README.md")
    printf 'The README says:\n%s\n' "$commands"
    inside bookworm-build 0 "cd /src; $commands"$'\n''test -s build/demo/report.html; make binary-dist'
}

debian13() {
    fresh_root trixie-build trixie
    unpack_source trixie-build
    inside trixie-build 0 "cd /src; scripts/setup --build
        make -j${JOBS:-$(nproc)} CPPFLAGS=-Werror ${CFLAGS:+CFLAGS=${CFLAGS@Q}} install
        mkdir /work; cd /work; /src/tests/packaging/main_job.sh /usr/local"
}

# The results must be the same bytes on every system.
tarball() {
    local suite home
    for suite in bookworm trixie bullseye; do
        fresh_root "$suite-user" "$suite"
        home=$roots/$suite-user/home/user
        install -d -o 1000 -g 1000 "$home"
        install -m 644 "$roots"/bookworm-build/src/build/rackcast-*-linux-*.tar.gz "$tests/main_job.sh" "$home"
        # shellcheck disable=SC2016 # for the shell in the root
        inside "$suite-user" 1000 'cd /home/user; mkdir "my tools" bin work
            tar -xf rackcast-*.tar.gz -C "my tools"
            prefix=$(echo "$PWD/my tools"/*)
            ln -s "$prefix/bin/rackcast" bin
            PATH=$PWD/bin:$PATH
            cd work; sh ../main_job.sh "$prefix" >printed.txt'
        diff -r "$roots/bookworm-user/home/user/work" "$home/work"
        echo "The binary tarball did the main job in $suite"
    done
}

for step in "${steps[@]}"; do
    case $step in
    debian12) debian12 ;;
    debian13) debian13 ;;
    tarball) tarball ;;
    *) echo "error: there is no step \"$step\"; use debian12, debian13 or tarball" >&2 && exit 2 ;;
    esac
    echo "== $step passed"
done
