#!/usr/bin/env bash
# usage: machine.sh CGROUP FOLDER…
# Boots systemd as the first process of new namespaces, with no unit but the journal. /etc, /usr and
# /var are overlays and the kernel's settings are read-only, so nothing of the real machine changes.
# Each FOLDER appears as /run/lent/N, where any user can reach it.
set -euo pipefail

if [[ $$ != 1 ]]; then
  echo $$ >"$1/cgroup.procs"
  exec unshare --mount --pid --cgroup --uts --ipc --fork --kill-child --mount-proc bash "$0" "${@:2}"
fi

mount --types tmpfs --options mode=755 tmpfs /run
for folder in etc usr var; do
  mkdir --parents "/run/overlay/$folder"/{upper,work}
  mount --types overlay --options \
    "lowerdir=/$folder,upperdir=/run/overlay/$folder/upper,workdir=/run/overlay/$folder/work" overlay "/$folder"
done
number=0
for folder; do
  mount --mkdir --bind --read-only "$folder" "/run/lent/$((number++))"
done
mount --bind --read-only /proc/sys /proc/sys
mount --options remount,bind,ro /sys
mount --types cgroup2 cgroup2 /sys/fs/cgroup
for device in /dev/console /dev/kmsg; do
  [[ ! -e $device ]] || mount --bind /dev/null "$device"
done

mkdir /run/units
for target in default basic sysinit sockets; do
  echo '[Unit]' >"/run/units/$target.target"
done
cp /lib/systemd/system/systemd-journald.{service,socket} /run/units
echo 'Wants=systemd-journald.service' >>/run/units/default.target
exec env --ignore-environment container=test SYSTEMD_UNIT_PATH=/run/systemd/transient:/run/units \
  SYSTEMD_GENERATOR_PATH=/run/none /lib/systemd/systemd
