// The FlexVolume driver of the class `network`. Kubernetes' own attach-detach controller decides when a disk moves,
// as it does for a CSI driver: it waits for the old node to unmount the disk, or to be declared out of service.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runFolderOf, state } from "../../paths";
import { DISK_MOUNT_OPTIONS, diskOf } from "../disks";

export const DISK_DRIVER = "sandbox/disk";
export const FLEX_VOLUME_PLUGINS = join(state.config, "flex-volumes");

// A cloud can take a disk from a machine that runs. A loop device cannot be taken, so `detach` waits for the unmount.
const SCRIPT = `#!/bin/sh
answer() { printf '{"status": "%s"%s}\\n' "$1" "$2"; }
fail() { answer Failure ", \\"message\\": \\"$1\\""; exit 1; }
volume=\${2##*/}
case $1 in
init) answer Success ', "capabilities": {"attach": true}' ;;
attach | waitforattach) answer Success ;;
isattached) answer Success ', "attached": true' ;;
mountdevice)
    mkdir -p "$2" && mount -o ${DISK_MOUNT_OPTIONS} "$HOME/${basename(state.volumes)}/${basename(diskOf("$volume"))}" "$2" ||
        fail "cannot mount $volume"
    touch "/run/$volume.mounted"
    answer Success ;;
unmountdevice)
    umount "$2" || fail "cannot unmount $volume"
    rm -f "/run/$volume.mounted"
    answer Success ;;
detach)
    [ ! -e "${runFolderOf("$3")}/$volume.mounted" ] || fail "$3 still has $volume mounted"
    answer Success ;;
*) answer "Not supported"; exit 1 ;;
esac
`;

export function installDiskDriver(): void {
    const folder = join(FLEX_VOLUME_PLUGINS, DISK_DRIVER.replace("/", "~"));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, basename(DISK_DRIVER)), SCRIPT, { mode: 0o755 });
}
