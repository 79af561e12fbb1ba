import { HARMLESS, type Program, programs, READS, subcommands, UNJUDGED } from "./risk.ts";

/** A path whose content is gone after a reboot, or is never kept. */
export const SCRATCH_PATH = /^\/(?:dev\/(?:null|stdout|stderr|tty|kmsg)$|tmp\/(?!.*(?:\.\.|\$)))/;

/** Words that run the rest of the line, and the options of each that take a value. */
export const WRAPPERS: Record<string, RegExp | undefined> = {
  ...Object.fromEntries(
    "busybox toybox nohup time exec builtin setsid stdbuf if then else elif while until do ! {"
      .split(" ").map((name) => [name, undefined]),
  ),
  sudo: /^-[ug]$/,
  doas: /^-u$/,
  nice: /^-n$/,
  timeout: /^-[sk]$/,
  watch: /^-n$/,
  xargs: /^-[nIPdL]$/,
};

/** Storage and system files. A program that is not known may write to one that it is given. */
export const SYSTEM_PATH =
  /(?:^|=)\/(?:dev\/(?:[shv]d[a-z]|mmcblk|mtd|ubi|nvme|loop|i2c)|etc\/|boot\/)/;

const ALL_IN_TMP = /^(?:-[\w-]+ )*(?:\/tmp\/(?!\S*(?:\.\.|\$))\S*(?: |$))+$/;
const flags = (letters: string, long: string = "$^"): RegExp =>
  new RegExp(`(?:^| )(?:-[a-zA-Z]*[${letters}]|--(?:${long}))`);

/** Linux with busybox or GNU tools, and the small shells that borrow their names. */
export const POSIX_PROGRAMS: Map<string, Program> = programs([
  [
    `cat zcat bzcat xzcat tac ls ll dir cd pwd head tail less more grep egrep fgrep zgrep wc cut tr
    od hexdump hd strings stat readlink realpath basename dirname du df diff cmp md5sum sha1sum
    sha256sum sha512sum cksum crc32 which whereis man printf echo printenv fw_printenv ps pgrep
    pidof pstree lsof lsblk blkid findmnt mountpoint lsmod modinfo lsusb lspci lscpu lsattr lshw
    lsipc lsns ldd readelf objdump nm tree nl rev column jq getprop getent logread logger dmesg ping
    ping6 traceroute nslookup dig mtdinfo ubinfo dumpe2fs i2cdetect i2cget i2cdump gpioinfo gpioget
    gpiodetect gpiomon candump [ [[ for case`,
    READS,
  ],
  [
    `: } fi done esac true false test file type id whoami who w groups last uname uptime free top
    htop vmstat iostat mpstat nproc arch getconf locale tty stty clear reset resize sleep usleep seq
    expr yes cal bc base64 paste fold comm sync history alias unalias export unset set read
    local exit logout login su jobs fg bg wait killall pkill ulimit umask netstat ss arp host
    iwlist sensors lsb_release dmidecode fuser runlevel evtest iperf iperf3 hash ipcs mktemp
    systemd-analyze ifstat aplay uptime zipinfo showkey getenforce ifstatus gpiofind lsinitramfs`,
    HARMLESS,
  ],
  ["rm rmdir unlink shred truncate srm userdel deluser groupdel delgroup", { does: "deletes" }],
  ["mv mkdir touch ln chmod chown chgrp chattr mknod mkfifo fallocate rename setfacl", {
    does: "changes files",
    unless: ALL_IN_TMP,
  }],
  ["cp install rsync scp", {
    does: "overwrites files",
    unless: /^(?!.*(?:^| )(?:-\w*t|--t|--remove)).* \/tmp(?:\/(?!\S*(?:\.\.|\$))\S*)?$/,
  }],
  ["tee", { does: "writes a file", unless: new RegExp(`^$|${ALL_IN_TMP.source}`) }],
  ["vi vim nano ed patch gzip gunzip bzip2 bunzip2 xz unxz cpio", {
    does: "changes files",
    unless: /^-(?:d?cd?|[lt])(?: |$)/,
  }],
  ["tar", { does: "writes files", unless: /^(?:-?[a-bd-qsv-wyzJ]*t[fvzjJa]*|--list)(?: |$)/ }],
  ["unzip", { does: "writes files", unless: /^-[lptv] / }],
  ["dd", { does: "overwrites a file or a device", when: /(?:^| )of=(?!\/dev\/null|\/tmp\/[\w-])/ }],
  ["sed", {
    does: "edits a file",
    when: /(?:^| )(?:-[a-zA-Z]*[if]|--in-place)|(?:^|[ ;{/$\dgp])[wW] +\S|[/;\d]g?e(?: |$)/,
  }],
  ["awk gawk", { does: UNJUDGED, when: /system|print[^;}]*[>|]|\| *getline|(?:^| )-[fi]/ }],
  ["find", { does: "changes what it finds", when: /(?:^| )-(?:delete|exec|ok|fprint|fls)/ }],
  ["sort", { does: "writes a file", when: flags("o", "output") }],
  ["xxd uniq", { does: "writes a file", when: /(?:^| )-r|(?:^| )[^-\d\s]\S* [^-\d\s]\S*$/ }],
  ["mkfs mke2fs mkdosfs mkswap mkntfs ubiformat wipefs blkdiscard jffs2reset firstboot", {
    does: "formats",
  }],
  ["fdisk sfdisk cfdisk gdisk sgdisk parted", {
    does: "repartitions",
    unless: /^(?:-[lp]u?|--list|--print)(?: \/\S+)*$|^(?:-s )?\/\S+ (?:unit \w+ )?print(?: free)?$/,
  }],
  ["fsck e2fsck dosfsck resize2fs tune2fs", {
    does: "rewrites a file system",
    unless: /^-f?[nNl]f? \S+$/,
  }],
  [
    `flashcp flashrom flash_erase flash_eraseall flash_lock flash_unlock nandwrite nandtest
    ubiupdatevol ubirmvol ubimkvol ubirsvol ubirename sysupgrade swupdate fw_setenv kobs-ng
    fwupdate avrdude openocd stm32flash dfu-util eeprog grub-install`,
    { does: "writes flash" },
  ],
  ["nanddump", { does: "writes a file", when: flags("f", "file") }],
  ["rpi-eeprom-update rpi-eeprom-config", { does: "writes the boot EEPROM", unless: /^$/ }],
  ["efibootmgr", { does: "changes the boot order", unless: /^(?:-v)?$/ }],
  ["i2cset i2ctransfer gpioset cansend spi-pipe setpci devmem2 memtool", {
    does: "writes to hardware",
  }],
  ["devmem", { does: "writes memory", unless: /^(?:\S+(?: \d+)?|dump .*)?$/ }],
  ["passwd chpasswd useradd adduser usermod groupadd addgroup chsh ssh-keygen", {
    does: "changes an account",
    unless: /^-S\b/,
  }],
  ["poweroff halt shutdown", { does: "switches the board off", unless: /^-r\b/ }],
  ["reboot", { does: "switches the board off", when: flags("p", "poweroff|halt") }],
  ["kill", { does: "stops the system", when: /(?:^| )1$|. -1$/ }],
  ["init telinit kexec", { does: "stops the system", when: /^[01sS]$|-[el]/ }],
  ["insmod rmmod modprobe swapoff swapon umount pivot_root chroot killall5 ifdown ubidetach", {
    does: "changes the system",
  }],
  ["mount", { does: "changes the system", unless: /^(?:-l|-t \S+)?$/ }],
  ["crontab", { does: "changes the schedule", unless: /^(?:-u \S+ )?-l(?: -u \S+)?$/ }],
  ["sysctl", { does: "changes the kernel", when: /=|(?:^| )-[wp]/ }],
  ["date hwclock", {
    does: "sets the clock",
    when: /(?:^| )(?:-[sw]\b|--set|--systohc)|^(?:\d|reset)/,
  }],
  ["hostname", { does: "renames the board", when: /^[^-]/ }],
  ["journalctl", { does: "deletes logs", unless: /^(?!.*--(?:vacuum|rotate))/ }],
  ["ethtool", { does: "changes the interface", when: /(?:^| )(?:-[sEfGKA]\b|--(?:change|flash))/ }],
  ["ifconfig iwconfig", { does: "changes the interface", when: /^\S+ \S/ }],
  ["ip route iw brctl bridge tc", {
    does: "changes the network",
    // `ip` takes any start of a word, as in `ip a d`.
    when:
      /(?:^| )(?:add|del|delete|set|flush|change|replace|connect|disconnect|down)\b|^\w+ [adf] /,
  }],
  ["iptables ip6tables", {
    does: "changes the firewall",
    unless: /^(?:-t \w+ |-[nv]+ )*(?:-[nv]*[LS][nv]*|--list)(?! .*-[FXZ])/,
  }],
  ["wget tftp ftpget", { does: "downloads", unless: /^(?:-q )?(?:--spider |-q?O ?- )\S+$/ }],
  ["curl", {
    does: "downloads or uploads",
    unless: /^(?:(?:-[IsSvkLif]+|--head|--silent|-m \d+) )*[^\s-]\S*$/,
  }],
  ["apt apt-get apt-cache dnf yum opkg apk pip pip3 npm snap", {
    does: "changes the installed software",
    unless: subcommands("search policy depends files freeze list-\\S+ print-architecture"),
  }],
  ["dpkg rpm", { does: "changes the installed software", unless: /^(?:-[lLsSq]|--list|--print)/ }],
  ["rauc mender mender-update fwupdmgr ostree bootctl", {
    does: "updates the firmware",
    unless: /^(?:status(?! mark)|info|admin status|log|(?:show|get)-\S+)(?: |$)/,
  }],
  ["systemctl", {
    does: "changes a service",
    unless: subcommands("cat reboot is-\\S+ list-\\S+ get-default"),
  }],
  ["service rc-service", { does: "changes a service", unless: /^(?:\S+ status|--status-all)?$/ }],
  ["docker podman", {
    does: "changes containers",
    unless: subcommands("ps images logs inspect stats top \\w+.(?:ls|ps|inspect)"),
  }],
  ["git", { does: "changes files", unless: subcommands("log diff describe rev-parse") }],
  ["uci nvram nft ubus", {
    does: "changes settings",
    unless: subcommands("changes export call.\\S+.(?:board|info|status|dump)"),
  }],
  ["nmcli", { does: "changes the network", when: /\b(?:add|del|mod|edit|up|down|off|connect\b)/ }],
  ["timedatectl hostnamectl networkctl resolvectl", { does: "changes settings", when: /\bset-/ }],
  ["cryptsetup", { does: "changes encryption", unless: subcommands("luksDump isLuks") }],
  ["mtd mtd_debug", { does: "writes flash", unless: subcommands("verify bad") }],
  ["mmc", { does: "writes to the card", unless: subcommands("\\w+.(?:read|get)") }],
  ["vcgencmd", { does: "changes the firmware", unless: subcommands("(?:get|measure|otp)_\\w+") }],
  ["sh bash ash dash zsh eval source . python python3 perl lua node micropython", {
    does: `runs code that ${UNJUDGED}`,
    unless: /^-V$/,
  }],
]);
