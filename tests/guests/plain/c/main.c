// Uses the heap, the file system and the standard input through WASI preview 1 alone.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static void print_line(FILE *file) {
  char line[64];
  puts(fgets(line, sizeof line, file));
}

int main(void) {
  static void *volatile blocks[10000];
  int count = 0;
  while (count < 10000 && (blocks[count] = calloc(100, 1))) {
    count++;
  }
  printf("%d\n", count);

  DIR *root = opendir("/");
  for (struct dirent *entry; (entry = readdir(root));) {
    if (entry->d_name[0] != '.') {
      puts(entry->d_name);
    }
  }
  print_line(fopen("a.txt", "r"));
  puts(!fopen("vault/plan", "r") && errno == ENOENT ? "absent" : "present");
  print_line(stdin);
  return 7;
}
