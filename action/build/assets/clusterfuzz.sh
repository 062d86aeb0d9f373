#!/bin/bash
# Runs a ClusterFuzzLite or OSS-Fuzz build.sh, after those steps of its Dockerfile that we follow.
# Arguments: "build", the script, its working folder, then "set NAME VALUE" and "copy FROM TO".
script=$PWD/$2
directory=$FUZZMEND_IMAGE$3
shift 3

# ClusterFuzzLite copies from the top of the repository, and OSS-Fuzz from beside the Dockerfile.
copy() {
    local files file
    mapfile -t files < <(compgen -G "$PWD/$1" || compgen -G "${script%/*}/$1")
    for file in "${files[@]}"; do
        if [ -d "$file" ]; then
            mkdir -p "$2" && cp -R "$file/." "$2"
        else
            mkdir -p "${2%/*}" && cp "$file" "$2"
        fi
    done
}

# Values may build on the variables that the image would have had.
expand() {
    local value=$1 name
    for name in CFLAGS CXXFLAGS LDFLAGS; do
        value=${value//\$\{$name\}/${!name}}
        value=${value//\$$name/${!name}}
    done
    printf %s "$value"
}

while [ $# -ge 3 ]; do
    case $1 in
    set) export "$2=$(expand "$3")" ;;
    copy) copy "$2" "$FUZZMEND_IMAGE$3" ;;
    esac
    shift 3
done

# Nothing can be installed from in here. What is really missing shows later, by name.
mkdir "$TMPDIR/bin"
ln -s /bin/true "$TMPDIR/bin/apt-get"
ln -s /bin/true "$TMPDIR/bin/apt"
export PATH=$TMPDIR/bin:$PATH

# The image runs its copy in $SRC, beside which scripts look for their other files.
[ -f "$SRC/build.sh" ] && cmp -s "$script" "$SRC/build.sh" && script=$SRC/build.sh
mkdir -p "$directory" && cd "$directory" || exit
exec bash -eu -c "$(sed '1s/^\xef\xbb\xbf//; s/\r$//' "$script")" "$script"
