import { HARMLESS, type Program, programs, READS, subcommands, UNJUDGED } from "./risk.ts";

/** Variables that decide what boots. The others last only until `saveenv`, which asks. */
const BOOT_VARIABLE = "-e |(?:-f )?(?:\\w*boot\\w*|\\w*args|mtdparts|ethaddr|serial#)(?: |$)";

/** Reading a file or a partition into RAM is harmless. */
export const U_BOOT_PROGRAMS: Map<string, Program> = programs([
  [
    `printenv print pri grepenv md cmp ls fatls fatinfo fatsize fatload ext2ls ext2load ext4ls
    ext4load ext4size ubifsls ubifsload ubifsmount sqfsls fstype iminfo imls flinfo itest echo`,
    READS,
  ],
  [
    `? bdinfo coninfo version license reset boot bootd bootm bootz booti bootefi bootflow bootdev
    bootmeth load size crc32 hash sha1sum md5sum ping dhcp sleep true false test exit fi done base
    dm clk pinmux pci cpu meminfo icache dcache cls setexpr showvar gpio led date blkcache bootstage
    fdt net history rng`,
    HARMLESS,
  ],
  ["saveenv saveen savee save_env resetenv eraseenv editenv", {
    does: "changes the saved environment",
  }],
  ["setenv seten sete", {
    does: "changes how the board boots",
    when: new RegExp(`^(?:${BOOT_VARIABLE})`, "i"),
  }],
  ["env", {
    does: "changes the environment",
    when: new RegExp(
      `^(?:save|default|erase|delete|import|edit|run|set (?:${BOOT_VARIABLE}))`,
      "i",
    ),
  }],
  ["run source go", { does: `runs code that ${UNJUDGED}` }],
  ["mw mm nm mtest", { does: "writes memory" }],
  ["cp", { does: "writes memory or flash" }],
  ["protect", { does: "changes write protection" }],
  ["fatwrite ext4write fatrm fatmkdir gzwrite save bubt", { does: "writes to storage" }],
  ["loadb loads loadx loady tftp tftpboot nfs wget", { does: "downloads" }],
  ["ums fastboot rockusb thordown sdp", { does: "opens the storage to a host" }],
  ["mmc", {
    does: "writes to the card",
    unless: subcommands(
      "dev part rescan (?:partconf|bootbus).\\d+$ hwpartition$ \\w+.(?:read|get)",
    ),
  }],
  ["sf nand mtd ubi onenand eeprom", {
    does: "writes flash",
    unless: subcommands("probe bad device part check read\\.\\w+ dump\\.\\w+ verify"),
  }],
  ["usb sata scsi nvme ide virtio", { does: "writes to storage", when: /^(?:write|erase)/i }],
  ["gpt mbr part mtdparts", {
    does: "repartitions",
    unless: subcommands("verify guid uuid start size number enumerate"),
  }],
  ["fuse otp efuse stm32key", { does: "burns fuses", unless: subcommands("sense cmp") }],
  ["hab_close ahab_close", { does: "locks the chip for good" }],
  ["i2c pmic mii mdio", { does: "writes to a chip", when: /^(?:write|mw|mm|nm)/i }],
]);
