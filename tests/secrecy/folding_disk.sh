#!/bin/sh
# Checks that no spelling of a name slips past the policy on a disk that ignores case, and that no file
# is lost when FUSE gives a directory a new inode number.
# It needs Linux, root, exfatprogs and exfat-fuse.
#
#     tests/secrecy/folding_disk.sh TRANSOM EMBARGO.wasm
set -eu
transom=$(realpath "$1") policy=$(realpath "$2") work=$(mktemp -d)
truncate -s 16M "$work/image"
mkfs.exfat "$work/image" > /dev/null
device=$(losetup --find --show "$work/image")
trap 'cd /; umount "$work/disk"; losetup --detach "$device"; rm -r "$work"' EXIT
mkdir "$work/disk"
mount.exfat-fuse "$device" "$work/disk" > /dev/null
cd "$work/disk"
mkdir Vault Été own 123
echo public > Open.txt
for file in Vault/gold Été/gold own/gold 123/gold .env a.draft.md; do echo SECRET > "$file"; done
echo 'hide = ["gold"]' > own/TRANSOM.TOML
grep -q SECRET VAULT/GOLD

# Rules ignore case themselves. The policy component does not, so it must be shown stored names.
for flags in "--no-index" "--no-index --portable" "" "--portable"; do
    # shellcheck disable=SC2086
    answers=$({
        for path in open.TXT vault/gold VAULT/GOLD Vault./gold ÉTÉ/gold 123./gold OWN/GOLD .ENV A.DRAFT.MD own/transom.toml; do
            echo "{\"op\": \"read\", \"path\": \"$path\"}"
            echo "{\"op\": \"grep\", \"path\": \"$path\", \"pattern\": \".+\", \"-o\": true}"
        done
        echo '{"op": "grep", "pattern": ".+", "-o": true}'
    } | "$transom" call --hide /Vault --hide /Été --hide /123 --policy "$policy" $flags)
    echo "$answers" | grep -q '"Open.txt".*public' || { echo "nothing was read with '$flags'"; exit 1; }
    if echo "$answers" | grep 'SECRET\|hide = '; then echo "a leak with '$flags'"; exit 1; fi
done
echo "no leak"

for dir in $(seq 50); do
    mkdir -p "many/$dir/sub"
    for file in $(seq 20); do echo kiwi > "many/$dir/sub/$file"; done
done
# The kernel forgets an inode's number when it drops the inode from its cache.
while echo 2 > /proc/sys/vm/drop_caches && [ ! -e "$work/done" ]; do :; done &
counts=$(for _ in $(seq 20); do "$transom" grep -l kiwi many --limit 0 | grep -c '^many/'; done | sort -u)
touch "$work/done"
wait
[ "$counts" = 1000 ] || { echo "grep found $counts of 1000 files"; exit 1; }
echo "no file lost"
