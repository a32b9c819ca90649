// Counts the lines that hold a word in each file, through the typed imports.
#include <inttypes.h>
#include <stdio.h>

#include "imports.h"

int main(int argc, char **argv) {
  // A field that is left zero is absent or false.
  transom_fs_search_grep_request_t request = {
      .output_mode = {.is_some = true, .val = TRANSOM_FS_TYPES_OUTPUT_MODE_COUNT},
      .dotfiles = true,
  };
  imports_string_set(&request.pattern, argc > 1 ? argv[1] : "TODO");

  do {
    transom_fs_search_grep_result_t result;
    transom_fs_search_error_t error;
    if (!transom_fs_search_grep(&request, &result, &error)) {
      // Each case of the error has a message, among fields of its own.
      const imports_string_t *message = &error.val.invalid_pattern.message;
      if (error.tag == TRANSOM_FS_TYPES_ERROR_INVALID_PATTERN) {
        fprintf(stderr, "%.*s\n", (int)message->len, message->ptr);
      } else {
        fprintf(stderr, "grep failed with error %d\n", error.tag);
      }
      transom_fs_search_error_free(&error);
      return 2;
    }

    // Strings have a length, and no NUL at their end.
    for (size_t row = 0; row < result.rows.val.count.len; row++) {
      const transom_fs_types_file_count_t *file = &result.rows.val.count.ptr[row];
      printf("%" PRIu64 " %.*s\n", file->count, (int)file->path.len, file->path.ptr);
    }

    // The next request takes this page's cursor, so the result must not free it.
    imports_option_string_free(&request.paging.cursor);
    request.paging.cursor = result.page.next_cursor;
    result.page.next_cursor.is_some = false;
    transom_fs_search_grep_result_free(&result);
  } while (request.paging.cursor.is_some);
  return 0;
}
