// Counts the lines that hold a word in each file, through the typed imports.
package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"go.bytecodealliance.org/pkg/wit/runtime"
	wit "go.bytecodealliance.org/pkg/wit/types"

	search "todos/bindings/transom_fs_search"
	types "todos/bindings/transom_fs_types"
)

func main() {
	request := types.GrepRequest{Pattern: "TODO", OutputMode: wit.Some(types.OutputModeCount), Dotfiles: true}
	if len(os.Args) > 1 {
		request.Pattern = os.Args[1]
	}
	for {
		result := grep(request)
		if result.IsErr() {
			fail(result.Err())
		}
		for _, file := range result.Ok().Rows.Count() {
			fmt.Println(file.Count, file.Path)
		}
		request.Paging.Cursor = result.Ok().Page.NextCursor
		if request.Paging.Cursor.IsNone() {
			return
		}
	}
}

// grep asks for one page, with the care that every typed import needs in Go.
func grep(request types.GrepRequest) wit.Result[types.GrepResult, types.Error] {
	// The collector calls WASI, which traps while the host is copying an answer in.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	// The bindings pin each answer, which could otherwise never be freed.
	defer runtime.Unpin()
	return search.Grep(request)
}

// Each case of the error has a message, among fields of its own.
func fail(err types.Error) {
	if err.Tag() == types.ErrorInvalidPattern {
		fmt.Fprintln(os.Stderr, err.InvalidPattern().Message)
	} else {
		fmt.Fprintln(os.Stderr, "grep failed with error", err.Tag())
	}
	os.Exit(2)
}
