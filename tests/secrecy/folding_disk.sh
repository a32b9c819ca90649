#!/bin/sh
# Checks that no spelling of a name slips past the policy on a disk that ignores case.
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
