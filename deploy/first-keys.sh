# Creates the operator's key and Temporal's, once, and keeps their secrets in the folder $1.
set -eu
umask 077
cd "$1"

create() {
    [ -s "$1" ] || nexusgw key create "$@" --database "$NEXUSGW_DATABASE" > "$1"
}

create admin --admin
create temporal --temporal --allow 'main/*/*'
