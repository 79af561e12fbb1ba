// The calls of IOKit, CoreFoundation and libproc that the driver makes, with Apple's prototypes.
// The registry has a J-Link with two ports, a CH340 without strings, their hub, and a Bluetooth port.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { const char *key, *text; int32_t number; } Property;
typedef struct { const char *class; uint32_t parent; Property properties[8]; } Entry;
enum { ROOT = 1, HUB, JLINK, FIRST, SECOND, CH340, DRIVER, PORTS, ITERATOR = 100 };
enum { STRING = 7, NUMBER = 22 };

static const Entry entries[] = {
  [ROOT] = {"IORegistryRoot"},
  [HUB] = {"IOUSBHostDevice", ROOT, {{"idVendor", 0, 0x5e3}, {"USB Serial Number", "HUB"}}},
  [JLINK] = {"IOUSBHostDevice", HUB, {{"idVendor", 0, 0x1366}, {"idProduct", 0, 0x1051},
    {"USB Serial Number", "001050"}, {"USB Vendor Name", "SEGGER"}, {"USB Product Name", "J_Link"},
    {"kUSBProductString", "J-Link"}, {"locationID", 0, 0x1120000}}},
  [FIRST] = {"IOUSBHostInterface", JLINK, {{"bInterfaceNumber", 0, 1}}},
  [SECOND] = {"IOUSBHostInterface", JLINK, {{"bInterfaceNumber", 0, 3}}},
  [CH340] = {"IOUSBDevice", HUB, {{"idVendor", 0, 0x1a86}, {"idProduct", 0, 0x7523},
    {"locationID", 0, (int32_t)0xfa130000}}},
  [DRIVER] = {"IOUserSerial", CH340},
  [PORTS] = {"IOSerialBSDClient", SECOND, {{"IOCalloutDevice", "/dev/cu.usbmodem0010503"}}},
  {"IOSerialBSDClient", FIRST, {{"IOCalloutDevice", "/dev/cu.usbmodem0010501"}}},
  {"IOSerialBSDClient", DRIVER, {{"IOCalloutDevice", "/dev/cu.usbserial-130"}}},
  {"IOSerialBSDClient", ROOT, {{"IOCalloutDevice", "/dev/cu.Bluetooth-Incoming-Port"}}},
};
static uint32_t next;
// What has been handed out and not released.
static int references;
int unreleased(void) { return references; }

static Property *create(const char *text, int32_t number) {
  Property *value = malloc(sizeof *value);
  *value = (Property){0, text ? strdup(text) : 0, number};
  references++;
  return value;
}
void CFRelease(Property *value) { references--; free((void *)value->text); free(value); }
unsigned long CFStringGetTypeID(void) { return STRING; }
unsigned long CFNumberGetTypeID(void) { return NUMBER; }
unsigned long CFGetTypeID(Property *value) { return value->text ? STRING : NUMBER; }
void *CFStringCreateWithCString(void *allocator, const char *text, uint32_t encoding) {
  return create(text, 0);
}
unsigned char CFStringGetCString(Property *value, char *into, long size, uint32_t encoding) {
  return encoding == 0x08000100 && snprintf(into, size, "%s", value->text) < size;
}
unsigned char CFNumberGetValue(Property *value, long type, int64_t *into) {
  *into = value->number;
  return type == 4;
}

void *IOServiceMatching(const char *class) { return create(class, 0); }
int IOServiceGetMatchingServices(uint32_t port, Property *matching, uint32_t *iterator) {
  if (strcmp(matching->text, "IOSerialBSDClient")) return 1;
  CFRelease(matching);
  next = PORTS;
  *iterator = ITERATOR;
  references++;
  return 0;
}
uint32_t IOIteratorNext(uint32_t iterator) {
  if (iterator != ITERATOR || next == sizeof entries / sizeof *entries) return 0;
  references++;
  return next++;
}
int IOObjectRelease(uint32_t object) { references--; return 0; }
int IOObjectConformsTo(uint32_t entry, const char *class) {
  return !strcmp(entries[entry].class, class);
}
int IORegistryEntryGetParentEntry(uint32_t entry, const char *plane, uint32_t *parent) {
  if (strcmp(plane, "IOService") || !(*parent = entries[entry].parent)) return 1;
  references++;
  return 0;
}
void *IORegistryEntryCreateCFProperty(uint32_t entry, Property *key, void *allocator, uint32_t options) {
  for (const Property *each = entries[entry].properties; each->key; each++) {
    if (!strcmp(each->key, key->text)) return create(each->text, each->number);
  }
  return 0;
}

// avrdude holds the CH340, by the name that most guides give.
int proc_listpidspath(uint32_t type, uint32_t info, const char *path, uint32_t flags, int *pids, int size) {
  if (type != 1 || strstr(path, "gone")) return -1;
  *pids = 4711;
  return strstr(path, "tty.usbserial-130") ? sizeof *pids : 0;
}
int proc_name(int pid, char *into, uint32_t size) { return snprintf(into, size, "avrdude"); }
