// Prints its name and arguments, and writes to the port that follows -p.
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **words) {
  char path[MAX_PATH] = "";
  for (int index = 0; index < count; index++) {
    printf("[%s]", words[index]);
    if (index > 0 && !strcmp(words[index - 1], "-p")) snprintf(path, MAX_PATH, "\\\\.\\%s", words[index]);
  }
  HANDLE port = CreateFileA(path, GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
  DWORD written;
  return !WriteFile(port, "image\r\n", 7, &written, NULL);
}
