# Points Temporal's registry at the gateway's endpoints, with the keys in the folder $1.
set -eu
NEXUSGW_KEY=$(cat "$1/admin") exec nexusgw endpoint sync --temporal-key-file "$1/temporal"
