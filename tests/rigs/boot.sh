#!/bin/bash
# Become the systemd of a small Debian. machine.py runs this as process 1 of new namespaces.
# Of the real machine it sees /usr, the checkout and the wheels, all read-only.
set -euo pipefail
root=$1 checkout=$2 wheels=$3
[[ $$ == 1 ]]

mount --bind "$root" "$root"
cd "$root"
mkdir -p dev etc home local opt proc root run sys tmp usr var/{lib/dpkg,log,tmp} checkout wheels
chmod 1777 tmp var/tmp
for folder in bin sbin lib lib64; do ln -sfT "usr/$folder" "$folder"; done

mount --bind -o ro /usr usr
mount --bind local usr/local
mount --bind -o ro /var/lib/dpkg var/lib/dpkg
mount --bind -o ro "$checkout" checkout
mount --bind -o ro "$wheels" wheels

mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
mkdir dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
for device in null zero full random urandom tty; do
    touch "dev/$device"
    mount --bind "/dev/$device" "dev/$device"
done

pivot_root . .
umount --lazy .
mount --make-rshared / # as systemd does outside containers; LoadCredential depends on it
exec env -i container=test /lib/systemd/systemd --unit=multi-user.target
