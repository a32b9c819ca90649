// Uses the heap, timers, the file system and the standard input through WASI preview 1 alone.
package main

import (
	"fmt"
	"io"
	"os"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	numbers := map[int]string{}
	for number := range 10000 {
		numbers[number] = fmt.Sprint(number)
	}
	<-time.After(time.Millisecond)
	fmt.Println(len(numbers))

	for _, entry := range must(os.ReadDir("/")) {
		fmt.Println(entry.Name())
	}
	fmt.Println(string(must(os.ReadFile("a.txt"))))
	if _, err := os.Stat("vault/plan"); os.IsNotExist(err) {
		fmt.Println("absent")
	}
	fmt.Println(string(must(io.ReadAll(os.Stdin))))
	os.Exit(7)
}
